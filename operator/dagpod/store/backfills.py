"""Backfills: a list of dates, fixed at the start, that the scheduler works through a few runs at a time."""

import itertools
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from dagpod.engine.selection import Selection
from dagpod.engine.timetable import Interval, Tick
from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.states import RunState, RunType
from dagpod.store import actions, hints, runs, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.conf import check_conf
from dagpod.store.hints import Topic
from dagpod.store.tables import backfill, backfill_item, dag_run

MOST_DATES = 10_000

type Reprocess = Literal["None", "Failed", "Completed"]
type Action = Literal["create", "redo", "keep"]

_REDO = {"None": (), "Failed": (RunState.FAILED,), "Completed": (RunState.FAILED, RunState.SUCCESS)}
_item = backfill_item.c


@dataclass(frozen=True, slots=True)
class Progress:
    dates: list[tuple[datetime, Action | None]]  # In order, each with what was done or, in a dry run, would be.
    runs: Counter[str]  # The states of the runs that it made or redid.


def create(
    connection: sa.Connection,
    workflow: Record,
    now: datetime,
    *,
    name: str,
    uid: str,
    first: datetime,
    last: datetime,
    reprocess: Reprocess = "None",
    max_active_runs: int = 10,
    reverse: bool = False,
    dry_run: bool = False,
    conf: Json | None = None,
) -> Record:
    """The backfill with this uid: the recorded one, or else a new one."""
    workflows.lock(connection, workflow.id)  # The server and the controller may both record the same object.
    if row := by_uid(connection, uid):
        return row
    dag = versions.load(connection, workflow.version)
    check_conf(dag.spec, conf or {})
    if reverse and any(task.depends_on_past or task.wait_for_downstream for task in dag.tasks.values()):
        raise Refused(f"{workflow.dag_id} has tasks that depend on the past, so it cannot be filled in reverse")
    due = itertools.takewhile(
        lambda tick: tick.run_after <= now, workflows.timetable(connection, workflow).between(first, last)
    )
    ticks = list(itertools.islice(due, MOST_DATES + 1))
    if not ticks:
        raise Refused(
            f"the schedule of {workflow.dag_id} has no past run from {first.isoformat()} to {last.isoformat()}"
        )
    if len(ticks) > MOST_DATES:
        raise Refused(f"the range has more than the {MOST_DATES:,} runs that one backfill can have")
    values: Json = {"reprocess": reprocess, "max_active_runs": max_active_runs, "conf": conf or {}, "dry_run": dry_run}
    values |= {
        "workflow_id": workflow.id,
        "name": name,
        "uid": uid,
        "start_date": now,
        "end_date": now if dry_run else None,
    }
    row = connection.execute(backfill.insert().values(values).returning(backfill)).one()
    in_range = (dag_run.c.workflow_id == workflow.id) & dag_run.c.logical_date.between(first, last)
    states = {
        run.logical_date: run.state
        for run in connection.execute(sa.select(dag_run.c.logical_date, dag_run.c.state).where(in_range))
    }
    items = [
        {
            "backfill_id": row.id,
            "position": position,
            "logical_date": tick.logical_date,
            "data_interval_start": tick.interval.start,
            "data_interval_end": tick.interval.end,
            "run_after": tick.run_after,
            "run_id": f"{RunType.BACKFILL}__{tick.run_id.partition('__')[2]}",
            "action": _action(row, states.get(tick.logical_date)) if dry_run else None,
        }
        for position, tick in enumerate(ticks[::-1] if reverse else ticks)
    ]
    connection.execute(backfill_item.insert(), items)
    hints.send(connection, workflow.id, Topic.WORKFLOW)
    return row


def by_uid(connection: sa.Connection, uid: str) -> Record | None:
    return connection.execute(backfill.select().where(backfill.c.uid == uid)).first()


def unfinished(connection: sa.Connection, workflow_id: int) -> list[Record]:
    query = backfill.select().where(backfill.c.workflow_id == workflow_id, backfill.c.end_date.is_(None))
    return list(connection.execute(query.order_by(backfill.c.id)))


def feed(connection: sa.Connection, workflow: Record, row: Record, active: int, now: datetime) -> None:
    """Queue its next runs, up to its limit, or end it. The caller holds the Workflow's lock."""
    hints.send(connection, row.id, Topic.BACKFILL_STATUS)
    pending = backfill_item.select().where(_item.backfill_id == row.id, _item.action.is_(None)).order_by(_item.position)
    while active < row.max_active_runs and (item := connection.execute(pending.limit(1)).first()):
        run = runs.existing(connection, workflow, item.run_id, item.logical_date)
        action = _action(row, run.state if run else None)
        if run is None:
            interval = Interval(item.data_interval_start, item.data_interval_end)
            tick = Tick(item.logical_date, interval, item.run_after, item.run_id)
            runs.create(connection, workflow, tick, RunType.BACKFILL, now, conf=row.conf, backfill_id=row.id)
        elif action == "redo":
            actions.clear(connection, run.id, Selection(), now)
            runs.update(connection, run.id, backfill_id=row.id, conf=row.conf or run.conf)
        this = (_item.backfill_id == row.id) & (_item.position == item.position)
        connection.execute(backfill_item.update().where(this).values(action=action))
        active += action != "keep"
    if not active:
        connection.execute(backfill.update().where(backfill.c.id == row.id).values(end_date=now))


def cancel(connection: sa.Connection, row: Record, now: datetime) -> None:
    workflows.lock(connection, row.workflow_id)
    live = backfill.update().where(backfill.c.id == row.id, backfill.c.end_date.is_(None))
    if connection.execute(live.values(cancelled=True, end_date=now)).rowcount:
        for run in runs.unfinished(connection, row.workflow_id):
            if run.backfill_id == row.id:
                actions.cancel(connection, run.id, now, "Its backfill was cancelled")
        hints.send(connection, row.id, Topic.BACKFILL_STATUS)


def progress(connection: sa.Connection, row: Record) -> Progress:
    items = sa.select(_item.logical_date, _item.action).where(_item.backfill_id == row.id).order_by(_item.position)
    states = connection.scalars(sa.select(dag_run.c.state).where(dag_run.c.backfill_id == row.id))
    return Progress([(item.logical_date, item.action) for item in connection.execute(items)], Counter(states))


def _action(row: Record, state: str | None) -> Action:
    return "create" if state is None else "redo" if state in _REDO[row.reprocess] else "keep"
