"""Runs: making them, once each, and finding them."""

import re
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from dagpod.engine.run import Ending
from dagpod.engine.timetable import Tick
from dagpod.model.base import Json
from dagpod.model.errors import Conflict, NotFound, Refused
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, RunType
from dagpod.store import hints, outbox, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.conf import check_conf
from dagpod.store.database import insert
from dagpod.store.hints import Topic
from dagpod.store.tables import dag_run
from dagpod.wire import limits, names

_RUN_ID = re.compile(rf"[\w.~:+-]{{1,{limits.ID_LENGTH}}}")
_GET = dag_run.select().where(dag_run.c.id == sa.bindparam("run"))
_LOCK = _GET.with_for_update(key_share=True)


def create(
    connection: sa.Connection, workflow: Record, tick: Tick, run_type: RunType, now: datetime, **columns: Any
) -> Record | None:
    """Queue a run. None if the DAG already has one with that id or that logical date."""
    values = identity(workflow, tick.run_id, tick.logical_date) | {
        "run_type": run_type,
        "state": RunState.QUEUED,
        "reason": Reason.QUEUED,
        "data_interval_start": tick.interval.start,
        "data_interval_end": tick.interval.end,
        "run_after": tick.run_after,
        "queued_at": now,
        "conf": {},
        "object_state": "wanted",
    }
    if row := insert_once(connection, values | columns):
        outbox.add_deadlines(connection, row, versions.load(connection, row.version))
        hints.send(connection, row.id, Topic.RUN_STATUS)
        hints.send(connection, workflow.id, Topic.WORKFLOW, Topic.WORKFLOW_STATUS)
    return row


def identity(workflow: Record, run_id: str, logical_date: datetime) -> Json:
    """The columns that say which run a new row is."""
    stamp = f"{workflow.dag_id[:36]}-{logical_date:%Y%m%d-%H%M%S}"
    return {
        "workflow_id": workflow.id,
        "namespace": workflow.namespace,
        "dag_id": workflow.dag_id,
        "version": workflow.version,
        "run_id": run_id,
        "logical_date": logical_date,
        "name": names.derived_name(stamp, workflow.dag_id, run_id),
        "object_is_ours": True,
    }


def insert_once(connection: sa.Connection, values: Json) -> Record | None:
    return connection.execute(insert(connection, dag_run).on_conflict_do_nothing().returning(dag_run), values).first()


def trigger(
    connection: sa.Connection,
    workflow: Record,
    now: datetime,
    *,
    run_id: str | None = None,
    logical_date: datetime | None = None,
    conf: Json | None = None,
    **columns: Any,
) -> Record:
    """Queue a manual run. One with a logical date in the future waits for it."""
    check_conf(versions.load(connection, workflow.version).spec, conf or {})
    logical_date = (logical_date or now).astimezone(now.tzinfo)
    run_id = run_id or f"{RunType.MANUAL}__{logical_date.isoformat()}"
    if not _RUN_ID.fullmatch(run_id):
        raise Refused(f"a run id is up to {limits.ID_LENGTH} letters, digits and _.~:+- but this is {run_id[:300]!r}")
    if run_id.startswith(tuple(f"{kind}__" for kind in RunType if kind is not RunType.MANUAL)):
        raise Refused(f"the run id {run_id!r} starts like those that dagpod gives, so a manual run cannot have it")
    tick = Tick(logical_date, workflows.timetable(connection, workflow).manual(logical_date), logical_date, run_id)
    if row := create(connection, workflow, tick, RunType.MANUAL, now, conf=conf or {}, **columns):
        return row
    twin = existing(connection, workflow, run_id, logical_date)
    clash = "that id" if not twin or twin.run_id == run_id else f"that logical date: {twin.run_id}"
    raise Conflict(f"{workflow.dag_id} already has a run with {clash}", Reason.DUPLICATE_RUN)


def trigger_from_object(
    connection: sa.Connection,
    workflow: Record,
    now: datetime,
    *,
    name: str,
    uid: str,
    run_id: str | None,
    logical_date: datetime | None,
    conf: Json | None,
) -> Record:
    """The run of a DagRun object: the one recorded for it, however long ago, or else a new one."""
    row = existing(connection, workflow, run_id or name, None)
    if row and row.name == name:
        return row if row.object_uid == uid else set_object(connection, row.id, "present", uid)
    columns = {"name": name, "object_uid": uid, "object_state": "present", "object_is_ours": False}
    return trigger(connection, workflow, now, run_id=run_id or name, logical_date=logical_date, conf=conf, **columns)


def set_object(connection: sa.Connection, run_pk: int, state: Literal["present", "gone"], uid: str | None) -> Record:
    return update(connection, run_pk, object_state=state, object_uid=uid)


def existing(
    connection: sa.Connection, workflow: Record, run_id: str | None, logical_date: datetime | None
) -> Record | None:
    """The run that has this id, or else the one that has this logical date."""
    by_id = dag_run.c.run_id == run_id
    query = dag_run.select().where(
        dag_run.c.workflow_id == workflow.id, by_id | (dag_run.c.logical_date == logical_date)
    )
    return connection.execute(query.order_by(by_id.desc()).limit(1)).first()


def by_request(connection: sa.Connection, workflow: Record, request_id: str) -> Record | None:
    query = dag_run.select().where(dag_run.c.workflow_id == workflow.id, dag_run.c.request_id == request_id)
    return connection.execute(query).first()


def find(connection: sa.Connection, workflow: Record, reference: str) -> Record:
    """By its run id, or by the name of its object."""
    query = dag_run.select().where(dag_run.c.namespace == workflow.namespace, dag_run.c.name == reference)
    row = existing(connection, workflow, reference, None)
    row = row or connection.execute(query.where(dag_run.c.workflow_id == workflow.id)).first()
    if row is None:
        raise NotFound(f"{workflow.dag_id} has no run {reference!r}")
    return row


def get(connection: sa.Connection, run_pk: int) -> Record:
    return connection.execute(_GET, {"run": run_pk}).one()


def lock(connection: sa.Connection, run_pk: int) -> Record | None:
    return connection.execute(_LOCK, {"run": run_pk}).first()


def unfinished(connection: sa.Connection, workflow_id: int) -> list[Record]:
    """Oldest first, without their conf."""
    c = dag_run.c
    query = sa.select(c.id, c.name, c.object_uid, c.state, c.run_type, c.run_after, c.backfill_id)
    return list(
        connection.execute(query.where(c.workflow_id == workflow_id, c.end_date.is_(None)).order_by(c.logical_date))
    )


def obeys_pause(row: Record) -> bool:
    """A pause holds back the runs that the schedule made, and not those that someone asked for."""
    return row.run_type != RunType.MANUAL and row.backfill_id is None


def end(connection: sa.Connection, row: Record, ending: Ending, now: datetime) -> Record:
    hints.send(connection, row.workflow_id, Topic.WORKFLOW, Topic.WORKFLOW_STATUS)
    times = {"start_date": row.start_date or now, "end_date": now}
    return update(connection, row.id, state=ending.state, reason=ending.reason, message=ending.message, **times)


def update(connection: sa.Connection, run_pk: int, **values: Any) -> Record:
    hints.send(connection, run_pk, Topic.RUN_STATUS)
    return connection.execute(dag_run.update().where(dag_run.c.id == run_pk).values(values).returning(dag_run)).one()
