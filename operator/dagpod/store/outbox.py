"""Alerts that wait to be sent. Each is written in the transaction that it is about, so a crash loses none.

A deadline is written when its run is made, due at the deadline, and dropped then if it was met.
"""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from dagpod.model.dag import Dag
from dagpod.model.instance import Instance
from dagpod.model.operations import AlertKind
from dagpod.model.states import RunType, TaskState
from dagpod.model.task import Task
from dagpod.store import hints
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import outbox


def add(connection: sa.Connection, kind: AlertKind, run: Record | None, due: datetime, **columns: Any) -> None:
    row = {"kind": kind, "dag_run_id": run and run.id, "due_at": due, "next_attempt_at": due, **columns}
    connection.execute(outbox.insert(), row)
    hints.send(connection, 0, Topic.OUTBOX)


def add_for_try(connection: sa.Connection, run: Record, task: Task, instance: Instance, now: datetime) -> None:
    """For an instance that has just failed, for good or not."""
    final, alerts = instance.state is TaskState.FAILED, task.alerts
    mail = alerts.email if alerts and (alerts.on_failure if final else alerts.on_retry) else []
    details = {name: getattr(instance, name) for name in ("task_id", "map_index", "try_number", "reason")}
    kind: AlertKind = "TaskFailed" if final else "TaskRetrying"
    add(connection, kind, run, now, recipients=mail, details=details, message=instance.message)


def add_deadlines(connection: sa.Connection, run: Record, dag: Dag) -> None:
    if seconds := dag.spec.deadline_seconds:
        start = run.logical_date if dag.spec.deadline_from == "LogicalDate" else max(run.queued_at, run.run_after)
        due = start + timedelta(seconds=seconds)
        add(connection, "DeadlineMissed", run, due, recipients=dag.mail_addresses, details={"seconds": seconds})
    for seconds in dag.slas if run.run_type == RunType.SCHEDULED else ():
        add(connection, "SlaMissed", run, run.run_after + timedelta(seconds=seconds), details={"seconds": seconds})


def due(connection: sa.Connection, now: datetime, count: int) -> list[Record]:
    query = outbox.select().where(outbox.c.next_attempt_at <= now)
    return list(connection.execute(query.order_by(outbox.c.next_attempt_at, outbox.c.id).limit(count)))


def next_time(connection: sa.Connection) -> datetime | None:
    when: datetime | None = connection.scalar(sa.select(sa.func.min(outbox.c.next_attempt_at)))
    return when


def postpone(connection: sa.Connection, row: Record, sent_to: list[str], until: datetime) -> None:
    values = {"sent_to": sent_to, "attempts": row.attempts + 1, "next_attempt_at": until}
    connection.execute(outbox.update().where(outbox.c.id == row.id).values(values))


def remove(connection: sa.Connection, row: Record) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == row.id))
