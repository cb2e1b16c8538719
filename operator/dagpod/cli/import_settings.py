"""Copying Airflow's pools, Variables and Connections. What dagpod already has stays: a task may have changed it."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from http import HTTPStatus
from typing import Any

from dagpod.cli.client import Client, Json, Refusal
from dagpod.cli.options import Failure
from dagpod.engine.admission import DEFAULT_POOL_SLOTS
from dagpod.importer.settings import Settings
from dagpod.model.task import DEFAULT_POOL
from dagpod.wire import connections

_ABOUT_ONE = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.CONFLICT,
    HTTPStatus.CONTENT_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_CONTENT,
)


def copy_settings(api: Client, found: Settings, overwrite: list[str], *, dry_run: bool) -> Iterator[Json]:
    """Yields what became of each, and never its value."""
    kinds = {"pool": found.pools, "variable": found.variables, "connection": found.connections}
    here = {kind: _existing(api, kind) for kind, entries in kinds.items() if entries}  # A lacking right shows first.
    for kind, existing in here.items():
        for name, body in kinds[kind].items():
            if body is None:
                outcome, detail = "refused", "it was encrypted with another Fernet key"
            elif name in existing and existing[name] == _essence(kind, body):
                outcome, detail = "unchanged", None
            elif _is_set(kind, name, existing) and not any(fnmatchcase(name, pattern) for pattern in overwrite):
                outcome, detail = "kept", "it differs here: --overwrite NAME takes Airflow's"
            elif not dry_run and (detail := _put(api, kind, name, body)):
                outcome = "refused"
            else:
                outcome, detail = "updated" if name in existing else "added", None
            yield {"kind": kind, "name": name, "outcome": outcome, "detail": detail}


def _existing(api: Client, kind: str) -> dict[str, Any]:
    if kind == "pool":
        return {pool["name"]: pool["slots"] for pool in api.items(t"/api/v2/pools", "pools")}
    found: Json = api.get(t"/api/dagpod/{kind}s")
    return found if kind == "variable" else {name: _essence(kind, fields) for name, fields in found.items()}


def _essence(kind: str, body: Json) -> Any:
    """What a task would notice."""
    if kind != "connection":
        return body["slots" if kind == "pool" else "value"]
    fields = {name: value for name, value in body.items() if value and name != "description"}
    return fields | {"conn_type": connections.type_of(body["conn_type"] or "")}


def _is_set(kind: str, name: str, existing: dict[str, Any]) -> bool:
    return name in existing and (kind, name, existing[name]) != ("pool", DEFAULT_POOL, DEFAULT_POOL_SLOTS)


def _put(api: Client, kind: str, name: str, body: Json) -> str | None:
    """Why it was refused, if it was."""
    try:
        api.call("PUT", t"/api/dagpod/{kind}s/{name}", body)
    except Failure as failure:
        if isinstance(failure, Refusal) and failure.status not in _ABOUT_ONE:
            raise
        return str(failure)
    return None
