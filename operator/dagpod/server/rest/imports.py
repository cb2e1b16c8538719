"""Where `dagpod import airflow` sends a DAG's history, a batch at a time. Any batch may be sent again."""

from dagpod.model.base import Json
from dagpod.model.errors import NotFound
from dagpod.model.imported import PastRuns
from dagpod.server.auth import Visitor
from dagpod.server.operations import dags
from dagpod.server.rest import routing
from dagpod.store import handover, imported, workflows

router = routing.router("/api/dagpod")


@router.post("/dags/{dag_id}/history")
def import_history(visit: Visitor, dag_id: str, body: PastRuns) -> Json:
    """Record runs that Airflow made, and have the schedule go on after them. A dry run gives the same answer."""
    visit.require("create", "dagruns")
    visit.require("patch", "dagruns")
    visit.require("patch", "workflows")
    connection = visit.connection
    with connection.begin_nested() as attempt:
        before = workflows.lock(connection, dags.find(visit, dag_id, deleted_too=False).id)
        if before is None or before.dag_id != dag_id:  # Another DAG's object may have that name.
            raise NotFound(f"there is no DAG {dag_id!r} in the namespace {visit.namespace}")
        outcomes = imported.add(connection, before, body.runs)
        row = handover.follow(connection, before, body, visit.now)
        if outcomes["added"] or outcomes["updated"] or row != before:
            visit.record("import_history", dag_id, added=outcomes["added"], updated=outcomes["updated"])
        upcoming = workflows.timetable(connection, row).next(workflows.cursor(row), visit.now)
        reason, message = workflows.schedule_condition(row)
        if body.dry_run:
            attempt.rollback()
    return {
        "runs": outcomes,
        "schedule_reason": reason,
        "schedule_message": message,
        "last_logical_date": row.last_logical_date,
        "next_logical_date": upcoming and upcoming.logical_date,
    }
