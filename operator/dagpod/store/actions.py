"""What people do to runs: clear, mark and cancel. Any replica can do it.

Each action locks the run, changes it through the engine, and raises its revision, which tells the
scheduler to read it afresh and to stop the processes that are no longer wanted.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.engine.run import Ending, Run
from dagpod.engine.selection import Selection
from dagpod.model.errors import Conflict, NotFound
from dagpod.model.instance import Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, TaskState
from dagpod.store import hints, instances, launches, runs, workflows
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import dag_run
from dagpod.wire.messages import Purpose


@dataclass(frozen=True, slots=True)
class Touched:
    """An instance as it was before the action."""

    run_id: str
    task_id: str
    map_index: int
    state: TaskState | None


def clear(
    connection: sa.Connection,
    run_pk: int,
    selection: Selection,
    now: datetime,
    *,
    original_version: bool = False,
) -> list[Touched]:
    """Run instances again, on the DAG's latest version unless told otherwise."""
    with connection.begin_nested() as attempt:
        row = _lock(connection, run_pk)
        owner = workflows.get(connection, row.workflow_id)
        if owner.deleted:
            raise Conflict(f"the Workflow of {row.dag_id} has been deleted, so its runs cannot run again")
        if not original_version:
            row = runs.update(connection, run_pk, version=owner.version)
        with _editing(connection, row, now) as run:
            chosen = selection.pick(run, with_setups=True)
            touched = _describe(row, chosen)
            for instance in chosen:
                run.board.reset(instance, now)
        _reopen(connection, row, now)
        if not chosen:
            attempt.rollback()
    return touched


def mark(
    connection: sa.Connection,
    run_pk: int,
    selection: Selection,
    state: TaskState,
    now: datetime,
) -> list[Touched]:
    """Give instances a final state. Failed instances below them are cleared, so that the run goes on from there."""
    with connection.begin_nested() as attempt:
        row = _lock(connection, run_pk)
        with _editing(connection, row, now) as run:
            picked = selection.pick(run)
            chosen = [instance for instance in picked if instance.state not in (state, TaskState.REMOVED)]
            touched = _describe(row, chosen)
            marked = {instance.task_id for instance in picked}
            for instance in replace(selection, downstream=True, only_failed=True, only_running=False).pick(run):
                if instance.task_id not in marked:
                    run.board.reset(instance, now)
            for instance in chosen:
                run.board.stop(instance, state, now, Reason.MARKED, f"It was marked {state}")
        _reopen(connection, row, now)
        if not chosen:
            attempt.rollback()
    return touched


def mark_run(connection: sa.Connection, run_pk: int, state: RunState, now: datetime) -> None:
    """End a run as a success, with all its tasks, or as failed."""
    row, message = _lock(connection, run_pk), f"The run was marked {state}"
    with _editing(connection, row, now) as run:
        for instance in run.board if state is RunState.SUCCESS else ():
            if instance.state not in (TaskState.SUCCESS, TaskState.REMOVED):
                run.board.stop(instance, TaskState.SUCCESS, now, Reason.MARKED, message)
        run.abandon(now, Reason.MARKED, message)
    runs.end(connection, row, Ending(state, Reason.MARKED, message), now)


def requeue(connection: sa.Connection, run_pk: int, now: datetime) -> None:
    """Have a run that has ended judged again, with its instances as they are."""
    _reopen(connection, _lock(connection, run_pk), now)


def cancel(connection: sa.Connection, run_pk: int, now: datetime, message: str = "The run was cancelled") -> bool:
    """Stop a run and all its Pods. False if it had ended."""
    row = _lock(connection, run_pk)
    if row.end_date:
        return False
    with _editing(connection, row, now) as run:
        run.abandon(now, Reason.CANCELLED, message)
    runs.end(connection, row, Ending(RunState.FAILED, Reason.CANCELLED, message), now)
    return True


def end_as_shown(connection: sa.Connection, run_pk: int, state: RunState, ended: datetime, now: datetime) -> None:
    """End a run that is known to have ended, if a restored database has it as still going."""
    row, message = _lock(connection, run_pk), "It had ended before the database was restored, which lost its last tasks"
    if row.end_date is None and row.queued_at < ended:  # Otherwise it has been cleared since.
        with _editing(connection, row, now) as run:
            run.abandon(now, Reason.DATABASE_BEHIND, message)
        runs.end(connection, row, Ending(state, Reason.DATABASE_BEHIND, message), now)


def call_back(connection: sa.Connection, run_pk: int, purpose: Purpose, cause: str, now: datetime) -> None:
    """Give one of the DAG's callbacks a Pod, whatever the state of the run."""
    row = runs.lock(connection, run_pk)
    if row and not workflows.get(connection, row.workflow_id).deleted:
        launches.create(connection, [launches.intent(row, purpose, None, now, cause=cause)])
        _tell_scheduler(connection, row)


def remove_workflow(connection: sa.Connection, namespace: str, name: str, now: datetime) -> bool:
    """Stop a Workflow whose object is gone, and keep its history. False if that had been done."""
    if row := workflows.by_name(connection, namespace, name):
        workflows.update(connection, row.id, deleted=True)
        for run in runs.unfinished(connection, row.id):
            cancel(connection, run.id, now, "Its Workflow was deleted")
    return row is not None


def _lock(connection: sa.Connection, run_pk: int) -> Record:
    row = runs.lock(connection, run_pk)
    if row is None:
        raise NotFound("the run no longer exists")
    return row


@contextmanager
def _editing(connection: sa.Connection, row: Record, now: datetime) -> Iterator[Run]:
    run = instances.load(connection, row, now)
    yield run
    instances.save(connection, row, run)
    _tell_scheduler(connection, row)


def _tell_scheduler(connection: sa.Connection, row: Record) -> None:
    runs.update(connection, row.id, revision=dag_run.c.revision + 1, active=True)
    hints.send(connection, row.id, Topic.RUN)


def _reopen(connection: sa.Connection, row: Record, now: datetime) -> None:
    if row.end_date is None:
        return
    values: dict[str, Any] = {"state": RunState.QUEUED, "reason": Reason.QUEUED, "message": None, "queued_at": now}
    if row.object_state == "gone":
        values |= {"object_state": "wanted", "object_is_ours": True}
    runs.update(connection, row.id, start_date=None, end_date=None, **values)
    hints.send(connection, row.workflow_id, Topic.WORKFLOW, Topic.WORKFLOW_STATUS)


def _describe(row: Record, chosen: list[Instance]) -> list[Touched]:
    return [Touched(row.run_id, instance.task_id, instance.map_index, instance.state) for instance in chosen]
