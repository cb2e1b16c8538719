"""XComs. A value is JSON text that the operator stores and returns without parsing."""

from datetime import datetime

import sqlalchemy as sa

from dagpod.model.errors import Refused
from dagpod.store.columns import Record
from dagpod.store.database import upsert
from dagpod.store.tables import dag_run, xcom
from dagpod.wire import limits
from dagpod.wire.messages import XComQuery

_KEY_LENGTH = 512


def put(connection: sa.Connection, launch: Record, key: str, value: bytes, now: datetime) -> None:
    if len(value) > limits.XCOM_BYTES:
        raise Refused(f"the XCom is {len(value):,} bytes, over the limit of {limits.XCOM_BYTES // limits.MIB} MiB")
    if not 0 < len(key) <= _KEY_LENGTH:
        raise Refused(f"an XCom's key has 1 to {_KEY_LENGTH} characters")
    owner = {"dag_run_id": launch.dag_run_id, "task_id": launch.task_id, "map_index": launch.map_index}
    upsert(connection, xcom, **owner, key=key, value=value, timestamp=now)


def find(connection: sa.Connection, run: Record, query: XComQuery) -> list[Record]:
    """The XComs of a run, or of that run and the earlier ones, latest run first."""
    c = xcom.c
    value = sa.literal(b"null").label("value") if query.get("without_values") else c.value
    statement = sa.select(c.task_id, c.map_index, c.key, c.timestamp, value)
    if query.get("include_prior_dates"):
        earlier = (dag_run.c.workflow_id == run.workflow_id) & (dag_run.c.logical_date <= run.logical_date)
        statement = statement.join(dag_run).where(earlier).order_by(dag_run.c.logical_date.desc())
    else:
        statement = statement.where(c.dag_run_id == run.id)
    if query.get("newest_first"):
        statement = statement.order_by(c.timestamp.desc())
    statement = statement.order_by(c.task_id, c.map_index, c.key)
    if "task_ids" in query:
        statement = statement.where(c.task_id.in_(query["task_ids"]))
    if "map_indexes" in query:
        statement = statement.where(c.map_index.in_(query["map_indexes"]))
    if "key" in query:
        statement = statement.where(c.key == query["key"])
    return list(connection.execute(statement.offset(query.get("offset")).limit(query.get("limit"))))
