"""What all routes share: how an answer is encoded, and how Airflow's query parameters become a search."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import wraps
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.store.search import TESTS, Filter, Found, Search, kind_of

MOST_PER_PAGE = 1000
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_PARAMETER = re.compile(rf"(.+?)(?:_({'|'.join(TESTS)}))?")
_LOST_PLUS = re.compile(r"(?<=:\d\d) (?=\d\d:\d\d$)")  # An offset's `+` that was not escaped in a URL.

Integer = Annotated[int, Field(ge=-1, lt=2**31)]
InPath = Annotated[int, Path(ge=-1, lt=2**63)]
Many = Annotated[list[str] | None, Query()]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


def encode(content: Any, zone: str = "Z") -> str:
    """In ASCII, which can carry any string that a conf holds."""

    def time(moment: datetime) -> str:
        return moment.isoformat().replace("+00:00", zone)

    return json.dumps(content, default=time)


class _Route(APIRoute):
    """Encodes a handler's result in one step, where FastAPI would first copy and check it."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        status = options.get("status_code") or 200
        zone = "+00:00" if path.startswith(("/api/v1", "/api/experimental")) else "Z"

        @wraps(endpoint)
        def answer(**arguments: Any) -> Response:
            content = endpoint(**arguments)
            if content is None:
                content = Response(status_code=status)
            elif not isinstance(content, Response):
                content = Response(encode(content, zone), status, media_type="application/json")
            response: Response = content
            response.headers.update(_HEADERS)
            return response

        super().__init__(path, answer, **options)


def router(prefix: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[prefix], route_class=_Route)


def collection[T](name: str, found: Found[T] | list[T], shape: Callable[[T], Any]) -> Json:
    items, total = found if isinstance(found, Found) else (found, len(found))
    return {name: [shape(item) for item in items], "total_entries": total}


def to_search(parameters: Iterable[tuple[str, Any]], aliases: Mapping[str, str], limit: int) -> Search:
    """`state=a&state=b`, `start_date_gte=`, `dag_id_pattern=` and so on. A field aliased to "" is left out."""
    given: dict[tuple[str, str], list[Any]] = {}
    for name, value in parameters:
        parts = _PARAMETER.fullmatch(name)
        if parts and value is not None and (field := aliases.get(parts[1], parts[1])):
            values = value if isinstance(value, list) else [value]
            values = [_LOST_PLUS.sub("+", each) if isinstance(each, str) and parts[2] else each for each in values]
            given.setdefault((field, parts[2] or "in"), []).extend(values)
    order = [str(name) for name in given.pop(("order_by", "in"), [])]
    order = ["-" * name.startswith("-") + aliases.get(name.lstrip("-"), name.lstrip("-")) for name in order]
    page = {name: _count(name, given.pop((name, "in"), [value])) for name, value in (("limit", limit), ("offset", 0))}
    filters = tuple(Filter(field, values, test) for (field, test), values in given.items() if values)
    return Search(filters, order, min(page["limit"], MOST_PER_PAGE), page["offset"])


def searching(fields: Mapping[str, Any], limit: int = 50, /, **aliases: str) -> tuple[Json, Any]:
    """For a route that lists things: its `openapi_extra`, and the dependency that gives its handler the search."""

    async def read(request: Request) -> Search:
        return to_search(request.query_params.multi_items(), aliases, limit)

    names = ["limit", "offset", "order_by"]
    for name in [*fields, *(alias for alias, field in aliases.items() if field in fields)]:
        column = fields[aliases.get(name) or name]
        ranged = isinstance(column, sa.ColumnElement) and kind_of(column) in (datetime, float)
        names += [f"{name}_gte", f"{name}_lte"] if ranged else [name]
    documented = {"parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in names]}
    return documented, Depends(read)


def asks_for(request: Request, media_type: str) -> bool:
    """Whether it is the client's first choice."""
    return request.headers.get("accept", "").startswith(media_type)


def masked(body: BaseModel, update_mask: list[str] | None) -> Json:
    """The fields that a PATCH changes: those that it gives or, with a mask, those that the mask names."""
    given = body.model_dump(exclude_unset=True, by_alias=True)
    if not update_mask:
        return given
    names = {name.strip() for entry in update_mask for name in entry.split(",")}
    if missing := names - given.keys():
        raise Refused(f"update_mask names {min(missing)!r}, which the body does not give")
    return {name: given[name] for name in names}


def _count(name: str, values: list[Any]) -> int:
    if len(values) != 1 or not re.fullmatch("[0-9]{1,12}", str(values[0])):
        raise Refused(f"{name} must be one whole number, and not negative")
    return int(values[0])
