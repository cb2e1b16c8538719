"""Runs that Airflow made. Each becomes an ended row with no DagRun object, which runs here only if it is cleared.

A row stays Airflow's, and a later import brings it up to date, until someone clears or marks it here.
A run that Airflow has not ended is recorded as failed: its interval is then neither run again nor passed over unseen.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from dagpod.model.base import Json
from dagpod.model.imported import PastInstance, PastRun
from dagpod.model.reasons import Reason
from dagpod.model.states import FINISHED, RunState
from dagpod.store import hints, runs
from dagpod.store.columns import Record
from dagpod.store.conf import check_size
from dagpod.store.hints import Topic
from dagpod.store.tables import dag_run, task_instance

type Outcome = Literal["added", "updated", "unchanged", "kept"]  # The last: dagpod has a run of its own in that place.
type _Instances = dict[tuple[str, int], Json]

REASONS = (Reason.IMPORTED, Reason.IMPORTED_UNDATED, Reason.UNFINISHED_IN_AIRFLOW)
_UNFINISHED = "Airflow had not ended it when it was imported. Import again once it has, or clear it to run it here"


def add(connection: sa.Connection, workflow: Record, past: list[PastRun]) -> Counter[Outcome]:
    """`workflow` is locked."""
    c, ids = dag_run.c, [run.run_id for run in past]
    query = dag_run.select().where(c.workflow_id == workflow.id, c.run_id.in_(ids)).with_for_update(key_share=True)
    known = {row.run_id: row for row in connection.execute(query)}
    stored = _stored_instances(connection, [row.id for row in known.values() if row.reason in REASONS])
    outcomes: Counter[Outcome] = Counter()
    new: list[Json] = []
    for run in {run.run_id: run for run in past}.values():
        check_size(run.conf)
        instances = {(each.task_id, each.map_index): _instance(each) for each in run.instances}
        row: Record | None
        if row := known.get(run.run_id):
            outcome = _update(connection, row, run, instances, stored[row.id])
        else:
            row = _insert(connection, workflow, run)
            outcome = "added" if row else "kept"
        if row and outcome in ("added", "updated"):
            owner = {"dag_run_id": row.id, "dag_id": row.dag_id, "run_id": row.run_id}
            new += (owner | instance for instance in instances.values())
        outcomes[outcome] += 1
    if new:
        connection.execute(task_instance.insert(), new)
    for waiting in runs.unfinished(connection, workflow.id) if outcomes["updated"] or outcomes["added"] else ():
        hints.send(connection, waiting.id, Topic.RUN)  # It may depend on this past.
    return outcomes


def _insert(connection: sa.Connection, workflow: Record, run: PastRun) -> Record | None:
    logical_date = run.logical_date or _free_date(connection, workflow, run.run_after)
    values = runs.identity(workflow, run.run_id, logical_date) | _columns(run, logical_date) | {"object_state": "gone"}
    return runs.insert_once(connection, values)


def _update(connection: sa.Connection, row: Record, run: PastRun, instances: _Instances, old: _Instances) -> Outcome:
    if row.reason not in REASONS:
        return "kept"
    values = _columns(run, row.logical_date)
    values["note"] = row.note or run.note  # It may have been written here.
    for key in instances.keys() & old.keys():
        instances[key]["note"] = old[key]["note"] or instances[key]["note"]
    if instances == old and all(getattr(row, name) == value for name, value in values.items()):
        return "unchanged"
    connection.execute(task_instance.delete().filter_by(dag_run_id=row.id))
    runs.update(connection, row.id, **values)
    return "updated"


def _free_date(connection: sa.Connection, workflow: Record, time: datetime) -> datetime:
    """For a run with no logical date. Never a whole second, where it could take the place of a scheduled run."""
    while not time.microsecond or runs.existing(connection, workflow, None, time):
        time += datetime.resolution
    return time


def _columns(run: PastRun, logical_date: datetime) -> Json:
    queued_at = run.queued_at or run.start_date or run.run_after
    start = run.start_date or queued_at
    reason = Reason.IMPORTED if run.has_ended else Reason.UNFINISHED_IN_AIRFLOW
    return {
        "run_type": run.run_type,
        "state": run.state if run.has_ended else RunState.FAILED,
        "reason": reason if run.logical_date else Reason.IMPORTED_UNDATED,
        "message": "It ran in Airflow" if run.has_ended else _UNFINISHED,
        "data_interval_start": run.data_interval_start or logical_date,
        "data_interval_end": run.data_interval_end or logical_date,
        "run_after": run.run_after,
        "queued_at": queued_at,
        "start_date": start,
        "end_date": (run.has_ended and run.end_date) or start,
        "conf": run.conf,
        "triggered_by": run.triggered_by,
        "note": run.note,
    }


def _instance(instance: PastInstance) -> Json:
    """One that has not ended has no state, since nothing here is at work on it."""
    return instance._asdict() | ({} if instance.state in FINISHED else {"state": None, "end_date": None})


def _stored_instances(connection: sa.Connection, run_pks: Iterable[int]) -> defaultdict[int, _Instances]:
    c, fields = task_instance.c, PastInstance._fields
    found: defaultdict[int, _Instances] = defaultdict(dict)
    query = sa.select(c.dag_run_id, *(c[name] for name in fields)).where(c.dag_run_id.in_(run_pks))
    for row in connection.execute(query):
        found[row.dag_run_id][row.task_id, row.map_index] = dict(zip(fields, row[1:], strict=True))
    return found
