"""Runs."""

from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from dagpod.model.base import Json
from dagpod.model.errors import Conflict, NotFound, Refused
from dagpod.model.states import RunState
from dagpod.server.operations import dags
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import actions, hints, lists, runs, workflows
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Found, Search
from dagpod.store.tables import dag_run

ANY = "~"  # In place of an id in a list's path.


class Listed(NamedTuple):
    row: Record
    summary: Json  # Of its version.


def find(visit: Visit, dag_id: str, run_id: str, *, deleted_too: bool = True) -> Record:
    """For other operations, which have checked the visitor's right."""
    dag = dags.find(visit, dag_id, deleted_too=deleted_too)
    try:
        return runs.find(visit.connection, dag, run_id)
    except NotFound as error:
        raise not_found(error, run_id, lists.recent_run_ids(visit.connection, dag.id)) from None


def narrow(visit: Visit, dag_id: str, run_id: str, wanted: Search) -> tuple[sa.ColumnElement[bool], Search]:
    """The runs that a list is about. Either id may be ANY."""
    visit.require("list", "dagruns")
    if dag_id == ANY:
        return lists.scope(visit.namespace, None), wanted if run_id == ANY else wanted.within(
            Filter("run_id", [run_id])
        )
    run = None if run_id == ANY else find(visit, dag_id, run_id)
    return lists.scope(visit.namespace, None if run else dags.find(visit, dag_id), run), wanted


def search(visit: Visit, dag_id: str, wanted: Search) -> Found[Listed]:
    within, wanted = narrow(visit, dag_id, ANY, wanted)
    rows, total = lists.runs(visit.connection, within, wanted)
    return Found(_listed(visit, *rows), total)


def get(visit: Visit, dag_id: str, run_id: str) -> Listed:
    visit.require("get", "dagruns")
    return _listed(visit, find(visit, dag_id, run_id))[0]


def at(visit: Visit, dag_id: str, logical_date: datetime) -> Listed:
    visit.require("get", "dagruns")
    if row := runs.existing(visit.connection, dags.find(visit, dag_id), None, logical_date):
        return _listed(visit, row)[0]
    raise NotFound(f"{dag_id} has no run with the logical date {logical_date.isoformat()}")


def trigger(
    visit: Visit,
    dag_id: str,
    *,
    run_id: str | None = None,
    logical_date: datetime | None = None,
    conf: Json | None = None,
    data_interval_start: datetime | None = None,
    data_interval_end: datetime | None = None,
    run_after: datetime | None = None,
    note: str | None = None,
) -> Listed:
    visit.require("create", "dagruns")
    dag = dags.find(visit, dag_id, deleted_too=False)
    columns: dict[str, Any] = {"triggered_by": visit.user.name, "note": note}
    if data_interval_start or data_interval_end:
        if not (data_interval_start and data_interval_end and data_interval_start <= data_interval_end):
            raise Refused("data_interval_start and data_interval_end come together, and in that order")
        columns |= {"data_interval_start": data_interval_start, "data_interval_end": data_interval_end}
    if run_after:
        columns["run_after"] = run_after
    row = runs.trigger(visit.connection, dag, visit.now, run_id=run_id, logical_date=logical_date, conf=conf, **columns)
    visit.record("trigger", row.dag_id, row.run_id)
    return _listed(visit, row)[0]


def change(visit: Visit, dag_id: str, run_id: str, state: RunState | None = None, note: str | None = None) -> Listed:
    visit.require("patch", "dagruns")
    row = find(visit, dag_id, run_id, deleted_too=state is not RunState.QUEUED)
    if state is RunState.QUEUED:
        actions.requeue(visit.connection, row.id, visit.now)
    elif state:
        actions.mark_run(visit.connection, row.id, state, visit.now)
    if state:
        visit.record("mark_run", row.dag_id, row.run_id, state=state)
    if note is not None:
        runs.update(visit.connection, row.id, note=note or None)
        visit.record("note", row.dag_id, row.run_id)
    return _listed(visit, runs.get(visit.connection, row.id))[0]


def cancel(visit: Visit, dag_id: str, run_id: str) -> Listed:
    visit.require("patch", "dagruns")
    row = find(visit, dag_id, run_id)
    if not actions.cancel(visit.connection, row.id, visit.now, f"{visit.user.name} cancelled the run"):
        raise Conflict(f"the run {row.run_id} has already ended")
    visit.record("cancel", row.dag_id, row.run_id)
    return _listed(visit, runs.get(visit.connection, row.id))[0]


def delete(visit: Visit, dag_id: str, run_id: str) -> None:
    """With its object, its instances, its XComs and its logs."""
    visit.require("delete", "dagruns")
    found = find(visit, dag_id, run_id)
    workflows.lock(visit.connection, found.workflow_id)
    if (row := runs.lock(visit.connection, found.id)) is None:
        return
    if row.active and not row.end_date:
        raise Conflict(f"the run {row.run_id} is running: cancel it first")
    if any(holder.id == row.id for holder in lists.slot_holders(visit.connection)):
        raise Conflict(f"tasks of the run {row.run_id} are still stopping")
    if row.object_uid:
        visit.installation.objects.delete_run(row.namespace, row.name, row.object_uid)
    visit.connection.execute(dag_run.delete().filter_by(id=row.id))
    hints.send(visit.connection, row.id, hints.Topic.RUN)
    hints.send(visit.connection, row.workflow_id, hints.Topic.WORKFLOW, hints.Topic.WORKFLOW_STATUS)
    visit.record("delete_run", row.dag_id, row.run_id)


def _listed(visit: Visit, *rows: Record) -> list[Listed]:
    summaries = lists.summaries(visit.connection, {row.version for row in rows})
    return [Listed(row, summaries[row.version]) for row in rows]
