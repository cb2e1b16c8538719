"""Task instances and their tries."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AwareDatetime

from dagpod.engine.selection import Selection
from dagpod.model.base import Json
from dagpod.model.errors import NotFound
from dagpod.model.instance import UNMAPPED
from dagpod.model.states import TaskState
from dagpod.server.auth import Visitor
from dagpod.server.operations import edits, instances, runs, why
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, InPath, Integer, Many, collection
from dagpod.server.rest.v2 import shapes
from dagpod.server.rest.v2.runs import BATCH as RUN_BATCH
from dagpod.server.visit import Visit
from dagpod.store import lists
from dagpod.store.search import Filter, Search

router = routing.router("/api/v2/dags/{dag_id}")
ALL = "/dagRuns/{run_id}/taskInstances"
ONE = f"{ALL}/{{task_id}}"
MAPPED = f"{ONE}/{{map_index:int}}"
BATCH = RUN_BATCH | {"dag_run_ids": "run_id", "task_ids": "task_id"}
_INSTANCES, _instances = routing.searching(
    lists.INSTANCES, task_display_name="task_id", pool_name="pool", operator_name="operator"
)
_WAITING = (None, TaskState.SCHEDULED, TaskState.QUEUED, TaskState.UP_FOR_RETRY, TaskState.UP_FOR_RESCHEDULE)


class Reach(Body):
    include_upstream: bool = False
    include_downstream: bool = False
    include_past: bool = False
    include_future: bool = False

    def target(self, dag_id: str, run_id: str | None) -> edits.Target:
        selection = Selection(upstream=self.include_upstream, downstream=self.include_downstream)
        return edits.Target(dag_id, run_id, past=self.include_past, future=self.include_future, selection=selection)


class Clearing(Reach):
    dry_run: bool = True
    dag_run_id: str | None = None
    start_date: AwareDatetime | None = None
    end_date: AwareDatetime | None = None
    task_ids: list[str | tuple[str, Integer]] | None = None
    only_failed: bool = True
    only_running: bool = False
    reset_dag_runs: bool = True  # A run always follows its instances.
    run_on_latest_version: bool | None = None
    prevent_running_task: bool = False
    note: str | None = None


class InstanceChange(Reach):
    new_state: Literal["success", "failed", "skipped"] | None = None
    note: str | None = None


def clear(visit: Visit, dag_id: str, body: Clearing) -> list[instances.Listed]:
    target = body.target(dag_id, body.dag_run_id)
    selection = replace(target.selection, only_failed=body.only_failed, only_running=body.only_running)
    target = replace(target, first=body.start_date, last=body.end_date, tasks=body.task_ids, selection=selection)
    return edits.clear(
        visit,
        replace(target, note=body.note, dry_run=body.dry_run),
        original_version=body.run_on_latest_version is False,
        spare_running=body.prevent_running_task,
    )


def mark(visit: Visit, target: edits.Target, task_id: str, map_index: int | None, state: str) -> list[instances.Listed]:
    """Without an index, every instance of a mapped task."""
    tasks = [task_id if map_index is None else (task_id, map_index)]
    return edits.mark(visit, replace(target, tasks=tasks), TaskState(state))


@router.post("/clearTaskInstances")
def clear_task_instances(visit: Visitor, dag_id: str, body: Clearing) -> Json:
    return collection("task_instances", clear(visit, dag_id, body), shapes.instance)


@router.get(ALL, openapi_extra=_INSTANCES)
def get_task_instances(visit: Visitor, dag_id: str, run_id: str, search: Annotated[Search, _instances]) -> Json:
    search = search if search.order or run_id == runs.ANY else replace(search, order=["map_index"])
    return collection("task_instances", instances.search(visit, dag_id, run_id, search), shapes.instance)


@router.post(f"{ALL}/list")
def get_task_instances_batch(visit: Visitor, dag_id: str, run_id: str, body: Json) -> Json:
    return get_task_instances(visit, dag_id, run_id, routing.to_search(body.items(), BATCH, 100))


@router.get(f"{ONE}/listMapped", openapi_extra=_INSTANCES)
def get_mapped_task_instances(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, search: Annotated[Search, _instances]
) -> Json:
    search = search.within(Filter("task_id", [task_id]), Filter("map_index", [0], "gte"))
    found = get_task_instances(visit, dag_id, run_id, search)
    if not found["total_entries"]:
        instances.require_mapped(visit, dag_id, run_id, task_id)
    return found


@router.get(ONE)
@router.get(MAPPED)
def get_task_instance(visit: Visitor, dag_id: str, run_id: str, task_id: str, map_index: Integer = UNMAPPED) -> Json:
    return shapes.instance(instances.get(visit, dag_id, run_id, task_id, map_index))


@router.patch(ONE)
@router.patch(MAPPED)
def patch_task_instance(
    visit: Visitor,
    dag_id: str,
    run_id: str,
    task_id: str,
    body: InstanceChange,
    map_index: Integer | None = None,
    update_mask: Many = None,
) -> Json:
    changes, touched = routing.masked(body, update_mask), []
    if state := changes.get("new_state"):
        touched = mark(visit, replace(body.target(dag_id, run_id), note=changes.get("note")), task_id, map_index, state)
    if not touched and (note := changes.get("note")) is not None:
        touched = [edits.annotate(visit, dag_id, run_id, task_id, UNMAPPED if map_index is None else map_index, note)]
    if not touched:  # It was in that state already.
        wanted = Search((Filter("task_id", [task_id]), Filter("map_index", [map_index])), limit=routing.MOST_PER_PAGE)
        wanted = replace(wanted, filters=wanted.filters[:1]) if map_index is None else wanted
        touched = instances.search(visit, dag_id, run_id, wanted).items
    return collection("task_instances", touched, shapes.instance)


@router.patch(f"{ONE}/dry_run")
@router.patch(f"{MAPPED}/dry_run")
def patch_task_instance_dry_run(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, body: InstanceChange, map_index: Integer | None = None
) -> Json:
    target = replace(body.target(dag_id, run_id), dry_run=True)
    touched = mark(visit, target, task_id, map_index, body.new_state) if body.new_state else []
    return collection("task_instances", touched, shapes.instance)


@router.get(f"{ONE}/tries")
@router.get(f"{MAPPED}/tries")
def get_tries(visit: Visitor, dag_id: str, run_id: str, task_id: str, map_index: Integer = UNMAPPED) -> Json:
    return collection("task_instances", shapes.tries(instances.get(visit, dag_id, run_id, task_id, map_index)), dict)


@router.get(f"{ONE}/tries/{{try_number}}")
@router.get(f"{MAPPED}/tries/{{try_number}}")
def get_try(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, try_number: InPath, map_index: Integer = UNMAPPED
) -> Json:
    tries = shapes.tries(instances.get(visit, dag_id, run_id, task_id, map_index))
    if found := next((each for each in tries if each["try_number"] == try_number), None):
        return found
    raise NotFound(f"{task_id} has no try {try_number}")


@router.get(f"{ONE}/dependencies")
@router.get(f"{MAPPED}/dependencies")
def get_dependencies(visit: Visitor, dag_id: str, run_id: str, task_id: str, map_index: Integer = UNMAPPED) -> Json:
    """What it waits for, if it waits."""
    if instances.get(visit, dag_id, run_id, task_id, map_index).row.state not in _WAITING:
        return {"dependencies": []}
    found = why.explain(visit, dag_id, run_id, task_id, map_index).why
    return {"dependencies": [{"name": found.reason, "reason": found.sentence}]}
