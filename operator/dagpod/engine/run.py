"""The life of one run: which instances become ready, which are skipped, and when it is over.

Everything here is rebuilt from the instances' rows, so a run can be dropped from memory at any time.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from dagpod.engine import mapping, retries
from dagpod.engine.board import Board
from dagpod.engine.rules import RUN, verdict
from dagpod.model.dag import Dag
from dagpod.model.instance import UNMAPPED, Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import FAILURES, FINISHED, LAUNCHED, SLEEPING, RunState, TaskState
from dagpod.model.task import Task
from dagpod.wire.messages import Result

type PastAllows = Callable[[Task], bool]


@dataclass(frozen=True, slots=True)
class Ending:
    state: RunState
    reason: Reason
    message: str


class Run:
    def __init__(self, dag: Dag, logical_date: datetime, instances: Iterable[Instance], now: datetime) -> None:
        self.dag = dag
        self.board = Board(dag)
        self.held_by_past: set[str] = set()
        self._sized: set[str] = set()
        self._left_out: defaultdict[str, dict[int, str]] = defaultdict(dict)  # task -> index -> the branch
        self._alarms: list[tuple[datetime, int, Instance]] = []
        self._sequence = itertools.count()
        for instance in instances:
            self.board.load(instance)
            self._note(instance)
        self._match_dag(logical_date, now)

    def advance(self, now: datetime, past_allows: PastAllows) -> None:
        """Make every instance `scheduled` that may start, and end every one that never will."""
        while self._alarms and self._alarms[0][0] <= now:
            _, _, instance = heapq.heappop(self._alarms)
            if instance.state in SLEEPING:
                self.board.move(instance, TaskState.SCHEDULED, now)
        for task_id in self.held_by_past:
            self.board.rejudge(task_id)
        self.held_by_past.clear()
        for task, indexes in self.board.take_stale():
            if self.board.waiting[task.id]:
                self._judge(task, indexes, now, past_allows)

    def next_alarm(self) -> datetime | None:
        return self._alarms[0][0] if self._alarms else None

    def launch(self, instance: Instance, now: datetime) -> None:
        if not instance.continuing:
            instance.try_number += 1
            instance.resumes = instance.losses = 0
        instance.busy, instance.continuing, instance.not_before = True, False, None
        self.board.move(instance, TaskState.QUEUED, now)

    def settle(self, instance: Instance, result: Result, *, claimed: bool, now: datetime) -> bool:
        """Take the end of an instance's process. False if the instance had moved on, and the result means nothing."""
        instance.busy = False
        if instance.state is TaskState.RESTARTING:
            self.board.move(instance, None, now)
        if instance.state not in LAUNCHED:
            return False
        state = retries.state_after(self.dag.tasks[instance.task_id], instance, result, claimed=claimed, now=now)
        self.board.move(instance, state, now, result.get("reason"), result.get("message"))
        self._note(instance)
        if state is TaskState.FAILED and self.dag.spec.fail_fast:
            self.abandon(now, Reason.FAIL_FAST, f"{instance.task_id} failed", spare_teardowns=True)
        return True

    def abandon(self, now: datetime, reason: Reason, message: str, *, spare_teardowns: bool = False) -> None:
        """End every unfinished instance: as failed if it has a process, and otherwise as skipped."""
        for instance in self.board:
            if instance.state in FINISHED or (spare_teardowns and self.dag.tasks[instance.task_id].role == "teardown"):
                continue
            failed = instance.busy and reason is not Reason.RUN_TIMED_OUT  # A time-out skips them all in Airflow.
            self.board.stop(instance, TaskState.FAILED if failed else TaskState.SKIPPED, now, reason, message)

    def ending(self) -> Ending | None:
        """How the run has ended, or None while anything can still happen. Call it after `advance`."""
        states = self.board.states
        if self.held_by_past or any(count for state, count in states.items() if state and state not in FINISHED):
            return None
        if states[None]:
            stuck = next(task_id for task_id in self.dag.tasks if self.board.waiting[task_id])
            return Ending(RunState.FAILED, Reason.DEADLOCKED, f"{stuck} waits for a task that is not in this run")
        leaves = [instance for task_id in self._leaves() for instance in self.board.instances[task_id].values()]
        stopped_early = any(instance.reason == Reason.FAIL_FAST for instance in leaves)
        if not stopped_early and not any(instance.state in FAILURES for instance in leaves):
            return Ending(RunState.SUCCESS, Reason.SUCCEEDED, "")
        failed = [instance for instance in self.board if instance.state is TaskState.FAILED]
        first = min(failed, key=lambda instance: instance.reason == Reason.FAIL_FAST, default=None)
        message = f"{first.task_id} failed: {first.message or first.reason}" if first else "A task could not run"
        return Ending(RunState.FAILED, Reason.TASK_FAILED, message)

    def verdict(self, task: Task, map_index: int) -> TaskState | None:
        board = self.board
        upstream, setups = (
            board.tally(board.upstream[task.id], map_index),
            board.tally(board.setups[task.id], map_index),
        )
        return verdict(task.trigger_rule, upstream, setups)

    def _judge(self, task: Task, indexes: set[int], now: datetime, past_allows: PastAllows) -> None:
        board, waiting = self.board, self.board.waiting[task.id]
        paired = board.upstream[task.id].paired + board.setups[task.id].paired
        if task.id in self.dag.length and task.id not in self._sized:
            follows_partner = any(UNMAPPED not in board.instances[task_id] for task_id in paired)
            if UNMAPPED in waiting and not follows_partner:
                if self._decide(task, waiting[UNMAPPED], now, past_allows) is not RUN:
                    return
            elif UNMAPPED in waiting and self._leave_out(waiting[UNMAPPED], now):
                return
            if not mapping.resize(board, task, now):
                return
            self._sized.add(task.id)
            indexes = {UNMAPPED}
        if not paired and task.id not in self._left_out and self.verdict(task, UNMAPPED) is None:
            return  # The same for every index.
        for instance in list(waiting.values()) if UNMAPPED in indexes else filter(None, map(waiting.get, indexes)):
            if self._decide(task, instance, now, past_allows) is RUN:
                if task.kind == "empty":
                    instance.try_number += 1
                board.move(instance, TaskState.SUCCESS if task.kind == "empty" else TaskState.SCHEDULED, now)

    def _decide(self, task: Task, instance: Instance, now: datetime, past_allows: PastAllows) -> TaskState | None:
        """Ends the instance if it will never run. RUN is left for the caller to act on."""
        if self._leave_out(instance, now):
            return None
        state = self.verdict(task, instance.map_index)
        needs_past = state is RUN or (state is TaskState.SKIPPED and task.wait_for_past_before_skipping)
        if needs_past and (task.depends_on_past or task.wait_for_downstream) and not past_allows(task):
            self.held_by_past.add(task.id)
            return None
        if state in FINISHED:
            message = f"Its upstream tasks did not meet the rule {task.trigger_rule}"
            self.board.move(instance, state, now, Reason.TRIGGER_RULE, message)
        return state

    def _leave_out(self, instance: Instance, now: datetime) -> bool:
        branches = self._left_out.get(instance.task_id, {})
        branch = branches.get(instance.map_index) or branches.get(UNMAPPED)
        if branch:
            self.board.move(instance, TaskState.SKIPPED, now, Reason.BRANCH_NOT_TAKEN, f"{branch} left it out")
        return bool(branch)

    def _note(self, instance: Instance) -> None:
        if instance.state in SLEEPING and instance.not_before:
            heapq.heappush(self._alarms, (instance.not_before, next(self._sequence), instance))
        if instance.state is TaskState.SUCCESS:
            for task_id in instance.skips or ():
                self._left_out[task_id][instance.map_index] = instance.task_id
                self.board.rejudge(task_id, instance.map_index)

    def _match_dag(self, logical_date: datetime, now: datetime) -> None:
        """A new run, or a cleared one on a newer version, gets the instances that its DAG calls for."""
        board = self.board
        for instance in board:
            fits = instance.task_id in self.dag.length or instance.map_index == UNMAPPED
            if instance.state is not TaskState.REMOVED and not (fits and instance.task_id in self.dag.tasks):
                board.stop(instance, TaskState.REMOVED, now, Reason.NOT_NEEDED)
        for task in self.dag.tasks.values():
            instances = board.instances[task.id]
            if any(instance.state is not TaskState.REMOVED for instance in instances.values()):
                continue
            if not (task.start_date or logical_date) <= logical_date <= (task.end_date or logical_date):
                board.leave_out(task)
                continue
            for index in range(mapping.literal_length(board, task)) or [UNMAPPED]:
                if index in instances:
                    board.reset(instances[index], now)
                else:
                    board.add(task, index)

    def _leaves(self) -> list[str]:
        """The tasks that decide the run's state: the last ones, not counting teardowns."""
        tasks, downstream = self.dag.tasks, self.dag.downstream
        counted = {task.id for task in tasks.values() if task.role != "teardown" or task.fails_run}
        leaves = [task_id for task_id in counted if counted.isdisjoint(downstream[task_id])]
        return leaves or [task_id for task_id in tasks if not downstream[task_id]]
