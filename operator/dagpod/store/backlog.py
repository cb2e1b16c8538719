"""The work that is waiting for the scheduler, for when a hint has been lost or a new leader starts."""

from datetime import datetime

import sqlalchemy as sa

from dagpod.model.states import RunState
from dagpod.store.tables import asset_delivery, backfill, dag_run, launch, workflow


def active_runs(connection: sa.Connection) -> dict[int, int]:
    """The revision of each."""
    return {
        row.id: row.revision
        for row in connection.execute(sa.select(dag_run.c.id, dag_run.c.revision).where(dag_run.c.active))
    }


def runs_with_results(connection: sa.Connection) -> set[int]:
    return set(connection.scalars(sa.select(launch.c.dag_run_id).where(~launch.c.settled, launch.c.state == "ended")))


def workflows_with_work(connection: sa.Connection) -> set[int]:
    queries = (
        sa.select(workflow.c.id).where(workflow.c.unplanned, ~workflow.c.deleted),
        sa.select(dag_run.c.workflow_id).where(dag_run.c.end_date.is_(None), dag_run.c.state == RunState.QUEUED),
        sa.select(backfill.c.workflow_id).where(backfill.c.end_date.is_(None)),
        sa.select(asset_delivery.c.workflow_id).where(asset_delivery.c.dag_run_id.is_(None)),
    )
    return set(connection.scalars(sa.union(*queries)))


def next_runs(connection: sa.Connection) -> dict[int, datetime]:
    """When each schedule that is running is next due."""
    c = workflow.c
    running = ~(c.deleted | c.is_paused | c.suspended) & c.hold_reason.is_(None) & c.next_run_after.is_not(None)
    return {row.id: row.next_run_after for row in connection.execute(sa.select(c.id, c.next_run_after).where(running))}
