"""The scheduler of one leader, for one term of its lease.

It works in one thread, one transaction per Workflow or run. The Launcher hears of a launch only after
it is committed. If a transaction fails, the run is read afresh before anything else is done with it,
so every step can be repeated after a crash at any point.
"""

import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from dagpod.engine.admission import Admission
from dagpod.scheduler import planner
from dagpod.scheduler.agenda import Agenda
from dagpod.scheduler.launcher import Launch, Launcher
from dagpod.scheduler.lookahead import Lookahead
from dagpod.scheduler.step import Slots, Step
from dagpod.scheduler.tracked import Tracked
from dagpod.store import backlog, hints, pools, runs, workflows
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.lease import NotLeader

log = logging.getLogger(__name__)

type Begin = Callable[[], AbstractContextManager[sa.Connection]]

_RESYNC = timedelta(seconds=30)
_RETRY = timedelta(seconds=5)
_WORKFLOWS_PER_ROUND = 4


def utc_now() -> datetime:
    return datetime.now(UTC)


class Scheduler:
    """Subscribe `agenda.add` to the database's hints.

    Nothing of a Workflow's moves until it has been confirmed under `epoch`: the database may have been restored.
    """

    def __init__(
        self,
        begin: Begin,
        launcher: Launcher,
        *,
        epoch: int | None,
        max_active_tasks: int,
        lookahead: Lookahead | None = None,
        schedules: bool = True,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self.agenda = Agenda()
        self._begin, self._launcher, self._epoch, self._clock = begin, launcher, epoch, clock
        self._slots: Slots = Admission(max_active_tasks)
        self._schedules = schedules
        self._confirmed: set[int] = set()
        self._draining = not max_active_tasks  # Tasks that are running end, and no task or run starts.
        self._lookahead = lookahead if lookahead and not self._draining else Lookahead()
        self._counted = False  # Whether the slots of all that was running before this term are known.
        self._runs: dict[int, Tracked] = {}
        self._started: defaultdict[int, dict[int, Launch]] = defaultdict(dict)  # What the Launcher has been told.
        self._stopped: set[int] = set()
        self._held_by_past: set[int] = set()
        self._resync_at = clock()

    def work(self) -> None:
        """One round of whatever is due. If the database fails, or the lease is lost, the rest waits for the next."""
        if self._clock() >= self._resync_at:
            self._resync()
        batch = self.agenda.take(self._clock(), _WORKFLOWS_PER_ROUND)
        for position, (topic, key) in enumerate(batch):
            try:
                self._look_at(topic, key)
            except sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError, NotLeader:
                for hint in batch[position:]:
                    self.agenda.add(*hint)
                raise
            except Exception:
                log.exception("Cannot schedule %s %d", topic, key)
                self.agenda.add_at(topic, key, self._clock() + _RETRY)
        self._counted = True
        self._grant()

    def rest(self) -> None:
        """Wait until there may be work."""
        until = min(self.agenda.next_timer() or self._resync_at, self._resync_at)
        self.agenda.wait((until - self._clock()).total_seconds())

    def _look_at(self, topic: Topic, key: int) -> None:
        if topic is Topic.RUN:
            self._drive(key)
        elif topic is Topic.WORKFLOW:
            self._plan(key)
        elif topic is Topic.CROWDED:
            self._lookahead.give_way(self._clock())
            for run_pk in [run_pk for run_pk, tracked in self._runs.items() if tracked.ahead]:
                self.agenda.add(Topic.RUN, run_pk)
        else:
            with self._begin() as connection:
                self._slots.set_pools(pools.slots(connection))

    def _resync(self) -> None:
        with self._begin() as connection:
            self._slots.set_pools(pools.slots(connection))
            revisions = backlog.active_runs(connection)
            known = {run_pk: tracked.revision for run_pk, tracked in self._runs.items()}
            changed = {run_pk for run_pk, _ in revisions.items() ^ known.items()}
            for run_pk in sorted(changed | backlog.runs_with_results(connection) | self._held_by_past):
                self.agenda.add(Topic.RUN, run_pk)
            for workflow_id in backlog.workflows_with_work(connection):
                self.agenda.add(Topic.WORKFLOW, workflow_id)
            for workflow_id, when in backlog.next_runs(connection).items():
                self.agenda.add_at(Topic.WORKFLOW, workflow_id, when)
        self._resync_at = self._clock() + _RESYNC

    def _plan(self, workflow_id: int) -> None:
        with self._begin() as connection:
            row = workflows.lock(connection, workflow_id)
            if row is None or not self._note_workflow(connection, row) or row.deleted or self._draining:
                return
            again = planner.plan(connection, row, self._clock(), schedules=self._schedules)
        self.agenda.add_at(Topic.WORKFLOW, workflow_id, again)

    def _note_workflow(self, connection: sa.Connection, row: Record) -> bool:
        """Whether it is confirmed."""
        self._slots.set_paused(row.id, workflows.is_paused(row))
        if row.id not in self._confirmed and (row.deleted or row.confirmed_epoch == self._epoch):
            self._confirmed.add(row.id)
            for run_pk in [run_pk for run_pk, tracked in self._runs.items() if tracked.row.workflow_id == row.id]:
                self.agenda.add(Topic.RUN, run_pk)
        if row.id not in self._confirmed:
            hints.send(connection, row.id, Topic.UNCONFIRMED)
        return row.id in self._confirmed

    def _drive(self, run_pk: int) -> None:
        with self._begin() as connection:
            row, now = runs.lock(connection, run_pk), self._clock()
            tracked = self._track(connection, row, now) if row and row.active else None
            if tracked and tracked.row.workflow_id not in self._confirmed:
                return  # Its slots are counted, and it will be read again.
            if tracked:
                tracked.revision = None
                step = Step(connection, tracked, self._slots, now)
                step.decide()
                self._grant(at_hand=run_pk)
                step.commit(
                    self._lookahead, sum(len(other.ahead) for other in self._runs.values() if other is not tracked)
                )
        if tracked and tracked.row.active:
            tracked.revision = tracked.row.revision
            self.agenda.add_at(Topic.RUN, run_pk, tracked.next_alarm())
            (self._held_by_past.add if tracked.run.held_by_past else self._held_by_past.discard)(run_pk)
        else:
            self._drop(run_pk)
        self._tell_launcher(run_pk)
        if row:
            self._wake_later_runs(row)

    def _track(self, connection: sa.Connection, row: Record, now: datetime) -> Tracked:
        tracked = self._runs.get(row.id)
        if tracked and tracked.revision == row.revision:
            tracked.row = row
            return tracked
        tracked = Tracked(connection, row, now)
        self._note_workflow(connection, workflows.get(connection, row.workflow_id))
        self._drop(row.id)
        self._runs[row.id] = tracked
        step = Step(connection, tracked, self._slots, now)
        for instance in tracked.run.board:
            if instance.busy:
                self._slots.hold((row.id, instance), tracked.needs(instance))
            step.line_up(instance)
        return tracked

    def _drop(self, run_pk: int) -> None:
        self._held_by_past.discard(run_pk)
        if tracked := self._runs.pop(run_pk, None):
            for instance in tracked.run.board:
                self._slots.release((run_pk, instance))

    def _grant(self, at_hand: int | None = None) -> None:
        for run_pk, instance in self._slots.take() if self._counted else ():
            self._runs[run_pk].granted.append(instance)
            if run_pk != at_hand and self._runs[run_pk].row.workflow_id in self._confirmed:
                self.agenda.add(Topic.RUN, run_pk)

    def _tell_launcher(self, run_pk: int) -> None:
        tracked, started = self._runs.get(run_pk), self._started[run_pk]
        live = tracked.live if tracked else {}
        for launch_id, launch in live.items():
            if tracked and launch_id in tracked.stopping:
                if launch_id not in self._stopped:
                    self._stopped.add(launch_id)
                    self._launcher.stop(launch)
            elif launch_id not in started or started[launch_id].ahead != launch.ahead:
                self._launcher.start(launch)
            started[launch_id] = launch
        for launch_id in started.keys() - live.keys():
            self._stopped.discard(launch_id)
            self._launcher.forget(started.pop(launch_id))
        if not started:
            del self._started[run_pk]

    def _wake_later_runs(self, row: Record) -> None:
        for run_pk in self._held_by_past:
            other = self._runs[run_pk].row
            if other.workflow_id == row.workflow_id and other.logical_date > row.logical_date:
                self.agenda.add(Topic.RUN, run_pk)
