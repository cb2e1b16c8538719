"""What tasks leave behind: logs and XComs. Either can be large, so neither is held in memory as objects."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from dagpod.model.base import Json
from dagpod.model.instance import UNMAPPED
from dagpod.server.auth import Visitor
from dagpod.server.operations import instances, logs
from dagpod.server.rest import routing
from dagpod.server.rest.routing import InPath, Integer, collection
from dagpod.server.rest.v2 import shapes
from dagpod.server.rest.v2.instances import ONE
from dagpod.store import lists
from dagpod.store.search import Search
from dagpod.wire import limits

router = routing.router(f"/api/v2/dags/{{dag_id}}{ONE}")
_XCOMS, _xcoms = routing.searching(lists.XCOMS, xcom_key="key", map_index_filter="map_index")
_STAMPED = re.compile(r"\[(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)\] ([A-Z]+) - (.*)")
_PARSED_BYTES = limits.MIB

Token = Annotated[int, Query(ge=0, description="The continuation_token of an earlier answer")]


def with_value(fields: Json, value: bytes, stringify: bool, zone: str = "Z") -> Response:
    """`stringify` gives Python's spelling of a value or, of a large one, its JSON text."""
    if len(value) <= _PARSED_BYTES:
        parsed = json.loads(value, parse_constant=str)  # NaN is not JSON.
        value = json.dumps(str(parsed) if stringify else parsed).encode()
    elif stringify:
        value = json.dumps(value.decode()).encode()
    body = b"".join([routing.encode(fields, zone)[:-1].encode(), b', "value": ', value, b"}"])
    return Response(body, media_type="application/json")


@router.get("/xcomEntries", openapi_extra=_XCOMS)
def get_xcom_entries(visit: Visitor, dag_id: str, run_id: str, task_id: str, search: Annotated[Search, _xcoms]) -> Json:
    return collection("xcom_entries", instances.search_xcoms(visit, dag_id, run_id, task_id, search), shapes.xcom)


@router.get("/xcomEntries/{key:path}")
def get_xcom_entry(
    visit: Visitor,
    dag_id: str,
    run_id: str,
    task_id: str,
    key: str,
    map_index: Integer = UNMAPPED,
    stringify: bool = False,
) -> Response:
    entry, value = instances.xcom(visit, dag_id, run_id, task_id, map_index, key)
    return with_value(shapes.xcom(entry), value, stringify)


@router.get("/logs/{try_number}")
def get_log(
    visit: Visitor,
    request: Request,
    dag_id: str,
    run_id: str,
    task_id: str,
    try_number: InPath,
    map_index: Integer = UNMAPPED,
    token: Token = 0,
) -> Response:
    log = logs.of(visit, instances.get(visit, dag_id, run_id, task_id, map_index), try_number)
    pieces = map(_entries, log.stream(visit.installation.database, token))
    following = None if log.complete else str(log.size)
    if routing.asks_for(request, "application/x-ndjson"):
        lines = ("".join(f"{json.dumps(entry)}\n" for entry in piece) for piece in pieces)
        headers = {"Airflow-Continuation-Token": following} if following else None
        return StreamingResponse(lines, headers=headers, media_type="application/x-ndjson")
    return StreamingResponse(_document(pieces, following), media_type="application/json")


def _entries(text: str) -> list[Json]:
    return [_entry(line) for line in text.removesuffix("\n").split("\n")] if text else []


def _entry(line: str) -> Json:
    if stamped := _STAMPED.fullmatch(line):
        return {"timestamp": stamped[1], "level": stamped[2].lower(), "event": stamped[3]}
    return {"event": line}


def _document(pieces: Iterable[list[Json]], following: str | None) -> Iterator[str]:
    yield f'{{"continuation_token": {json.dumps(following)}, "content": ['
    for number, piece in enumerate(filter(None, pieces)):
        yield "," * bool(number) + json.dumps(piece)[1:-1]
    yield "]}"
