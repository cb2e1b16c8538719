"""Why a task or a run waits, or has failed, in words.

Nothing is decided here. The caller brings a `Run` that the engine has advanced and the limits that
admission finds full, and this follows their verdicts back to the instance where the cause lies.
"""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from dagpod.engine.admission import Need, RunBlocker, describe
from dagpod.engine.run import Run
from dagpod.model.instance import UNMAPPED, Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import FAILURES, FINISHED, TaskState
from dagpod.model.task import Task

_NAMED = 3
_REMEDIES: dict[str | None, str] = {
    Reason.OUT_OF_MEMORY: "Raise resources.limits.memory in the task's Pod settings",
    Reason.TIMED_OUT: "Raise the task's execution_timeout or make it faster",
    Reason.IMAGE_UNAVAILABLE: "Check the image's name and its pull secret",
    Reason.CONFIG_UNAVAILABLE: "Create the Secret or the ConfigMap that its Pod names",
    Reason.UNSCHEDULABLE: "Lower the task's resource requests, loosen its placement, or add a node",
    Reason.QUOTA_EXCEEDED: "Raise the namespace's ResourceQuota, or wait for other Pods to end",
    Reason.POD_REJECTED: "Correct the task's Pod settings",
    Reason.TOO_MANY_INSTANCES: "Map it over fewer items",
}
# Whose story a run tells first: what a person can help, and then what takes time.
_URGENCY = (
    *(TaskState.FAILED, TaskState.UP_FOR_RETRY, TaskState.QUEUED, TaskState.SCHEDULED, TaskState.RESTARTING),
    *(TaskState.RUNNING, TaskState.UP_FOR_RESCHEDULE, TaskState.DEFERRED, TaskState.UPSTREAM_FAILED, None),
)


@dataclass(frozen=True, slots=True)
class Why:
    reason: str
    sentence: str
    next_step: str | None = None
    instance: Instance | None = None  # Where the cause lies.


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def command(*words: str) -> str:
    return f"`dagpod {shlex.join(words)}`"


def listing(names: Iterable[str]) -> str:
    every = list(names)
    shown = every if len(every) <= _NAMED + 1 else [*every[:_NAMED], f"{len(every) - _NAMED:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def of_queued(dag_id: str, run_id: str, blocker: RunBlocker | None, due: datetime, running: list[str]) -> Why:
    """`running` are the runs that count against its limit."""
    match blocker:
        case "date":
            return Why(Reason.QUEUED, f"The run {run_id} is not due until {when(due)}")
        case "pause":
            return Why(Reason.PAUSED, f"The run {run_id} waits because {dag_id} is paused", _unpause(dag_id))
        case "limit":
            sentence = f"The run {run_id} waits because max_active_runs is reached, by {listing(running)}"
            return Why(
                Reason.WAITING_FOR_SLOT, sentence, f"See {command('why', dag_id, running[0])}, or raise the limit"
            )
        case None:
            return Why(Reason.QUEUED, f"The run {run_id} is about to start")


@dataclass(frozen=True, slots=True)
class Inquiry:
    run: Run
    run_id: str
    logical_date: datetime
    full: Callable[[Task], tuple[Need, int] | None]  # The need that admission cannot meet now, and its capacity.

    def of_run(self) -> Why | None:
        """The instance that matters most. None if all have ended well."""
        return self._most_urgent(self.run.board)

    def of_task(self, task_id: str, map_index: int | None) -> Why | None:
        """None if the run has no such instance."""
        by_index = self.run.board.instances[task_id]
        chosen = [instance for index, instance in by_index.items() if map_index in (None, index)]
        if len(chosen) > 1 and not self._most_urgent(chosen):
            counts = [instance.state for instance in chosen]
            states = listing(f"{counts.count(state):,} {state}" for state in dict.fromkeys(counts))
            return Why(Reason.SUCCEEDED, f"All instances of {task_id} have ended: {states}")
        return self._most_urgent(chosen) or next(map(self._explain, chosen), None)

    @property
    def _dag_id(self) -> str:
        return str(self.run.dag.spec.dag_id)

    def _most_urgent(self, instances: Iterable[Instance]) -> Why | None:
        open_ones = [instance for instance in instances if instance.state in _URGENCY]
        if not open_ones:
            return None
        first = min(open_ones, key=self._urgency)
        why = self._explain(first)
        others = sum(instance.state is first.state for instance in open_ones) - 1 if first.state else 0
        return replace(why, sentence=f"{why.sentence} (and {others:,} more in that state)") if others else why

    def _urgency(self, instance: Instance) -> tuple[int, bool, bool]:
        held = instance.state is None and instance.task_id in self.run.held_by_past
        rank = _URGENCY.index(TaskState.SCHEDULED if held else instance.state)
        return rank, instance.reason == Reason.FAIL_FAST, instance.reason is None

    def _explain(self, instance: Instance) -> Why:
        name, task = _name(instance), self.run.dag.tasks.get(instance.task_id)
        cause = f": {instance.message.rstrip('. ')}" if instance.message else ""
        remedy = _REMEDIES.get(instance.reason)

        def why(reason: str, sentence: str, next_step: str | None = None) -> Why:
            return Why(instance.reason or reason, sentence, next_step, instance)

        match instance.state:
            case _ if task is None or instance.state is TaskState.REMOVED:
                return why(Reason.NOT_NEEDED, f"{name} is no longer part of the run")
            case None:
                return self._waiting(instance, task)
            case TaskState.SCHEDULED:
                return self._in_line(instance, task)
            case TaskState.QUEUED:
                return why(Reason.STARTING, f"{name} waits for its Pod to start{cause}", remedy)
            case TaskState.RUNNING:
                return why(Reason.RUNNING, f"{name} is running{cause}", f"Follow it with {self._logs(instance, '-f')}")
            case TaskState.RESTARTING:
                return why(Reason.CLEARED, f"{name} was cleared, and starts again once its old Pod has stopped")
            case TaskState.UP_FOR_RESCHEDULE | TaskState.DEFERRED if instance.not_before:
                return why(Reason.RUNNING, f"{name} waits without a Pod, and goes on at {when(instance.not_before)}")
            case TaskState.UP_FOR_RETRY if instance.not_before:
                tries = f"try {instance.try_number} of {instance.max_tries + 1}"
                sentence = f"{name} is tried again at {when(instance.not_before)}, because {tries} failed{cause}"
                # Clearing a mapped task would run its other instances again too.
                sooner = f", or retry now with {self._clear(instance)}" if instance.map_index == UNMAPPED else ""
                return why(Reason.ERROR, sentence, f"{remedy or 'Wait'}{sooner}")
            case TaskState.FAILED:
                tries = f" on try {instance.try_number}" if instance.try_number > 1 else ""
                stopped = instance.reason in (Reason.CANCELLED, Reason.MARKED)
                fix = "Run it again" if stopped else f"{remedy or 'Fix the cause'}, then run it again"
                return why(Reason.ERROR, f"{name} failed{tries}{cause}", f"{fix} with {self._clear(instance)}")
            case TaskState.UPSTREAM_FAILED if (root := self._trace(instance, FAILURES)) is not instance:
                below = self._explain(root)
                return replace(below, sentence=f"{name} did not run because {below.sentence}")
            case TaskState.SKIPPED if (root := self._trace(instance, {TaskState.SKIPPED})) is not instance:
                return why(Reason.TRIGGER_RULE, f"{name} was skipped because {self._explain(root).sentence}")
            case TaskState.SUCCESS:
                return why(Reason.SUCCEEDED, f"{name} succeeded{cause}")
            case _:
                verb = "was skipped" if instance.state is TaskState.SKIPPED else "did not run"
                return why(Reason.TRIGGER_RULE, f"{name} {verb}{cause}", remedy)

    def _in_line(self, instance: Instance, task: Task) -> Why:
        if not (full := self.full(task)):
            return Why(Reason.STARTING, f"{_name(instance)} is about to start", None, instance)
        need, capacity = full
        more_slots = command("pools", "set", task.pool, str(max(capacity, 0) + need.slots))
        steps = {
            "pause": _unpause(self._dag_id),
            "pool": f"{'Wait, or add' if need.slots <= capacity else 'Add'} slots with {more_slots}",
            "operator": "Wait, or raise the chart's tasks.maxActive",
        }
        text = describe(need, capacity)
        sentence = f"{_name(instance)} is ready, but {text[0].lower()}{text[1:]}"
        return Why(Reason.WAITING_FOR_SLOT, sentence, steps.get(need.limit.kind, "Wait, or raise the limit"), instance)

    def _waiting(self, instance: Instance, task: Task) -> Why:
        name = _name(instance)
        if task.id in self.run.held_by_past:
            rule = "wait_for_downstream" if task.wait_for_downstream else "depends_on_past"
            which = "it and its downstream tasks" if task.wait_for_downstream else "it"
            sentence = f"{name} has {rule}, and waits for {which} to succeed in the previous run"
            step = f"Clear or mark it there: {command('dags', 'list-runs', '-d', self._dag_id)} shows the runs"
            return Why(Reason.WAITING_FOR_PAST, sentence, step, instance)
        awaited = [above for above in self._upstream(instance) if above.state not in FINISHED]
        if not awaited:
            return Why(Reason.DEADLOCKED, f"{name} waits for a task that is not in this run", None, instance)
        root = self._trace(instance, {None, *TaskState} - FINISHED)
        below = self._explain(root)
        sentence = f"{name} waits for {listing(map(_name, awaited))}, and {below.sentence}"
        return replace(below, reason=Reason.WAITING_FOR_UPSTREAM, sentence=sentence)

    def _trace(self, instance: Instance, states: Iterable[TaskState | None]) -> Instance:
        """Goes upstream through instances in these states, as long as their own state only follows from others'."""
        wanted = set(states)
        while instance.reason == Reason.TRIGGER_RULE or (
            instance.state is None and instance.task_id not in self.run.held_by_past
        ):
            above = [each for each in self._upstream(instance) if each.state in wanted]
            if not above:
                break
            instance = min(above, key=lambda each: self._urgency(each) if each.state in _URGENCY else (0, False, False))
        return instance

    def _upstream(self, instance: Instance) -> list[Instance]:
        board, dag = self.run.board, self.run.dag
        paired = {*board.upstream[instance.task_id].paired, *board.setups[instance.task_id].paired}
        return [
            above
            for task_id in sorted(dag.needs(dag.tasks[instance.task_id]))
            for index, above in board.instances[task_id].items()
            if task_id not in paired or UNMAPPED in (index, instance.map_index) or index == instance.map_index
        ]

    def _clear(self, instance: Instance) -> str:
        date, pattern = self.logical_date.isoformat(), f"^{re.escape(instance.task_id)}$"
        flags = ["--downstream", "--only-failed"] if instance.state is TaskState.FAILED else []
        if instance.reason in (Reason.CANCELLED, Reason.MARKED, Reason.FAIL_FAST):
            flags = ["--downstream"]  # What lies below it was skipped, not failed.
        return command("tasks", "clear", self._dag_id, "-t", pattern, "-s", date, "-e", date, *flags)

    def _logs(self, instance: Instance, *flags: str) -> str:
        index = ["--map-index", str(instance.map_index)] if instance.map_index != UNMAPPED else []
        return command("tasks", "logs", self._dag_id, instance.task_id, self.run_id, *index, *flags)


def _name(instance: Instance) -> str:
    return instance.task_id if instance.map_index == UNMAPPED else f"{instance.task_id}[{instance.map_index}]"


def _unpause(dag_id: str) -> str:
    return f"Start it with {command('dags', 'unpause', dag_id)}"
