"""Deleting what is past its time. Each function deletes one bounded batch, and says whether it found anything."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.store.tables import (
    asset_delivery,
    asset_event,
    audit_event,
    code_chunk,
    dag_run,
    launch,
    log_chunk,
    workflow,
    workflow_version,
    xcom,
)

_BATCH = 500
_RUNS = 10  # Each may take 10,000 task instances with it.
_LOG_BYTES = 256 * 2**20
_NOTE = b"[This log has been deleted: it was past the age or the size budget for logs.]\n"
_HAS_LOG = (launch.c.log_size > 0) & ~launch.c.log_deleted


def delete_runs(connection: sa.Connection, before: datetime) -> bool:
    """Spares a run whose DagRun object still exists, which would run again, and a live DAG's latest."""
    c, later = dag_run.c, dag_run.alias()
    superseded = sa.exists().where(later.c.workflow_id == c.workflow_id, later.c.logical_date > c.logical_date)
    orphaned = sa.exists().where(workflow.c.id == c.workflow_id, workflow.c.deleted)
    old = (c.end_date < before) & ~c.active & (c.object_state == "gone") & (superseded | orphaned)
    return _delete(connection, dag_run, old, _RUNS)


def delete_xcoms(connection: sa.Connection, before: datetime) -> bool:
    """Those of a run that has since been cleared, or is still going, stay."""
    ended = sa.exists().where(dag_run.c.id == xcom.c.dag_run_id, dag_run.c.end_date < before)
    return _delete(connection, xcom, (xcom.c.timestamp < before) & ended, 100)


def delete_asset_events(connection: sa.Connection, before: datetime) -> bool:
    in_use = sa.exists().where(asset_delivery.c.asset_event_id == asset_event.c.id)
    return _delete(connection, asset_event, (asset_event.c.timestamp < before) & ~in_use)


def delete_audit_events(connection: sa.Connection, before: datetime) -> bool:
    return _delete(connection, audit_event, audit_event.c.timestamp < before)


def delete_versions(connection: sa.Connection, before: datetime) -> bool:
    c = workflow_version.c
    in_use = sa.exists().where(workflow.c.version == c.digest) | sa.exists().where(dag_run.c.version == c.digest)
    return _delete(connection, workflow_version, (c.created_at < before) & ~in_use)


def delete_code(connection: sa.Connection, before: datetime) -> bool:
    c, version = code_chunk.c, workflow_version.c
    roots = sa.union(*(sa.select(version.namespace, root.label("digest")) for root in (version.bundle, version.graph)))
    used = sa.select(roots.subquery()).cte("used", recursive=True)
    parts = sa.select(c.namespace, sa.func.json_array_elements_text(c.parts))
    used = used.union(parts.where(c.namespace == used.c.namespace, c.digest == used.c.digest))
    in_use = sa.exists().where(used.c.namespace == c.namespace, used.c.digest == c.digest)
    return _delete(connection, code_chunk, (c.created_at < before) & ~in_use, 100)


def log_bytes(connection: sa.Connection) -> int:
    return int(connection.scalar(sa.select(sa.func.sum(launch.c.log_size)).where(_HAS_LOG)) or 0)


def delete_logs(connection: sa.Connection, before: datetime, most_bytes: int = _LOG_BYTES) -> int:
    """The oldest first, each replaced by a line that says so. Returns the bytes freed."""
    query = sa.select(launch.c.id, launch.c.log_size).where(_HAS_LOG, launch.c.ended_at < before)
    chosen, freed = [], 0
    for row in connection.execute(query.order_by(launch.c.ended_at).limit(_BATCH)).all():
        if freed < min(most_bytes, _LOG_BYTES):
            chosen.append(row.id)
            freed += row.log_size
    if chosen:
        connection.execute(launch.update().where(launch.c.id.in_(chosen)).values(log_deleted=True, log_size=len(_NOTE)))
        connection.execute(log_chunk.delete().where(log_chunk.c.launch_id.in_(chosen)))
        connection.execute(log_chunk.insert(), [{"launch_id": key, "start": 0, "data": _NOTE} for key in chosen])
    return freed


def _delete(connection: sa.Connection, table: sa.Table, which: sa.ColumnElement[Any], count: int = _BATCH) -> bool:
    keys = sa.select(*table.primary_key).where(which).limit(count).with_for_update(of=table, skip_locked=True)
    found = [tuple(row) for row in connection.execute(keys)]
    if found:
        connection.execute(table.delete().where(sa.tuple_(*table.primary_key).in_(found)))
    return bool(found)
