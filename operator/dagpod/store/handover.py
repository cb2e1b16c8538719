"""Taking over a schedule from Airflow: it goes on after the last interval that Airflow took on.

An import never starts a schedule, and never stops one that has moved here already.
"""

from datetime import datetime

import sqlalchemy as sa

from dagpod.engine import holds
from dagpod.engine.timetable import Interval, Tick
from dagpod.model.base import Json
from dagpod.model.imported import PastRun, PastRuns
from dagpod.model.reasons import Reason
from dagpod.model.schedule import Schedule
from dagpod.model.states import RunType
from dagpod.store import imported, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.tables import dag_run


def follow(connection: sa.Connection, row: Record, past: PastRuns, now: datetime) -> Record:
    """`row` is the Workflow, locked."""
    if past.paused and not row.is_paused and not _has_moved(connection, row):
        row = workflows.update(connection, row.id, is_paused=True)
    # As in Airflow, other runs take up their logical dates, but the schedule does not go on from them.
    ticks = [(tick, run) for run in past.runs if run.run_type is RunType.SCHEDULED and (tick := _tick(run))]
    if not ticks:
        return row
    tick, run = max(ticks, key=lambda pair: pair[0].logical_date)
    if row.last_logical_date and tick.logical_date <= row.last_logical_date:
        return row
    row = workflows.move_cursor(connection, row, tick)
    if row.hold_reason not in (None, Reason.BACKLOG_HELD):
        return workflows.update(connection, row.id)
    hold = _other_meaning(versions.load(connection, row.version).spec.schedule, run)
    if row.hold_reason and not hold:
        count = holds.backlog(workflows.timetable(connection, row), tick.interval, now)
        hold = holds.for_backlog(row.dag_id, count) if count > 1 else None
    values: Json = {"hold_reason": hold and hold.reason, "hold_message": hold and hold.message}
    # With its backlog gone, nothing else would keep a schedule that was held from starting.
    return workflows.update(connection, row.id, is_paused=row.is_paused or bool(row.hold_reason), **values)


def _has_moved(connection: sa.Connection, row: Record) -> bool:
    c = dag_run.c
    own = sa.exists().where(c.workflow_id == row.id, c.run_type != RunType.MANUAL, c.reason.not_in(imported.REASONS))
    return bool(row.unpaused_at or (not row.hold_reason and connection.scalar(sa.select(own))))


def _tick(run: PastRun) -> Tick | None:
    if not (date := run.logical_date):
        return None
    return Tick(date, Interval(run.data_interval_start or date, run.data_interval_end or date), date, run.run_id)


def _other_meaning(schedule: Schedule, run: PastRun) -> holds.Hold | None:
    """The sign of a file compiled for the wrong version of Airflow, which would skip or repeat a `ds`."""
    if not ((schedule.cron or schedule.every) and run.data_interval_start and run.data_interval_end):
        return None
    there = run.data_interval_start < run.data_interval_end
    if there == (schedule.intervals == "Elapsed" or bool(schedule.lookback)):
        return None
    interval, instant = "the interval that has just ended", "the moment at which they start"
    return holds.Hold(
        Reason.INTERVALS_CHANGED,
        f"Airflow's runs are for {interval if there else instant}, but this Workflow's are for "
        f"{instant if there else interval}. Set airflow_version = {2 if there else 3} in dagpod.toml, then unpause",
    )
