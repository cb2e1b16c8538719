"""Pods that are started ahead of their tasks and wait at the claim, holding no slot and no try."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from dagpod.engine.admission import Admission
from dagpod.engine.lookahead import upcoming
from dagpod.model.instance import Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, TaskState
from dagpod.model.task import Task
from dagpod.model.workflow import WorkflowSpec
from dagpod.scheduler.tracked import Tracked
from dagpod.store import history, launches

_PER_RUN = 6
_LEAD = timedelta(seconds=10)  # How long before a task's likely start its Pod is made.
PATIENCE = timedelta(seconds=90)  # How long a Pod may wait.
_TRUCE = timedelta(minutes=5)  # How long none are made after a Pod has found no room.


@dataclass
class Lookahead:
    most_pods: int = 0
    suits: Callable[[WorkflowSpec, Task], bool] = lambda _, __: True
    spacing: timedelta = timedelta(seconds=0.2)
    """Between a run's Pods. Started all at once they would share the node, and the first would be late."""
    _crowded_until: datetime | None = None

    def give_way(self, now: datetime) -> None:
        self._crowded_until = now + _TRUCE

    def update(
        self, connection: sa.Connection, tracked: Tracked, slots: Admission[Any], others: int, now: datetime
    ) -> list[Instance]:
        """Stop the run's waiting Pods that have no more use, and return the instances that should get one."""
        crowded = self._crowded_until is not None and now < self._crowded_until
        wanted = tracked.row.state == RunState.RUNNING and not crowded
        for instance, (launch_id, since) in list(tracked.ahead.items()):
            if not wanted or instance.state not in (None, TaskState.SCHEDULED) or now >= since + PATIENCE:
                del tracked.ahead[instance]
                tracked.stop(connection, launch_id, Reason.NOT_NEEDED)
        alarms = [since + PATIENCE for _, since in tracked.ahead.values()]
        room = min(_PER_RUN, self.most_pods - others) - len(tracked.ahead)
        fresh: list[Instance] = []
        if wanted and room > 0:
            if tracked.usual is None:
                tracked.usual = history.usual_durations(connection, tracked.row)
            run, usual = tracked.run, tracked.usual
            soon = upcoming(run, tracked.started, lambda task_id: timedelta(seconds=usual.get(task_id, 0)), now)
            for start, instance in itertools.islice(soon, _PER_RUN):
                if start - _LEAD > now:
                    alarms.append(start - _LEAD)
                elif instance in tracked.foreseen or slots.is_contended(tracked.needs(instance)):
                    continue
                elif self.suits(run.dag.spec, run.dag.tasks[instance.task_id]):
                    fresh.append(instance)
        fresh = fresh[:room]
        if fresh and self.spacing:
            tracked.next_ahead = tracked.next_ahead or now + self.spacing
            if now < tracked.next_ahead:
                fresh = []
            else:
                fresh, tracked.next_ahead = fresh[:1], now + self.spacing
            alarms.append(tracked.next_ahead)
        tracked.foreseen.update(fresh)
        tracked.lookahead_alarm = min(alarms + [now + PATIENCE] * bool(fresh), default=None)
        return fresh

    def hand_over(self, connection: sa.Connection, tracked: Tracked, instance: Instance, now: datetime) -> bool:
        """Give a task that has just been launched to the Pod that waits for it, if one does."""
        launch_id, _ = tracked.ahead.pop(instance, (None, None))
        row = launches.promote(connection, launch_id, instance, now) if launch_id else None
        if row:
            tracked.add(row)
        return row is not None
