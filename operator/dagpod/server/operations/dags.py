"""DAGs, their tasks, their schedules and their source."""

from collections.abc import Callable
from datetime import datetime
from importlib.util import decode_source
from typing import Any, NamedTuple

import sqlalchemy as sa

from dagpod.engine.timetable import Tick
from dagpod.model.dag import Dag
from dagpod.model.errors import Conflict, NotFound, Refused
from dagpod.model.reasons import Reason
from dagpod.model.task import Task
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import code, lists, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.search import Found, Search
from dagpod.store.tables import dag_run, workflow
from dagpod.wire import bundle


class Listed(NamedTuple):
    row: Record  # From `lists.dags`.
    has_import_errors: bool

    @property
    def is_paused(self) -> bool:
        """A held schedule counts, since unpausing is what starts it."""
        return workflows.schedule_condition(self.row)[0] is not Reason.ACTIVE


FIELDS: dict[str, Callable[[Listed], Any]] = {
    "dag_id": lambda dag: dag.row.dag_id,
    "dag_display_name": lambda dag: dag.row.summary["display_name"] or dag.row.dag_id,
    "tags": lambda dag: dag.row.summary["tags"],
    "owners": lambda dag: dag.row.summary["owners"],
    "paused": lambda dag: dag.is_paused,
    "is_stale": lambda dag: dag.row.deleted,
    "has_import_errors": lambda dag: dag.has_import_errors,
    "has_asset_schedule": lambda dag: bool(dag.row.summary["assets"]),
    "last_run_state": lambda dag: dag.row.last_run_state,
    "next_dagrun": lambda dag: dag.row.next_logical_date,
}


def find(visit: Visit, dag_id: str, *, deleted_too: bool = True) -> Record:
    """For other operations, which have checked the visitor's right."""
    try:
        return workflows.find(visit.connection, visit.namespace, dag_id, deleted_too=deleted_too)
    except NotFound as error:
        raise not_found(error, dag_id, lists.dag_ids(visit.connection, visit.namespace)) from None


def find_task(dag: Dag, task_id: str) -> Task:
    if task_id not in dag.tasks:
        raise not_found(f"{dag.spec.dag_id} has no task {task_id!r}", task_id, dag.tasks)
    return dag.tasks[task_id]


def search(visit: Visit, wanted: Search) -> Found[Listed]:
    visit.require("list", "workflows")
    return wanted.among(_listed(visit), FIELDS)


def tags(visit: Visit, wanted: Search) -> Found[str]:
    visit.require("list", "workflows")
    used = {tag for dag in _listed(visit) if not dag.row.deleted for tag in dag.row.summary["tags"]}
    return wanted.among(sorted(used), {"name": str})


def get(visit: Visit, dag_id: str) -> Listed:
    visit.require("get", "workflows")
    return _listed(visit, find(visit, dag_id).id)[0]


def graph(visit: Visit, dag_id: str) -> Dag:
    visit.require("get", "workflows")
    return versions.load(visit.connection, find(visit, dag_id).version)


def pause(visit: Visit, dag_id: str) -> Listed:
    visit.require("patch", "workflows")
    row = find(visit, dag_id, deleted_too=False)
    workflows.pause(visit.connection, row)
    visit.record("pause", row.dag_id)
    return _listed(visit, row.id)[0]


def unpause(visit: Visit, dag_id: str, *, skip_past: bool = False, after: datetime | None = None) -> Listed:
    visit.require("patch", "workflows")
    row = find(visit, dag_id, deleted_too=False)
    if row.suspended:
        raise Conflict(f"{row.dag_id} has spec.suspend set, so only a change to its Workflow can start it")
    workflows.unpause(visit.connection, row, visit.now, skip_past=skip_past, after=after)
    visit.record("unpause", row.dag_id, skip_past=skip_past, after=after and after.isoformat())
    return _listed(visit, row.id)[0]


def upcoming(visit: Visit, dag_id: str, count: int) -> list[Tick]:
    """What the schedule runs next if it is on, overdue runs first."""
    visit.require("get", "workflows")
    row = find(visit, dag_id, deleted_too=False)
    timetable, last = workflows.timetable(visit.connection, row), workflows.cursor(row)
    ticks: list[Tick] = []
    while len(ticks) < count and (tick := timetable.next(last, visit.now)):
        ticks.append(tick)
        last = tick.interval
    return ticks


def source(visit: Visit, dag_id: str) -> str:
    visit.require("get", "dagbundles")
    row = find(visit, dag_id)
    origin = versions.load(visit.connection, row.version).spec.code
    if origin is None:
        raise NotFound(f"{row.dag_id} was not compiled from a DAG file")
    try:
        for file in bundle.files(b"".join(code.read(visit.connection, visit.namespace, origin.bundle))):
            if file.name == origin.file:
                return decode_source(file.content)
    except (bundle.BadBundle, SyntaxError, UnicodeError) as error:
        raise Refused(f"{origin.file} cannot be read: {error}") from None
    raise NotFound(f"the code bundle of {row.dag_id} has no file {origin.file}")


def delete(visit: Visit, dag_id: str) -> None:
    """Forget a DAG's history. A live one would lose its place in its schedule, and run its past again."""
    visit.require("delete", "workflows")
    visit.require("delete", "dagruns")
    row = workflows.lock(visit.connection, find(visit, dag_id).id)
    if row is None:
        return
    if not row.deleted:
        command = f"kubectl delete workflow {row.name} -n {row.namespace}"
        raise Conflict(f"{row.dag_id} is in force. Its history can be deleted once its Workflow is: `{command}`")
    own = dag_run.c.workflow_id == row.id
    if visit.connection.scalar(sa.select(sa.exists().where(own, dag_run.c.active))):
        raise Conflict(f"tasks of {row.dag_id} are still stopping")
    shown = sa.select(dag_run.c.name, dag_run.c.object_uid).where(own, dag_run.c.object_state == "present")
    for name, uid in visit.connection.execute(shown).all():
        visit.installation.objects.delete_run(row.namespace, name, uid)
    visit.connection.execute(workflow.delete().filter_by(id=row.id))
    visit.record("delete_dag", row.dag_id)


def _listed(visit: Visit, workflow_id: int | None = None) -> list[Listed]:
    broken = lists.broken_files(visit.connection, visit.namespace)
    rows = lists.dags(visit.connection, visit.namespace, workflow_id)
    return [Listed(row, row.summary["file"] in broken) for row in rows]
