"""What the leader keeps in memory about one active run. All of it can be read back from the database."""

from datetime import datetime, timedelta
from functools import partial

import sqlalchemy as sa

from dagpod.engine.admission import Needs, needs_of
from dagpod.model.instance import Instance
from dagpod.model.reasons import Reason
from dagpod.model.task import Task
from dagpod.scheduler.launcher import Launch
from dagpod.store import instances, launches, runs
from dagpod.store.columns import Record
from dagpod.wire import fields

# A runner enforces its own time-out. The scheduler steps in only if it has not.
_TIMEOUT_GRACE = timedelta(seconds=30)


class Tracked:
    def __init__(self, connection: sa.Connection, row: Record, now: datetime) -> None:
        self.row = row
        self.revision: int | None = None  # None while memory may be ahead of the database.
        self.run = instances.load(connection, row, now)
        self.ready: dict[Instance, datetime] = {}  # Since when each has waited for a slot.
        self.granted: list[Instance] = []  # They have slots, and no launch yet.
        self.live: dict[int, Launch] = {}
        self.stopping: set[int] = set()
        self.deadlines: dict[int, datetime] = {}  # When to see whether a launch has run too long.
        self._needs: dict[str, Needs] = {}
        self.started: dict[Instance, datetime] = {}  # When each instance that has a process was launched.
        self.ahead: dict[Instance, tuple[int, datetime]] = {}  # The launch that waits for each, and since when.
        self.foreseen: set[Instance] = set()  # They have had such a launch, and get no second one.
        self.usual: dict[str, float] | None = None
        self.next_ahead: datetime | None = None  # The earliest time for another such launch.
        self.lookahead_alarm: datetime | None = None
        for launch in launches.unsettled(connection, row.id):
            self.add(launch)
            if launch.ahead:  # It may have been made for another version.
                self.stop(connection, launch.id, Reason.NOT_NEEDED)
        self.ahead.clear()

    def add(self, row: Record) -> None:
        run, task = self.row, self.run.dag.tasks.get(row.task_id)
        self.live[row.id] = Launch(
            id=row.id,
            namespace=row.namespace,
            pod_name=row.pod_name,
            purpose=row.purpose,
            dag_id=run.dag_id,
            run_pk=run.id,
            run_name=run.name,
            workflow=self.run.dag.spec,
            task=task and self._with_fields(task, row),
            map_index=row.map_index,
            try_number=row.try_number,
            claimed=row.claimed_at is not None,
            ahead=row.ahead,
        )
        if row.purpose == "task" and (instance := self.instance(row)):
            if row.ahead:
                self.ahead[instance] = (row.id, row.queued_at)
            else:
                self.started[instance] = row.queued_at
        if row.stop_reason:
            self.stopping.add(row.id)
        elif allowed := self.time_allowed(row):
            self.deadlines[row.id] = (row.claimed_at or row.queued_at) + allowed

    def remove(self, launch: Record) -> None:
        self.live.pop(launch.id, None)
        self.deadlines.pop(launch.id, None)
        self.stopping.discard(launch.id)
        if launches.is_try(launch) and (instance := self.instance(launch)):
            self.started.pop(instance, None)

    def stop(self, connection: sa.Connection, launch_id: int, reason: Reason, message: str | None = None) -> None:
        if launch_id in self.live:
            launches.stop(connection, launch_id, reason, message)
            self.stopping.add(launch_id)

    def instance(self, launch: Record) -> Instance | None:
        return self.run.board.instances[launch.task_id].get(launch.map_index)

    def next_alarm(self) -> datetime | None:
        alarms = (self.run.next_alarm(), self.run_deadline(), self.lookahead_alarm, *self.deadlines.values())
        return min(filter(None, alarms), default=None)

    def time_allowed(self, launch: Record) -> timedelta | None:
        task = self.run.dag.tasks.get(launch.task_id)
        if not (task and task.timeout_seconds and launches.is_try(launch)):
            return None
        return timedelta(seconds=task.timeout_seconds) + (timedelta() if task.container else _TIMEOUT_GRACE)

    def needs(self, instance: Instance) -> Needs:
        row, dag = self.row, self.run.dag
        if instance.task_id not in self._needs and (task := dag.tasks.get(instance.task_id)):
            owners = partial(needs_of, namespace=row.namespace, workflow=row.workflow_id, run=row.id)
            self._needs[task.id] = owners(task, dag.spec, pausable=runs.obeys_pause(row))
        return self._needs.get(instance.task_id, ())

    def run_deadline(self) -> datetime | None:
        seconds = self.run.dag.spec.run_timeout_seconds
        running = self.row.start_date and not self.row.end_date
        return self.row.start_date + timedelta(seconds=seconds) if seconds and running else None

    def _with_fields(self, task: Task, launch: Record) -> Task:
        if not (box := task.container):
            return task
        run = self.row
        interval = (run.data_interval_start, run.data_interval_end)
        known = fields.run_fields(
            run.dag_id, task.id, run.run_id, run.logical_date, interval, launch.try_number, launch.map_index
        )
        fill = partial(fields.fill, fields=known)
        filled = {
            "image": fill(box.image),
            "command": box.command and [*map(fill, box.command)],
            "args": box.args and [*map(fill, box.args)],
            "env": {name: fill(value) for name, value in box.env.items()},
        }
        return task.model_copy(update={"container": box.model_copy(update=filled)})
