"""Workflows: which version is in force, and whether the schedule may run."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.engine import holds
from dagpod.engine.assets import keys_in
from dagpod.engine.timetable import Interval, Tick, Timetable, meaning, start_of
from dagpod.model.dag import Dag
from dagpod.model.errors import Conflict, NotFound
from dagpod.model.reasons import Reason
from dagpod.model.schedule import Schedule
from dagpod.store import hints, versions
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import asset_subscription, lease, workflow


def find(connection: sa.Connection, namespace: str, reference: str, *, deleted_too: bool = False) -> Record:
    """By its dag_id, or by the name of its object."""
    named = workflow.c.dag_id == reference
    query = workflow.select().where(workflow.c.namespace == namespace, named | (workflow.c.name == reference))
    row = connection.execute(query.order_by(workflow.c.deleted, named.desc()).limit(1)).first()
    if row is None or (row.deleted and not deleted_too):
        raise NotFound(f"there is no DAG {reference!r} in the namespace {namespace}", Reason.WORKFLOW_NOT_FOUND)
    return row


def get(connection: sa.Connection, workflow_id: int) -> Record:
    return connection.execute(workflow.select().where(workflow.c.id == workflow_id)).one()


def lock(connection: sa.Connection, workflow_id: int) -> Record | None:
    return _lock(connection, workflow.c.id == workflow_id)


def register(connection: sa.Connection, namespace: str, name: str, dag: Dag, now: datetime) -> Record:
    """Put a version in force. `dag` comes from `versions.resolve`. Doing it again changes nothing."""
    spec = dag.spec
    row = _lock(connection, workflow.c.namespace == namespace, workflow.c.dag_id == spec.dag_id)
    if row and not row.deleted and row.name != name:
        raise Conflict(f"the Workflow {row.name} already has the dag_id {spec.dag_id!r}", Reason.DUPLICATE_DAG_ID)
    version = versions.save(connection, namespace, spec, now)
    if row and not row.deleted and row.version == version:
        return row
    if (other := by_name(connection, namespace, name)) and other.dag_id != spec.dag_id:
        update(connection, other.id, deleted=True)  # The object now holds another DAG.
    values: dict[str, Any] = {"name": name, "version": version, "deleted": False, "suspended": spec.suspend}
    previous = versions.load(connection, row.version).spec.schedule if row else None
    if row is None:
        values |= {"namespace": namespace, "dag_id": spec.dag_id, "first_seen": now, "is_paused": spec.start_paused}
        row = connection.execute(workflow.insert().values(values).returning(workflow)).one()
    keeps_start = previous and previous.start_moves and spec.schedule.start_moves
    values["start_date"] = row.start_date if keeps_start else start_of(spec.schedule, row.first_seen)
    hold = _hold_after_update(row, previous, spec.schedule, values["start_date"], now)
    values |= {"hold_reason": hold and hold.reason, "hold_message": hold and hold.message}
    connection.execute(asset_subscription.delete().where(asset_subscription.c.workflow_id == row.id))
    if spec.schedule.assets and (keys := set(keys_in(spec.schedule.assets))):
        connection.execute(asset_subscription.insert(), [{"workflow_id": row.id, "key": key} for key in keys])
    return update(connection, row.id, **values)


def by_name(connection: sa.Connection, namespace: str, name: str) -> Record | None:
    """The Workflow that an object holds, locked."""
    return _lock(connection, workflow.c.namespace == namespace, workflow.c.name == name, ~workflow.c.deleted)


def confirm(connection: sa.Connection, namespace: str, name: str, last_scheduled: datetime | None) -> None:
    """Compare the last scheduled logical date in an object's status with the database's.

    Under each new lease a Workflow waits for this call, so that a restored database cannot run an
    interval again before anyone has noticed.
    """
    row = by_name(connection, namespace, name)
    if row is None:
        return
    values: dict[str, Any] = {"confirmed_epoch": connection.scalar(sa.select(lease.c.epoch))}
    if last_scheduled and (row.last_logical_date is None or row.last_logical_date < last_scheduled):
        hold = holds.for_lost_history(row.dag_id, last_scheduled)
        values |= {"hold_reason": hold.reason, "hold_message": hold.message}
    if any(getattr(row, column) != value for column, value in values.items()):
        update(connection, row.id, **values)


def pause(connection: sa.Connection, row: Record) -> None:
    update(connection, row.id, is_paused=True)


def unpause(
    connection: sa.Connection, row: Record, now: datetime, *, skip_past: bool = False, after: datetime | None = None
) -> None:
    """Lift a pause or a hold, leaving out the runs that are overdue, or those up to the logical date `after`."""
    row = lock(connection, row.id) or row
    table = timetable(connection, row)
    tick = table.last_before(after) if after else table.last_before(now) if skip_past else None
    if tick and not after and tick.run_after > now:  # Its interval has begun but not ended.
        tick = table.last_before(tick.logical_date - datetime.resolution)
    if tick and (row.last_logical_date is None or tick.logical_date > row.last_logical_date):
        move_cursor(connection, row, tick)
    update(connection, row.id, is_paused=False, hold_reason=None, hold_message=None, unpaused_at=now)


def timetable(connection: sa.Connection, row: Record) -> Timetable:
    return Timetable(versions.load(connection, row.version).spec.schedule, row.start_date, row.first_seen)


def cursor(row: Record) -> Interval | None:
    return Interval(row.last_interval_start, row.last_interval_end) if row.last_logical_date else None


def move_cursor(connection: sa.Connection, row: Record, tick: Tick) -> Record:
    interval = {"last_interval_start": tick.interval.start, "last_interval_end": tick.interval.end}
    return update(connection, row.id, wake=False, last_logical_date=tick.logical_date, **interval)


def is_paused(row: Record) -> bool:
    return bool(row.is_paused or row.suspended)


def schedule_condition(row: Record) -> tuple[Reason, str]:
    """Whether the schedule runs and, if not, why."""
    if row.hold_reason:
        return Reason(row.hold_reason), row.hold_message
    if row.suspended:
        return Reason.SUSPENDED, "spec.suspend is set"
    if row.is_paused:
        return Reason.PAUSED, f"`dagpod dags unpause {row.dag_id}` starts it"
    return Reason.ACTIVE, ""


def update(connection: sa.Connection, workflow_id: int, *, wake: bool = True, **values: Any) -> Record:
    hints.send(connection, workflow_id, Topic.WORKFLOW_STATUS)
    if wake:
        hints.send(connection, workflow_id, Topic.WORKFLOW)
        values["unplanned"] = True
    statement = workflow.update().where(workflow.c.id == workflow_id).values(values)
    return connection.execute(statement.returning(workflow)).one()


def _lock(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> Record | None:
    return connection.execute(workflow.select().where(*conditions).with_for_update(key_share=True)).first()


def _hold_after_update(
    row: Record, old: Schedule | None, new: Schedule, start: datetime | None, now: datetime
) -> holds.Hold | None:
    if row.hold_reason and row.hold_reason != Reason.BACKLOG_HELD:
        return holds.Hold(Reason(row.hold_reason), row.hold_message)
    last = cursor(row)
    if old and last and meaning(old) != meaning(new):
        return holds.for_new_meaning(row.dag_id)
    accepted = old if not (row.deleted or row.hold_reason) else None  # Whoever let it run knew of its backlog.
    if not new.catchup or new.continuous or (accepted == new and start == row.start_date):
        return None
    known = holds.backlog(Timetable(accepted, row.start_date, row.first_seen), last, now) if accepted else 0
    count = holds.backlog(Timetable(new, start, row.first_seen), last, now)
    return holds.for_backlog(row.dag_id, count) if count > max(1, known) else None
