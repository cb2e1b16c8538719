"""Task instances, logs and XComs."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.instance import UNMAPPED
from dagpod.server.auth import Visitor
from dagpod.server.operations import edits, instances, logs, runs
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, InPath, Integer
from dagpod.server.rest.v1 import shapes
from dagpod.server.rest.v1.dags import LIMIT, RENAMED, Note
from dagpod.server.rest.v2 import instances as new
from dagpod.server.rest.v2 import outputs
from dagpod.server.rest.v2 import shapes as new_shapes
from dagpod.server.rest.v2.instances import ALL, MAPPED, ONE
from dagpod.store import lists
from dagpod.store.search import Search

router = routing.router("/api/v1/dags/{dag_id}")
_INSTANCES, _instances = routing.searching(lists.INSTANCES, LIMIT, **RENAMED)
_XCOMS, _xcoms = routing.searching(lists.XCOMS, LIMIT, xcom_key="key", **RENAMED)


class Clearing(new.Clearing):
    include_subdags: bool = False  # There are no SubDAGs to include.
    include_parentdag: bool = False


class Marking(Body):
    new_state: Literal["success", "failed", "skipped"]
    dry_run: bool = True


class WideMarking(Marking, new.Reach):
    task_id: str
    dag_run_id: str | None = None
    execution_date: AwareDatetime | None = None


def _references(touched: list[instances.Listed]) -> Json:
    return {"task_instances": [shapes.reference(new_shapes.instance(each)) for each in touched]}


def _older(answer: Json) -> Json:
    return shapes.each(answer, "task_instances", shapes.instance)


@router.post("/clearTaskInstances")
def clear_task_instances(visit: Visitor, dag_id: str, body: Clearing) -> Json:
    return _references(new.clear(visit, dag_id, body))


@router.post("/updateTaskInstancesState")
def set_task_instances_state(visit: Visitor, dag_id: str, body: WideMarking) -> Json:
    if (body.dag_run_id is None) == (body.execution_date is None):
        raise Refused("give one of dag_run_id and execution_date")
    run_id = body.dag_run_id if body.execution_date is None else runs.at(visit, dag_id, body.execution_date).row.run_id
    target = replace(body.target(dag_id, run_id), dry_run=body.dry_run)
    return _references(new.mark(visit, target, body.task_id, None, body.new_state))


@router.get(ALL, openapi_extra=_INSTANCES)
def get_task_instances(visit: Visitor, dag_id: str, run_id: str, search: Annotated[Search, _instances]) -> Json:
    return _older(new.get_task_instances(visit, dag_id, run_id, search))


@router.post(f"{ALL}/list")
def get_task_instances_batch(visit: Visitor, dag_id: str, run_id: str, body: Json) -> Json:
    return get_task_instances(visit, dag_id, run_id, routing.to_search(body.items(), new.BATCH | RENAMED, LIMIT))


@router.get(f"{ONE}/listMapped", openapi_extra=_INSTANCES)
def get_mapped_task_instances(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, search: Annotated[Search, _instances]
) -> Json:
    return _older(new.get_mapped_task_instances(visit, dag_id, run_id, task_id, search))


@router.get(ONE)
@router.get(MAPPED)
def get_task_instance(visit: Visitor, dag_id: str, run_id: str, task_id: str, map_index: Integer = UNMAPPED) -> Json:
    return shapes.instance(new.get_task_instance(visit, dag_id, run_id, task_id, map_index))


@router.patch(ONE)
@router.patch(MAPPED)
def patch_task_instance(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, body: Marking, map_index: Integer = UNMAPPED
) -> Json:
    new.mark(visit, edits.Target(dag_id, run_id, dry_run=body.dry_run), task_id, map_index, body.new_state)
    return shapes.reference(new.get_task_instance(visit, dag_id, run_id, task_id, map_index))


@router.patch(f"{ONE}/setNote")
@router.patch(f"{MAPPED}/setNote")
def set_task_instance_note(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, body: Note, map_index: Integer = UNMAPPED
) -> Json:
    return shapes.instance(new_shapes.instance(edits.annotate(visit, dag_id, run_id, task_id, map_index, body.note)))


@router.get(f"{ONE}/tries")
@router.get(f"{MAPPED}/tries")
def get_tries(visit: Visitor, dag_id: str, run_id: str, task_id: str, map_index: Integer = UNMAPPED) -> Json:
    return _older(new.get_tries(visit, dag_id, run_id, task_id, map_index))


@router.get(f"{ONE}/tries/{{try_number}}")
@router.get(f"{MAPPED}/tries/{{try_number}}")
def get_try(
    visit: Visitor, dag_id: str, run_id: str, task_id: str, try_number: InPath, map_index: Integer = UNMAPPED
) -> Json:
    return shapes.instance(new.get_try(visit, dag_id, run_id, task_id, try_number, map_index))


@router.get(f"{ONE}/xcomEntries", openapi_extra=_XCOMS)
def get_xcom_entries(visit: Visitor, dag_id: str, run_id: str, task_id: str, search: Annotated[Search, _xcoms]) -> Json:
    return shapes.each(outputs.get_xcom_entries(visit, dag_id, run_id, task_id, search), "xcom_entries", shapes.xcom)


@router.get(f"{ONE}/xcomEntries/{{key:path}}")
def get_xcom_entry(
    visit: Visitor,
    dag_id: str,
    run_id: str,
    task_id: str,
    key: str,
    map_index: Integer = UNMAPPED,
    stringify: bool = True,
) -> Response:
    entry, value = instances.xcom(visit, dag_id, run_id, task_id, map_index, key)
    return outputs.with_value(shapes.xcom(new_shapes.xcom(entry)), value, stringify, "+00:00")


@router.get(f"{ONE}/logs/{{try_number}}")
def get_log(
    visit: Visitor,
    request: Request,
    dag_id: str,
    run_id: str,
    task_id: str,
    try_number: InPath,
    map_index: Integer = UNMAPPED,
    token: outputs.Token = 0,
) -> Response:
    log = logs.of(visit, instances.get(visit, dag_id, run_id, task_id, map_index), try_number)
    pieces = log.stream(visit.installation.database, token)
    if routing.asks_for(request, "application/json"):
        return StreamingResponse(_document(log, pieces), media_type="application/json")
    return StreamingResponse(pieces, media_type="text/plain")


def _document(log: logs.Log, pieces: Iterable[str]) -> Iterator[str]:
    """As in Airflow 2, `content` is Python's spelling of `[(host, text)]`."""
    host = log.launches[0].pod_name if log.launches else ""
    yield f"""{{"continuation_token": "{log.size}", "content": "[('{host}', '"""
    for piece in pieces:
        yield json.dumps(repr(f'"{piece}')[2:-1])[1:-1]  # With a double quote in it, repr uses single ones.
    yield """')]"}"""


router.get(f"{ONE}/dependencies")(new.get_dependencies)
router.get(f"{MAPPED}/dependencies")(new.get_dependencies)
