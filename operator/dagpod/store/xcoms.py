"""XComs. A value is JSON text that the operator stores and returns without parsing, and never holds whole."""

import io
import itertools
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import IO, Any, NamedTuple

import sqlalchemy as sa

from dagpod.model.errors import Refused
from dagpod.store.columns import Record
from dagpod.store.database import upsert
from dagpod.store.tables import dag_run, xcom, xcom_slice
from dagpod.wire import limits
from dagpod.wire.messages import XComQuery

_KEY_LENGTH = 512
_SLICE_BYTES = 128 * limits.KIB
_SLICES_AT_ONCE = 32


class XCom(NamedTuple):
    task_id: str
    map_index: int
    key: str
    slices: Iterator[bytes]  # To be read before the next XCom is asked for.


def put(connection: sa.Connection, launch: Record, key: str, value: IO[bytes], now: datetime) -> None:
    size = value.seek(0, io.SEEK_END)
    value.seek(0)
    if not 0 < size <= limits.XCOM_BYTES:
        raise Refused(f"the XCom is {size:,} bytes, and must be 1 byte to {limits.XCOM_BYTES // limits.MIB} MiB")
    if not 0 < len(key) <= _KEY_LENGTH:
        raise Refused(f"an XCom's key has 1 to {_KEY_LENGTH} characters")
    owner = {"dag_run_id": launch.dag_run_id, "task_id": launch.task_id, "map_index": launch.map_index, "key": key}
    sliced = size > _SLICE_BYTES
    upsert(connection, xcom, **owner, value=b"" if sliced else value.read(), timestamp=now)
    if sliced:
        connection.execute(xcom_slice.delete().filter_by(**owner))
        for number, data in enumerate(iter(partial(value.read, _SLICE_BYTES), b"")):
            connection.execute(xcom_slice.insert(), owner | {"number": number, "data": data})


def find(connection: sa.Connection, run: Record, query: XComQuery) -> Iterator[XCom]:
    """The XComs of a run, or of that run and the earlier ones, latest run first."""
    found = _matching(run, query).subquery()
    c = found.c
    statement = sa.select(c.place, c.task_id, c.map_index, c.key).order_by(c.place)
    if query.get("without_values"):
        statement = statement.add_columns(sa.literal(b"null").label("data"))
    else:
        own = [xcom_slice.c[column.name] == c[column.name] for column in xcom.primary_key]
        statement = statement.outerjoin(xcom_slice, sa.and_(sa.func.length(c.value) == 0, *own))
        statement = statement.add_columns(sa.func.coalesce(xcom_slice.c.data, c.value).label("data"))
        statement = statement.order_by(xcom_slice.c.number)
    with connection.execute(statement, execution_options={"yield_per": _SLICES_AT_ONCE}) as rows:
        for (_, task_id, map_index, key), group in itertools.groupby(rows, lambda row: row[:4]):
            yield XCom(task_id, map_index, key, (row.data for row in group))


def _matching(run: Record, query: XComQuery) -> sa.Select[*tuple[Any, ...]]:
    c = xcom.c
    statement, order = xcom.select(), []
    if query.get("include_prior_dates"):
        earlier = (dag_run.c.workflow_id == run.workflow_id) & (dag_run.c.logical_date <= run.logical_date)
        statement = statement.join(dag_run).where(earlier)
        order.append(dag_run.c.logical_date.desc())
    else:
        statement = statement.where(c.dag_run_id == run.id)
    if query.get("newest_first"):
        order.append(c.timestamp.desc())
    if "task_ids" in query:
        statement = statement.where(c.task_id.in_(query["task_ids"]))
    if "map_indexes" in query:
        statement = statement.where(c.map_index.in_(query["map_indexes"]))
    if "key" in query:
        statement = statement.where(c.key == query["key"])
    place = sa.func.row_number().over(order_by=[*order, c.task_id, c.map_index, c.key]).label("place")
    return statement.add_columns(place).order_by(place).offset(query.get("offset")).limit(query.get("limit"))
