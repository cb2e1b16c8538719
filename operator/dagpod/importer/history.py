"""One DAG's runs with their task instances, in batches that each fit in a request."""

import io
import json
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import batched
from typing import Any, NoReturn

import sqlalchemy as sa

from dagpod.importer.source import Source
from dagpod.model.errors import Refused
from dagpod.model.imported import RUNS_PER_REQUEST, PastInstance, PastRun
from dagpod.model.states import RunType
from dagpod.store.columns import Record
from dagpod.store.conf import check_size
from dagpod.wire import limits

_RUN = "id run_id run_type state data_interval_start data_interval_end queued_at start_date end_date run_after conf"
_INSTANCE = "run_id task_id map_index state try_number max_tries start_date end_date operator pool rendered_map_index"
_OLD_KEY = ("dag_id", "task_id", "run_id", "map_index")
# The scheduler waits for a batch's transaction, so only a single run may take up most of a request.
_BATCH_BYTES = 256 * limits.KIB
_RUN_BYTES = limits.REQUEST_BYTES - limits.KIB


def pauses(source: Source) -> dict[str, bool]:
    """Of every DAG that Airflow knows."""
    with source.snapshot() as connection:
        rows = connection.execute(source.select("dag", "dag_id is_paused"))
        return dict(sorted((row.dag_id, bool(row.is_paused)) for row in rows))


def batches(
    source: Source, dag_id: str, since: datetime | None, warn: Callable[[str], None]
) -> Iterator[list[PastRun]]:
    """At least one. The latest scheduled run comes first, so that an import cut short leaves no interval to rerun."""
    batch: list[PastRun] = []
    size = 0
    for run in _runs(source, dag_id, since, warn):
        weight = len(json.dumps(run.model_dump(mode="json")))
        if weight > _RUN_BYTES:
            warn(f"the run {run.run_id} is too large to send, so its task instances are left out")
            run.instances = []
        if batch and (size + weight > _BATCH_BYTES or len(batch) == RUNS_PER_REQUEST):
            yield batch
            batch, size = [], 0
        batch.append(run)
        size += weight
    yield batch


def _runs(source: Source, dag_id: str, since: datetime | None, warn: Callable[[str], None]) -> Iterator[PastRun]:
    c = source.tables["dag_run"].c
    listing = source.select("dag_run", "id run_type run_after logical_date").where(c.dag_id == dag_id)
    with source.snapshot() as connection:
        listed = sorted(connection.execute(listing), key=lambda row: row.logical_date or row.run_after, reverse=True)
    last = [row.id for row in listed if row.run_type == RunType.SCHEDULED][:1]
    others = [row.id for row in listed if not since or (row.logical_date or row.run_after) >= since]
    query = source.select("dag_run", f"{_RUN} logical_date triggering_user_name")
    for page in batched(dict.fromkeys(last + others), 50, strict=False):
        with source.snapshot() as connection:  # None stays open while the operator is being waited for.
            rows = {row.id: row for row in connection.execute(query.where(c.id.in_(page)))}
            instances = _instances(source, connection, dag_id, [row.run_id for row in rows.values()])
            notes = _run_notes(source, connection, page)
        for row in (rows[key] for key in page if key in rows):
            yield _run(row, instances[row.run_id], notes.get(row.id), warn)


def _run(row: Record, instances: list[PastInstance], note: str | None, warn: Callable[[str], None]) -> PastRun:
    if len(instances) > limits.INSTANCES_PER_RUN:
        warn(f"the run {row.run_id} has more than {limits.INSTANCES_PER_RUN:,} task instances, so they are left out")
        instances = []
    if (conf := _conf(row.conf)) is None:
        warn(f"the conf of the run {row.run_id} is too large or is not plain JSON, so it is left out")
    same = {name: value for name, value in row._asdict().items() if name in PastRun.model_fields}
    differing = {
        "run_type": row.run_type if row.run_type in RunType else RunType.MANUAL,
        "run_after": row.run_after or (row.run_type == RunType.SCHEDULED and row.data_interval_end) or row.logical_date,
        "triggered_by": row.triggering_user_name,
        "conf": conf or {},
    }
    return PastRun(**same | differing, note=note, instances=instances)


def _instances(
    source: Source, connection: sa.Connection, dag_id: str, run_ids: list[str]
) -> defaultdict[str, list[PastInstance]]:
    table, notes = source.tables["task_instance"], source.tables.get("task_instance_note")
    query = source.select("task_instance", _INSTANCE).where(table.c.dag_id == dag_id, table.c.run_id.in_(run_ids))
    if "working_set" in table.c:  # Airflow 3.4 keeps earlier tries here too. Of a loop's passes, the last counts.
        query = query.where(table.c.working_set.is_not(None)).order_by(table.c.id)
    if notes is not None:
        keys = [("ti_id", "id")] if "ti_id" in notes.c else [(name, name) for name in _OLD_KEY]
        query = query.outerjoin_from(table, notes, sa.and_(*(notes.c[own] == table.c[other] for own, other in keys)))
    found = defaultdict(list)
    for run_id, task_id, index, state, tries, most, *rest in connection.execute(
        query.add_columns(sa.null() if notes is None else notes.c.content)
    ):
        found[run_id].append(PastInstance(task_id, index, state, tries or 0, most or 0, *rest))
    return found


def _run_notes(source: Source, connection: sa.Connection, keys: Sequence[int]) -> dict[int, str]:
    if (notes := source.tables.get("dag_run_note")) is None:
        return {}
    return {
        row.dag_run_id: row.content for row in connection.execute(notes.select().where(notes.c.dag_run_id.in_(keys)))
    }


class _PlainData(pickle.Unpickler):
    """Airflow 2 pickles a conf. With no class or function to call, a pickle runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"{module}.{name}")


def _conf(stored: Any) -> dict[str, Any] | None:
    try:
        value = _PlainData(io.BytesIO(stored)).load() if isinstance(stored, bytes) else stored
        conf = json.loads(json.dumps(value or {}, allow_nan=False, ensure_ascii=False).encode())
        check_size(conf)
    except pickle.UnpicklingError, EOFError, ValueError, TypeError, RecursionError, Refused:
        return None
    return conf if isinstance(conf, dict) else None
