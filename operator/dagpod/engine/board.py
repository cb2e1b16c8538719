"""The instances of one run, with counters that make judging a task cost its neighbours and not the run.

Every change of state goes through `move`, which keeps the counters equal to a recount, notes which
tasks must be judged again, and records what has to be saved.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from dagpod.engine.rules import Tally
from dagpod.model.dag import Dag
from dagpod.model.instance import UNMAPPED, Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import FINISHED, TaskState, TriggerRule
from dagpod.model.task import Task


@dataclass(slots=True)
class Inputs:
    """Some upstream tasks of one task. Those in its own mapped group count index by index."""

    shared: Tally = field(default_factory=Tally)
    paired: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Changes:
    """Dicts serve as ordered sets."""

    added: dict[Instance, None] = field(default_factory=dict)
    moved: dict[Instance, None] = field(default_factory=dict)
    deleted: list[Instance] = field(default_factory=list)
    reset: list[Instance] = field(default_factory=list)
    stopped: dict[Instance, Reason] = field(default_factory=dict)


class Board:
    def __init__(self, dag: Dag) -> None:
        self.dag = dag
        self.instances: defaultdict[str, dict[int, Instance]] = defaultdict(dict)
        self.waiting: defaultdict[str, dict[int, Instance]] = defaultdict(dict)  # Those with no state.
        self.states: defaultdict[TaskState | None, int] = defaultdict(int)
        self.own: defaultdict[str, Tally] = defaultdict(Tally)
        self.upstream: dict[str, Inputs] = {}
        self.setups: dict[str, Inputs] = {}
        self.changes = Changes()
        self._tallies: defaultdict[str, list[Tally]] = defaultdict(list)  # Where each task's instances are counted.
        self._watchers: defaultdict[str, list[str]] = defaultdict(list)
        self._order = {task_id: position for position, task_id in enumerate(dag.tasks)}
        self._stale: dict[str, set[int]] = {}
        self._stale_heap: list[tuple[int, str]] = []
        for task in dag.tasks.values():
            self._tallies[task.id].append(self.own[task.id])
            self.upstream[task.id] = self._inputs(task, task.after)
            self.setups[task.id] = self._inputs(task, self._setups_of(task))
            for needed in dag.needs(task):
                self._watchers[needed].append(task.id)

    def __iter__(self) -> Iterator[Instance]:
        return iter([instance for by_index in self.instances.values() for instance in by_index.values()])

    def __len__(self) -> int:
        return sum(self.states.values())

    def load(self, instance: Instance) -> None:
        self.instances[instance.task_id][instance.map_index] = instance
        self._count(instance, 1)

    def add(self, task: Task, map_index: int) -> Instance:
        instance = Instance(task.id, map_index, max_tries=task.retries)
        self.load(instance)
        self.changes.added[instance] = None
        return instance

    def leave_out(self, task: Task) -> None:
        """A task with no instance never ends, for those that wait for it."""
        for tally in self._tallies[task.id]:
            tally.add(None)

    def delete(self, instance: Instance) -> None:
        self._count(instance, -1)
        del self.instances[instance.task_id][instance.map_index]
        self._rejudge_watchers(instance)
        self.changes.moved.pop(instance, None)
        if instance in self.changes.added:
            del self.changes.added[instance]
        else:
            self.changes.deleted.append(instance)

    def move(
        self,
        instance: Instance,
        state: TaskState | None,
        now: datetime,
        reason: str | None = None,
        message: str | None = None,
    ) -> None:
        matters = state in FINISHED or instance.state in FINISHED
        self._count(instance, -1)
        instance.state, instance.reason, instance.message = state, reason, message
        instance.end_date = now if state in FINISHED or state is TaskState.UP_FOR_RETRY else None
        self._count(instance, 1)
        self.changes.moved[instance] = None
        if matters:
            self._rejudge_watchers(instance)

    def stop(self, instance: Instance, state: TaskState, now: datetime, reason: Reason, why: str | None = None) -> None:
        """Move an instance whatever it is doing, and end its process if it has one."""
        if instance.busy:
            self.changes.stopped[instance] = reason
        self.move(instance, state, now, reason, why)

    def reset(self, instance: Instance, now: datetime) -> None:
        """Let an instance run again, with its full retries, once its present process has ended."""
        instance.max_tries = instance.try_number + self.dag.tasks[instance.task_id].retries
        instance.continuing, instance.length, instance.skips = False, None, None
        self.changes.reset.append(instance)
        if instance.busy:
            self.stop(instance, TaskState.RESTARTING, now, Reason.CLEARED)
        else:
            self.move(instance, None, now)

    def tally(self, inputs: Inputs, map_index: int) -> Tally:
        if not inputs.paired:
            return inputs.shared
        tally = inputs.shared.copy()
        for task_id in inputs.paired:
            partner = self.instances[task_id].get(map_index) or self.instances[task_id].get(UNMAPPED)
            tally.add(partner.state if partner and partner.state is not TaskState.REMOVED else None)
        return tally

    def rejudge(self, task_id: str, map_index: int = UNMAPPED) -> None:
        """UNMAPPED stands for every index."""
        if task_id not in self._stale and task_id in self._order:
            self._stale[task_id] = set()
            heapq.heappush(self._stale_heap, (self._order[task_id], task_id))
        if task_id in self._stale:
            self._stale[task_id].add(map_index)

    def take_stale(self) -> Iterator[tuple[Task, set[int]]]:
        """Tasks to judge, upstream first, including those that become stale meanwhile."""
        while self._stale_heap:
            _, task_id = heapq.heappop(self._stale_heap)
            yield self.dag.tasks[task_id], self._stale.pop(task_id)

    def take_changes(self) -> Changes:
        changes, self.changes = self.changes, Changes()
        return changes

    def _count(self, instance: Instance, sign: int) -> None:
        self.states[instance.state] += sign
        for tally in self._tallies[instance.task_id]:
            tally.add(instance.state, sign)
        if instance.state is None and sign > 0:
            self.waiting[instance.task_id][instance.map_index] = instance
            self.rejudge(instance.task_id, instance.map_index)
        elif instance.state is None:
            del self.waiting[instance.task_id][instance.map_index]

    def _rejudge_watchers(self, instance: Instance) -> None:
        for task_id in self._watchers[instance.task_id]:
            self.rejudge(task_id, instance.map_index if self._paired(task_id, instance.task_id) else UNMAPPED)

    def _paired(self, one: str, other: str) -> bool:
        return one in self.dag.scope and self.dag.scope[one] == self.dag.scope.get(other)

    def _setups_of(self, task: Task) -> list[str]:
        if task.trigger_rule is TriggerRule.ALL_DONE_SETUP_SUCCESS:
            return [task_id for task_id in task.after if self.dag.tasks[task_id].role == "setup"]
        return task.setups

    def _inputs(self, task: Task, task_ids: Iterable[str]) -> Inputs:
        inputs = Inputs()
        for task_id in task_ids:
            if self._paired(task.id, task_id):
                inputs.paired.append(task_id)
            else:
                self._tallies[task_id].append(inputs.shared)
        return inputs
