"""The lists that people page through. Each is for one namespace, and names the fields that it can be searched by."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.store.columns import Record
from dagpod.store.search import Fields, Found, Search
from dagpod.store.tables import (
    asset_delivery,
    asset_event,
    audit_event,
    backfill,
    backfill_item,
    dag_run,
    import_error,
    launch,
    task_instance,
    workflow,
    workflow_version,
    xcom,
)

_run, _task, _item = dag_run.c, task_instance.c, backfill_item.c


def _named(table: sa.Table, names: str) -> dict[str, sa.ColumnElement[Any]]:
    return {name: table.c[name] for name in names.split()}


_OF_RUN = _named(dag_run, "dag_id run_id logical_date run_after data_interval_start data_interval_end")
RUNS: Fields = _OF_RUN | _named(dag_run, "id state run_type start_date end_date queued_at backfill_id")
RUNS = {**RUNS, "triggering_user_name": _run.triggered_by}
INSTANCES: Fields = _OF_RUN | _named(task_instance, "task_id map_index state try_number pool operator")
INSTANCES = {**INSTANCES, **_named(task_instance, "start_date end_date duration")}
XCOMS: Fields = _OF_RUN | _named(xcom, "task_id map_index key timestamp")
EVENTS: Fields = _named(asset_event, "id name timestamp source_dag_id source_run_id source_task_id source_map_index")
IMPORT_ERRORS: Fields = _named(import_error, "id filename timestamp") | {"bundle_name": import_error.c.source}
AUDIT: Fields = _named(audit_event, "id owner event dag_id run_id task_id") | {"when": audit_event.c.timestamp}
BACKFILLS: Fields = _named(backfill, "id name") | {"dag_id": workflow.c.dag_id}

_INSTANCES = sa.select(task_instance, _run.logical_date, _run.run_after, _run.version).join_from(task_instance, dag_run)
_DAGS = sa.select(
    workflow,
    workflow_version.c.summary,
    workflow_version.c.created_at,
    sa.select(_run.state)
    .where(_run.workflow_id == workflow.c.id)
    .order_by(_run.logical_date.desc())
    .limit(1)
    .scalar_subquery()
    .label("last_run_state"),
).join_from(workflow, workflow_version)


def dags(connection: sa.Connection, namespace: str, workflow_id: int | None = None) -> list[Record]:
    """All, deleted ones too, or just one: each with its summary and the state of its latest run."""
    which = workflow.c.id == workflow_id if workflow_id else workflow.c.namespace == namespace
    return list(connection.execute(_DAGS.where(which).order_by(workflow.c.dag_id)))


def dag_ids(connection: sa.Connection, namespace: str) -> list[str]:
    return list(connection.scalars(sa.select(workflow.c.dag_id).filter_by(namespace=namespace, deleted=False)))


def recent_run_ids(connection: sa.Connection, workflow_id: int) -> list[str]:
    query = sa.select(_run.run_id).where(_run.workflow_id == workflow_id).order_by(_run.logical_date.desc())
    return list(connection.scalars(query.limit(200)))


def summaries(connection: sa.Connection, versions: Collection[str]) -> dict[str, Any]:
    c = workflow_version.c
    return dict(connection.execute(sa.select(c.digest, c.summary).where(c.digest.in_(versions))).all())


def scope(namespace: str, dag: Record | None, run: Record | None = None) -> sa.ColumnElement[bool]:
    """The runs of a namespace, of one DAG, or just one."""
    return _run.id == run.id if run else _run.workflow_id == dag.id if dag else _run.namespace == namespace


def runs(connection: sa.Connection, within: sa.ColumnElement[bool], search: Search) -> Found[Record]:
    return search.rows(connection, dag_run.select().where(within), RUNS, _run.id)


def runs_between(
    connection: sa.Connection, workflow_id: int, first: datetime | None, last: datetime | None, states: Collection[str]
) -> list[int]:
    """Oldest first. With `states`, only those that have an instance in one of them."""
    query = sa.select(_run.id).where(_run.workflow_id == workflow_id).order_by(_run.logical_date)
    query = query.where(_run.logical_date >= first) if first else query
    query = query.where(_run.logical_date <= last) if last else query
    some = sa.exists().where(_task.dag_run_id == _run.id, _task.state.in_(states))
    return list(connection.scalars(query.where(some) if states else query))


def instances(connection: sa.Connection, within: sa.ColumnElement[bool], search: Search) -> Found[Record]:
    return search.rows(connection, _INSTANCES.where(within), INSTANCES, *task_instance.primary_key)


def instances_of(connection: sa.Connection, run_pks: Collection[int], task_ids: Collection[str]) -> list[Record]:
    return list(connection.execute(_INSTANCES.where(_task.dag_run_id.in_(run_pks), _task.task_id.in_(task_ids))))


def launches_of(connection: sa.Connection, rows: Collection[Record]) -> dict[tuple[int, str, int], list[Record]]:
    """For each of these instances, the processes of its tries and its callbacks, oldest first."""
    found: dict[tuple[int, str, int], list[Record]] = {key_of(row): [] for row in rows}
    names = ("dag_run_id", "task_id", "map_index")
    near = [launch.c[name].in_({getattr(row, name) for row in rows}) for name in names]
    for row in connection.execute(launch.select().where(*near, ~launch.c.ahead).order_by(launch.c.id)):
        found.get(key_of(row), []).append(row)
    return found


def key_of(row: Record) -> tuple[int, str, int]:
    return row.dag_run_id, row.task_id, row.map_index


def xcoms(connection: sa.Connection, within: sa.ColumnElement[bool], search: Search) -> Found[Record]:
    """Without their values."""
    query = sa.select(*XCOMS.values(), _run.version).join_from(xcom, dag_run).where(within)
    return search.rows(connection, query, XCOMS, *xcom.primary_key)


def events(connection: sa.Connection, namespace: str, search: Search) -> Found[Record]:
    return search.rows(connection, asset_event.select().filter_by(namespace=namespace), EVENTS, asset_event.c.id)


def updated_assets(connection: sa.Connection, namespace: str) -> list[Record]:
    """The name and URI of each asset that has had an event, and the times of its first and last."""
    c = asset_event.c
    query = sa.select(c.name, sa.func.max(c.uri), sa.func.min(c.timestamp), sa.func.max(c.timestamp))
    return list(connection.execute(query.where(c.namespace == namespace).group_by(c.name)))


def runs_after(connection: sa.Connection, event_ids: Collection[int]) -> list[Record]:
    """The runs that these events started, each with its `asset_event_id`."""
    event_id = asset_delivery.c.asset_event_id
    query = sa.select(dag_run, event_id).join_from(asset_delivery, dag_run).where(event_id.in_(event_ids))
    return list(connection.execute(query))


def import_errors(connection: sa.Connection, namespace: str, search: Search) -> Found[Record]:
    query = import_error.select().filter_by(namespace=namespace)
    return search.rows(connection, query, IMPORT_ERRORS, import_error.c.id)


def broken_files(connection: sa.Connection, namespace: str) -> set[str]:
    return set(connection.scalars(sa.select(import_error.c.filename).filter_by(namespace=namespace)))


def audit(connection: sa.Connection, namespace: str, search: Search) -> Found[Record]:
    return search.rows(connection, audit_event.select().filter_by(namespace=namespace), AUDIT, audit_event.c.id)


def backfills(connection: sa.Connection, namespace: str, search: Search) -> Found[Record]:
    def edge(function: Any, label: str) -> sa.Label[datetime]:
        return sa.select(function(_item.logical_date)).where(_item.backfill_id == backfill.c.id).label(label)

    query = sa.select(backfill, workflow.c.dag_id, edge(sa.func.min, "first"), edge(sa.func.max, "last"))
    query = query.join_from(backfill, workflow).where(workflow.c.namespace == namespace)
    return search.rows(connection, query, BACKFILLS, backfill.c.id)


def slot_holders(connection: sa.Connection) -> list[Record]:
    """Each try that has a process, in any namespace, with its run."""
    query = sa.select(*(column for column in dag_run.c if column.name != "conf"), launch.c.task_id)
    tries = (~launch.c.settled, ~launch.c.ahead, launch.c.purpose == "task")
    return list(connection.execute(query.join_from(launch, dag_run).where(*tries)))
