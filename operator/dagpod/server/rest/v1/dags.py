"""DAGs, tasks, source and runs."""

from typing import Annotated, Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import AwareDatetime

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.server.auth import Visitor
from dagpod.server.operations import dags
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, Many, collection
from dagpod.server.rest.v1 import shapes
from dagpod.server.rest.v2 import dags as new
from dagpod.server.rest.v2 import runs as new_runs
from dagpod.store import lists
from dagpod.store.search import Search

router = routing.router("/api/v1")
LIMIT = 100
RENAMED = {"execution_date": "logical_date", "dag_run_id": "run_id"}
RUN = "/dags/{dag_id}/dagRuns/{run_id}"
_DAGS, _dags = routing.searching(dags.FIELDS, LIMIT, only_active="", update_mask="", fields="")
_RUNS, _runs = routing.searching(lists.RUNS, LIMIT, fields="", **RENAMED)


class NewRun(new_runs.NewRun):
    execution_date: AwareDatetime | None = None


class RunState(Body):
    state: Literal["queued", "success", "failed"]


class Note(Body):
    note: str


def only(fields: list[str] | None, answer: Json) -> Json:
    """The `fields` parameter."""
    wanted = [name for entry in fields or () for name in entry.split(",")]
    if unknown := set(wanted) - answer.keys():
        raise Refused(f"there is no field {min(unknown)!r}")
    return {name: answer[name] for name in wanted or answer}


@router.get("/dags", openapi_extra=_DAGS)
def get_dags(visit: Visitor, search: Annotated[Search, _dags], only_active: bool = True, fields: Many = None) -> Json:
    return collection("dags", new.matching(visit, search, only_active), lambda dag: only(fields, shapes.dag(dag)))


@router.patch("/dags", openapi_extra=_DAGS)
def patch_dags(visit: Visitor, search: Annotated[Search, _dags], body: new.DagChange, update_mask: Many = None) -> Json:
    return collection("dags", new.switch_all(visit, search, body, update_mask), shapes.dag)


@router.get("/dags/{dag_id}")
def get_dag(visit: Visitor, dag_id: str, fields: Many = None) -> Json:
    return only(fields, shapes.dag(dags.get(visit, dag_id)))


@router.patch("/dags/{dag_id}")
def patch_dag(visit: Visitor, dag_id: str, body: new.DagChange, update_mask: Many = None) -> Json:
    return shapes.dag(new.switch(visit, dag_id, body, update_mask))


@router.get("/dags/{dag_id}/details")
def get_dag_details(visit: Visitor, dag_id: str, fields: Many = None) -> Json:
    return only(fields, shapes.dag_details(dags.get(visit, dag_id), dags.graph(visit, dag_id)))


@router.get("/dags/{dag_id}/tasks")
def get_tasks(visit: Visitor, dag_id: str, order_by: str = "task_id") -> Json:
    return collection("tasks", new.tasks_of(visit, dag_id, order_by), shapes.task)


@router.get("/dags/{dag_id}/tasks/{task_id}")
def get_task(visit: Visitor, dag_id: str, task_id: str) -> Json:
    return shapes.task(new.get_task(visit, dag_id, task_id))


@router.get("/dagSources/{file_token}", response_model=Json)
def get_dag_source(visit: Visitor, request: Request, file_token: str) -> Json | Response:
    text = dags.source(visit, file_token)
    return {"content": text} if routing.asks_for(request, "application/json") else PlainTextResponse(text)


@router.get("/dags/{dag_id}/dagRuns", openapi_extra=_RUNS)
def get_dag_runs(visit: Visitor, dag_id: str, search: Annotated[Search, _runs], fields: Many = None) -> Json:
    return shapes.each(
        new_runs.get_dag_runs(visit, dag_id, search), "dag_runs", lambda run: only(fields, shapes.run(run))
    )


@router.post("/dags/{dag_id}/dagRuns/list")
def get_dag_runs_batch(visit: Visitor, dag_id: str, body: Json) -> Json:
    return get_dag_runs(visit, dag_id, routing.to_search(body.items(), new_runs.BATCH | RENAMED, LIMIT))


@router.post("/dags/{dag_id}/dagRuns")
def post_dag_run(visit: Visitor, dag_id: str, body: NewRun) -> Json:
    if body.logical_date and body.execution_date and body.logical_date != body.execution_date:
        raise Refused("logical_date and execution_date are the same thing, but differ")
    fields = body.model_dump(exclude={"execution_date"}) | {"logical_date": body.logical_date or body.execution_date}
    return shapes.run(new_runs.trigger_dag_run(visit, dag_id, new_runs.NewRun.model_validate(fields)))


@router.get(RUN)
def get_dag_run(visit: Visitor, dag_id: str, run_id: str, fields: Many = None) -> Json:
    return only(fields, shapes.run(new_runs.get_dag_run(visit, dag_id, run_id)))


@router.patch(RUN)
def update_dag_run_state(visit: Visitor, dag_id: str, run_id: str, body: RunState) -> Json:
    return shapes.run(new_runs.patch_dag_run(visit, dag_id, run_id, new_runs.RunChange(state=body.state)))


@router.patch(f"{RUN}/setNote")
def set_dag_run_note(visit: Visitor, dag_id: str, run_id: str, body: Note) -> Json:
    return shapes.run(new_runs.patch_dag_run(visit, dag_id, run_id, new_runs.RunChange(note=body.note)))


@router.post(f"{RUN}/clear")
def clear_dag_run(visit: Visitor, dag_id: str, run_id: str, body: new_runs.RunClearing) -> Json:
    answer = new_runs.clear_dag_run(visit, dag_id, run_id, body)
    return shapes.each(answer, "task_instances", shapes.instance) if body.dry_run else shapes.run(answer)


router.delete("/dags/{dag_id}", status_code=204)(new.delete_dag)
router.delete(RUN, status_code=204)(new_runs.delete_dag_run)
