"""Runs."""

from typing import Annotated, Literal

from pydantic import AwareDatetime

from dagpod.engine.selection import Selection
from dagpod.model.base import Json
from dagpod.model.states import RunState
from dagpod.server.auth import Visitor
from dagpod.server.operations import edits, runs
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, Many, collection
from dagpod.server.rest.v2 import shapes
from dagpod.store import lists
from dagpod.store.search import Search

router = routing.router("/api/v2/dags/{dag_id}/dagRuns")
# The bodies of the `list` routes spell some parameters differently.
BATCH = {"page_limit": "limit", "page_offset": "offset", "dag_ids": "dag_id", "states": "state"}
_RUNS, _runs = routing.searching(lists.RUNS, dag_run_id="run_id")


class NewRun(Body):
    dag_run_id: str | None = None
    logical_date: AwareDatetime | None = None
    data_interval_start: AwareDatetime | None = None
    data_interval_end: AwareDatetime | None = None
    run_after: AwareDatetime | None = None
    conf: Json | None = None
    note: str | None = None
    partition_key: None = None


class RunChange(Body):
    state: Literal["queued", "success", "failed"] | None = None
    note: str | None = None


class RunClearing(Body):
    dry_run: bool = True
    only_failed: bool = False
    only_new: Literal[False] = False
    run_on_latest_version: bool | None = None
    note: str | None = None


@router.get("", openapi_extra=_RUNS)
def get_dag_runs(visit: Visitor, dag_id: str, search: Annotated[Search, _runs]) -> Json:
    return collection("dag_runs", runs.search(visit, dag_id, search), shapes.run)


@router.post("/list")
def get_dag_runs_batch(visit: Visitor, dag_id: str, body: Json) -> Json:
    return get_dag_runs(visit, dag_id, routing.to_search(body.items(), BATCH, 100))


@router.post("")
def trigger_dag_run(visit: Visitor, dag_id: str, body: NewRun) -> Json:
    fields = {name: value for name, value in body if name not in ("dag_run_id", "partition_key")}
    return shapes.run(runs.trigger(visit, dag_id, run_id=body.dag_run_id, **fields))


@router.get("/{run_id}")
def get_dag_run(visit: Visitor, dag_id: str, run_id: str) -> Json:
    return shapes.run(runs.get(visit, dag_id, run_id))


@router.patch("/{run_id}")
def patch_dag_run(visit: Visitor, dag_id: str, run_id: str, body: RunChange, update_mask: Many = None) -> Json:
    changes = routing.masked(body, update_mask)
    state = changes.get("state")
    return shapes.run(runs.change(visit, dag_id, run_id, state and RunState(state), changes.get("note")))


@router.delete("/{run_id}", status_code=204)
def delete_dag_run(visit: Visitor, dag_id: str, run_id: str) -> None:
    runs.delete(visit, dag_id, run_id)


@router.post("/{run_id}/clear")
def clear_dag_run(visit: Visitor, dag_id: str, run_id: str, body: RunClearing) -> Json:
    target = edits.Target(dag_id, run_id, selection=Selection(only_failed=body.only_failed), dry_run=body.dry_run)
    touched = edits.clear(visit, target, original_version=body.run_on_latest_version is False)
    if body.dry_run:
        return collection("task_instances", touched, shapes.instance)
    return shapes.run(runs.change(visit, dag_id, run_id, note=body.note))
