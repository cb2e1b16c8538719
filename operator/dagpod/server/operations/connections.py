"""Connections. They are Secrets, so each operation needs the matching verb on Secrets."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from dagpod.model.base import Json
from dagpod.model.errors import Conflict, Refused
from dagpod.server.operations import masks
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store.search import Found, Search
from dagpod.wire import connections, limits
from dagpod.wire.sensitive import MASK

_ID = re.compile(rf"[\w#!().:/\\-]{{1,{limits.ID_LENGTH}}}")
_UNREADABLE = "neither Airflow's JSON form nor a URI with its special characters percent-encoded"


class Connection(NamedTuple):
    id: str
    fields: Json  # Each of `connections.FIELDS`. `extra` is text.

    def masked(self) -> Json:
        password, extra = self.fields["password"], self.fields["extra"]
        extra = extra and (masks.hide(extra, "extra") if is_json_object(extra) else MASK)
        return self.fields | {"password": password and MASK, "extra": extra}


def _reader(name: str) -> Callable[[Connection], Any]:
    return lambda connection: connection.fields[name]


FIELDS = {name: _reader(name) for name in ("conn_type", "description", "host", "port")}
FIELDS |= dict.fromkeys(("id", "connection_id"), lambda connection: connection.id)


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError, RecursionError:
        return False


def read(text: str) -> Json:
    """The fields of a Connection in either of its forms."""
    try:
        return _complete(json.loads(text) if text.lstrip().startswith("{") else connections.read_uri(text.strip()))
    except ValueError, TypeError:
        raise Refused(f"the Connection is {_UNREADABLE}") from None


def search(visit: Visit, wanted: Search) -> Found[Connection]:
    return wanted.among(export(visit), FIELDS)


def export(visit: Visit) -> list[Connection]:
    visit.require("list", "secrets")
    return [_stored(*entry) for entry in sorted(visit.installation.secrets.all(visit.namespace, "connection").items())]


def get(visit: Visit, connection_id: str) -> Connection:
    visit.require("get", "secrets")
    return _existing(visit, connection_id)


def create(visit: Visit, connection_id: str, fields: Json) -> Connection:
    visit.require("create", "secrets")
    if visit.installation.secrets.get(visit.namespace, "connection", connection_id) is not None:
        raise Conflict(f"the Connection {connection_id!r} already exists")
    return put(visit, connection_id, fields)


def update(visit: Visit, connection_id: str, changes: Json) -> Connection:
    """What is not given stays as it is, and so does what is still masked."""
    visit.require("patch", "secrets")
    old = _existing(visit, connection_id).fields
    fields = old | changes
    for name in ("password", "extra"):
        if fields[name]:
            fields[name] = old[name] if fields[name] == MASK else masks.restore(fields[name], name, old[name])
    return put(visit, connection_id, fields)


def put(visit: Visit, connection_id: str, fields: Json) -> Connection:
    secrets = visit.installation.secrets
    visit.require_write("secrets", lambda: secrets.get(visit.namespace, "connection", connection_id) is not None)
    if not _ID.fullmatch(connection_id):
        raise Refused(f"a Connection's id is up to {limits.ID_LENGTH} letters, digits and _-.:#!()/\\")
    fields = _complete(fields)
    if not fields["conn_type"]:
        raise Refused("a Connection needs a conn_type")
    visit.record("set_connection", connection_id=connection_id)
    given = {name: str(value) for name, value in fields.items() if value is not None}
    secrets.put_connection(visit.namespace, connection_id, given)
    return Connection(connection_id, fields)


def delete(visit: Visit, connection_id: str) -> None:
    visit.require("delete", "secrets")
    _existing(visit, connection_id)
    visit.record("delete_connection", connection_id=connection_id)
    visit.installation.secrets.delete_connection(visit.namespace, connection_id)


def _existing(visit: Visit, connection_id: str) -> Connection:
    known = visit.installation.secrets.all(visit.namespace, "connection")
    if connection_id not in known:
        suggested = known if visit.may("list", "secrets") else ()
        raise not_found(f"there is no Connection {connection_id!r}", connection_id, suggested)
    return _stored(connection_id, known[connection_id])


def _stored(connection_id: str, text: str) -> Connection:
    """One broken Secret must not hide the others, and must be possible to replace or delete."""
    try:
        return Connection(connection_id, read(text))
    except Refused:
        return Connection(connection_id, _complete({"description": f"Its Secret holds {_UNREADABLE}"}))


def _complete(given: Json) -> Json:
    fields = {name: None if given.get(name) is None else str(given[name]) for name in connections.FIELDS}
    extra = json.dumps(given["extra"]) if isinstance(given.get("extra"), dict) else fields["extra"]
    kind, port = connections.type_of(fields["conn_type"] or ""), int(fields["port"]) if fields["port"] else None
    return fields | {"conn_type": kind, "port": port, "extra": extra}
