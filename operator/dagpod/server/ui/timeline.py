"""The bars of the Gantt view: how long each instance waited, how long its Pod took to start, and how long it worked.

Only the last two are recorded. A wait is taken to begin at the latest thing that could have let the instance go:
the run's start, the end of an upstream task, or the end of its own previous process.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from dagpod.model.dag import Dag
from dagpod.model.states import SLEEPING, TaskState
from dagpod.store.columns import Record

_WAITING = SLEEPING | {TaskState.SCHEDULED}
_STATES = {
    None: TaskState.RUNNING,
    "success": TaskState.SUCCESS,
    "skipped": TaskState.SKIPPED,
    "reschedule": TaskState.UP_FOR_RESCHEDULE,
    "deferred": TaskState.DEFERRED,
}


class Span(NamedTuple):
    phase: Literal["waiting", "starting", "working"]
    start: float  # Seconds since 1970.
    end: float | None  # None: it goes on.
    try_number: int | None = None
    state: TaskState | None = None  # How the work went.


def spans(
    dag: Dag, started: datetime | None, instances: Sequence[Record], launches: Sequence[Record]
) -> Iterator[tuple[Record, list[Span]]]:
    """`started` is when the run last started: a clear moves it, and what lies before it was no wait."""
    own: dict[tuple[str, int], list[Record]] = defaultdict(list)
    for launch in launches:
        own[launch.task_id, launch.map_index].append(launch)
    ends: dict[str, list[float]] = defaultdict(list)
    for instance in instances:
        if instance.end_date:
            ends[instance.task_id].append(instance.end_date.timestamp())
    start = [started.timestamp()] if started else []
    chances = {
        task.id: sorted([*start, *(end for upstream in task.after for end in ends[upstream])])
        for task in dag.tasks.values()
    }
    for instance in instances:
        found = _of_instance(
            own[instance.task_id, instance.map_index], chances.get(instance.task_id, start), instance.state in _WAITING
        )
        yield instance, list(found)


def _of_instance(launches: Iterable[Record], chances: list[float], still_waits: bool) -> Iterator[Span]:
    previous: list[float] = []

    def ready(before: float) -> float | None:
        return max(chances[: bisect_right(chances, before)][-1:] + previous, default=None)

    for launch in launches:
        queued = launch.queued_at.timestamp()
        claimed, ended = (time and time.timestamp() for time in (launch.claimed_at, launch.ended_at))
        if (since := ready(queued)) and since < queued:
            yield Span("waiting", since, queued)
        yield Span("starting", queued, claimed or ended, launch.try_number)
        if claimed:
            yield Span("working", claimed, ended, launch.try_number, _STATES.get(launch.outcome, TaskState.FAILED))
        previous = [ended] if ended else []
    if still_waits and (since := ready(float("inf"))):
        yield Span("waiting", since, None)
