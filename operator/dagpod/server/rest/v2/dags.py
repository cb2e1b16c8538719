"""DAGs, tasks and source."""

from operator import itemgetter
from typing import Annotated, Literal

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.server.auth import Visitor
from dagpod.server.operations import dags
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, Many, collection
from dagpod.server.rest.v2 import shapes
from dagpod.server.visit import Visit
from dagpod.store.search import Filter, Found, Search

router = routing.router("/api/v2")
_OWN = dict.fromkeys(("exclude_stale", "tags_match_mode", "update_mask"), "")
_DAGS, _dags = routing.searching(dags.FIELDS, last_dag_run_state="last_run_state", **_OWN)
_TAGS, _tags = routing.searching({"name": None}, tag_name="name")

type TagMode = Literal["any", "all"]


class DagChange(Body):
    is_paused: bool


def matching(visit: Visit, search: Search, exclude_stale: bool, mode: TagMode = "any") -> Found[dags.Listed]:
    tags = [each for each in search.filters if each[::2] == ("tags", "in") and mode == "all"]
    search = search.within(*(Filter("tags", [tag]) for each in tags for tag in each.values))
    return dags.search(visit, search.within(Filter("is_stale", [False])) if exclude_stale else search)


def switch(visit: Visit, dag_id: str, body: DagChange, update_mask: list[str] | None) -> dags.Listed:
    routing.masked(body, update_mask)
    return dags.pause(visit, dag_id) if body.is_paused else dags.unpause(visit, dag_id)


def switch_all(
    visit: Visit, search: Search, body: DagChange, update_mask: list[str] | None, mode: TagMode = "any"
) -> Found[dags.Listed]:
    if not any(each.field == "dag_id" for each in search.filters):
        raise Refused("give dag_id_pattern, which is ~ for all DAGs")
    found, total = matching(visit, search, True, mode)
    return Found([switch(visit, dag.row.dag_id, body, update_mask) for dag in found], total)


def tasks_of(visit: Visit, dag_id: str, order_by: str) -> list[Json]:
    graph = dags.graph(visit, dag_id)
    tasks = [shapes.task(graph, task) for task in graph.tasks.values()]
    fields = {
        name: itemgetter(name) for name in ("task_id", "owner", "pool", "priority_weight", "retries", "start_date")
    }
    return Search(order=[order_by], limit=len(tasks)).among(tasks, fields).items


@router.get("/dags", openapi_extra=_DAGS)
def get_dags(
    visit: Visitor, search: Annotated[Search, _dags], exclude_stale: bool = True, tags_match_mode: TagMode = "any"
) -> Json:
    return collection("dags", matching(visit, search, exclude_stale, tags_match_mode), shapes.dag)


@router.patch("/dags", openapi_extra=_DAGS)
def patch_dags(
    visit: Visitor,
    search: Annotated[Search, _dags],
    body: DagChange,
    update_mask: Many = None,
    tags_match_mode: TagMode = "any",
) -> Json:
    return collection("dags", switch_all(visit, search, body, update_mask, tags_match_mode), shapes.dag)


@router.get("/dagTags", openapi_extra=_TAGS)
def get_dag_tags(visit: Visitor, search: Annotated[Search, _tags]) -> Json:
    return collection("tags", dags.tags(visit, search), str)


@router.get("/dags/{dag_id}")
def get_dag(visit: Visitor, dag_id: str) -> Json:
    return shapes.dag(dags.get(visit, dag_id))


@router.patch("/dags/{dag_id}")
def patch_dag(visit: Visitor, dag_id: str, body: DagChange, update_mask: Many = None) -> Json:
    return shapes.dag(switch(visit, dag_id, body, update_mask))


@router.delete("/dags/{dag_id}", status_code=204)
def delete_dag(visit: Visitor, dag_id: str) -> None:
    dags.delete(visit, dag_id)


@router.get("/dags/{dag_id}/details")
def get_dag_details(visit: Visitor, dag_id: str) -> Json:
    return shapes.dag_details(dags.get(visit, dag_id), dags.graph(visit, dag_id))


@router.get("/dags/{dag_id}/tasks")
def get_tasks(visit: Visitor, dag_id: str, order_by: str = "task_id") -> Json:
    return collection("tasks", tasks_of(visit, dag_id, order_by), dict)


@router.get("/dags/{dag_id}/tasks/{task_id}")
def get_task(visit: Visitor, dag_id: str, task_id: str) -> Json:
    graph = dags.graph(visit, dag_id)
    return shapes.task(graph, dags.find_task(graph, task_id))


@router.get("/dagSources/{dag_id}", response_model=Json)
def get_dag_source(visit: Visitor, request: Request, dag_id: str) -> Json | Response:
    text = dags.source(visit, dag_id)
    if routing.asks_for(request, "text/plain"):
        return PlainTextResponse(text)
    return {"content": text, "version_number": None, **shapes.pick(get_dag(visit, dag_id), "dag_id dag_display_name")}
