"""One look at a Workflow: make the runs that are due, and start those that there is room for."""

from collections import Counter
from datetime import datetime

import sqlalchemy as sa

from dagpod.engine import holds
from dagpod.engine.admission import run_blocker
from dagpod.engine.assets import is_met, keys_of
from dagpod.engine.timetable import Interval, Tick
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, RunType
from dagpod.model.workflow import WorkflowSpec
from dagpod.scheduler import metrics
from dagpod.store import assets, backfills, hints, history, runs, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import dag_run

_TICKS_PER_LOOK = 100


def plan(connection: sa.Connection, row: Record, now: datetime, *, schedules: bool) -> datetime | None:
    """`row` is the Workflow, locked. Returns when to look again, if nothing else happens."""
    spec = versions.load(connection, row.version).spec
    limit = spec.max_consecutive_failures
    if limit and not row.hold_reason and history.failures_in_a_row(connection, row, limit):
        hold = holds.for_failures(row.dag_id, limit)
        row = workflows.update(connection, row.id, wake=False, hold_reason=hold.reason, hold_message=hold.message)
    unfinished = runs.unfinished(connection, row.id)
    active = Counter(run.backfill_id for run in unfinished if run.run_after <= now or run.state == RunState.RUNNING)
    on = schedules and workflows.schedule_condition(row)[0] is Reason.ACTIVE
    room = (1 if spec.schedule.continuous else spec.max_active_runs) - active[None] if on else 0
    if room > 0 and spec.schedule.assets and _run_for_assets(connection, row, spec, now):
        room -= 1
    due = _run_ticks(connection, row, room, now)
    limits: dict[int | None, int] = {None: spec.max_active_runs}
    for backfill in backfills.unfinished(connection, row.id):
        backfills.feed(connection, row, backfill, active[backfill.id], now)
        limits[backfill.id] = backfill.max_active_runs
    later = _start_queued(connection, row, limits, now)
    return min(filter(None, (due, later)), default=None)


def _run_ticks(connection: sa.Connection, row: Record, room: int, now: datetime) -> datetime | None:
    timetable = workflows.timetable(connection, row)
    tick = timetable.next(workflows.cursor(row), now)
    for _ in range(_TICKS_PER_LOOK):
        if not (room > 0 and tick and tick.run_after <= now):
            break
        room -= runs.create(connection, row, tick, RunType.SCHEDULED, now) is not None
        if tick.run_after >= max(row.first_seen, row.unpaused_at or row.first_seen):  # A backlog is no lag.
            metrics.SCHEDULE_LAG.labels(row.namespace).observe((now - tick.run_after).total_seconds())
        row = workflows.move_cursor(connection, row, tick)
        tick = timetable.next(tick.interval, now)
    upcoming = {"next_logical_date": tick and tick.logical_date, "next_run_after": tick and tick.run_after}
    if row.unplanned or any(getattr(row, column) != value for column, value in upcoming.items()):
        workflows.update(connection, row.id, wake=False, unplanned=False, **upcoming)
    return tick.run_after if tick and (room > 0 or tick.run_after > now) else None


def _run_for_assets(connection: sa.Connection, row: Record, spec: WorkflowSpec, now: datetime) -> bool:
    events = assets.waiting(connection, row.id)
    updated = {key for event in events for key in keys_of(assets.as_update(event))}
    if not (spec.schedule.assets and is_met(spec.schedule.assets, updated)):
        return False
    start = min(event.data_interval_start or event.timestamp for event in events)
    end = max(event.data_interval_end or event.timestamp for event in events)
    run_type = RunType(spec.schedule.asset_run_type)
    run = runs.create(
        connection, row, Tick(now, Interval(start, end), now, f"{run_type}__{now.isoformat()}"), run_type, now
    )
    if run:
        assets.consume(connection, run, events)
    return run is not None


def _start_queued(
    connection: sa.Connection, row: Record, limits: dict[int | None, int], now: datetime
) -> datetime | None:
    unfinished = runs.unfinished(connection, row.id)

    def group(run: Record) -> int | None:
        return run.backfill_id if run.backfill_id in limits else None

    running = Counter(group(run) for run in unfinished if run.state == RunState.RUNNING)
    queued = [run for run in unfinished if run.state == RunState.QUEUED]
    for run in queued:
        paused = workflows.is_paused(row) and runs.obeys_pause(run)
        if not run_blocker(
            due=run.run_after <= now, paused=paused, running=running[group(run)], limit=limits[group(run)]
        ):
            locked = runs.lock(connection, run.id)
            if locked and locked.state == RunState.QUEUED:
                running[group(run)] += 1
                started = {"state": RunState.RUNNING, "reason": Reason.RUNNING, "start_date": now}
                runs.update(connection, run.id, active=True, revision=dag_run.c.revision + 1, **started)
                hints.send(connection, run.id, Topic.RUN)
    return min((run.run_after for run in queued if run.run_after > now), default=None)
