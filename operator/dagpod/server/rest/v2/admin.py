"""Variables, Connections and pools."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.states import TaskState
from dagpod.server.auth import Visitor
from dagpod.server.operations import connections, pools, variables
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, Many, collection
from dagpod.store.search import Search
from dagpod.wire.sensitive import MASK

router = routing.router("/api/v2")
_VARIABLES, _variables = routing.searching(variables.FIELDS, variable_key="key")
_CONNECTIONS, _connections = routing.searching(connections.FIELDS, conn_id="connection_id")
_POOLS, _pools = routing.searching(pools.FIELDS, pool_name="name", pool="name")


class Described(Body):
    description: str | None = None
    team_name: None = None


class VariableValue(Described):
    value: Any

    def text(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value, indent=2)


class VariableBody(VariableValue):
    key: str


class ConnectionFields(Described):
    conn_type: str | None = None
    host: str | None = None
    login: str | None = None
    password: str | None = None
    schema_: str | None = Field(default=None, alias="schema")
    port: int | None = Field(default=None, ge=0, le=65_535)
    extra: str | None = None


class ConnectionBody(ConnectionFields):
    connection_id: str


class PoolSize(Described):
    slots: int
    include_deferred: Literal[False] = False


class PoolBody(PoolSize):
    name: str


class PoolChange(Described):
    pool: str | None = None
    slots: int | None = None
    include_deferred: Literal[False] | None = None


def variable(found: variables.Variable) -> Json:
    shown = found.masked()
    return {
        "key": shown.key,
        "value": shown.value,
        "description": shown.description,
        "is_encrypted": False,
        "team_name": None,
    }


def connection(found: connections.Connection) -> Json:
    return {"connection_id": found.id, **found.masked(), "team_name": None}


def pool(found: pools.Pool) -> Json:
    states = (TaskState.RUNNING, TaskState.QUEUED, TaskState.SCHEDULED, TaskState.DEFERRED)
    occupied = found.demand[TaskState.RUNNING] + found.demand[TaskState.QUEUED]
    return {
        "name": found.name,
        "slots": found.slots,
        "description": found.description,
        "include_deferred": False,
        "occupied_slots": occupied,
        "open_slots": -1 if found.slots < 0 else found.slots - occupied,
        **{f"{state}_slots": found.demand[state] for state in states},
        "team_name": None,
    }


def same(kind: str, in_path: str, in_body: str | None) -> None:
    if in_body not in (None, in_path):
        raise Refused(f"the body names the {kind} {in_body!r}, but the path names {in_path!r}")


@router.get("/variables", openapi_extra=_VARIABLES)
def get_variables(visit: Visitor, search: Annotated[Search, _variables]) -> Json:
    return collection("variables", variables.search(visit, search), variable)


@router.post("/variables", status_code=201)
def post_variable(visit: Visitor, body: VariableBody) -> Json:
    return variable(variables.create(visit, body.key, body.text(), body.description))


@router.get("/variables/{key:path}")
def get_variable(visit: Visitor, key: str) -> Json:
    return variable(variables.get(visit, key))


@router.patch("/variables/{key:path}")
def patch_variable(visit: Visitor, key: str, body: VariableBody, update_mask: Many = None) -> Json:
    same("Variable", key, body.key)
    changes = routing.masked(body, update_mask)
    return variable(
        variables.update(visit, key, body.text() if "value" in changes else None, changes.get("description"))
    )


@router.delete("/variables/{key:path}", status_code=204)
def delete_variable(visit: Visitor, key: str) -> None:
    variables.delete(visit, key)


@router.get("/connections", openapi_extra=_CONNECTIONS)
def get_connections(visit: Visitor, search: Annotated[Search, _connections]) -> Json:
    return collection("connections", connections.search(visit, search), connection)


@router.post("/connections", status_code=201)
def post_connection(visit: Visitor, body: ConnectionBody) -> Json:
    return connection(connections.create(visit, body.connection_id, _checked(routing.masked(body, None))))


@router.get("/connections/{connection_id:path}")
def get_connection(visit: Visitor, connection_id: str) -> Json:
    return connection(connections.get(visit, connection_id))


@router.patch("/connections/{connection_id:path}")
def patch_connection(visit: Visitor, connection_id: str, body: ConnectionBody, update_mask: Many = None) -> Json:
    same("Connection", connection_id, body.connection_id)
    return connection(connections.update(visit, connection_id, _checked(routing.masked(body, update_mask))))


@router.delete("/connections/{connection_id:path}", status_code=204)
def delete_connection(visit: Visitor, connection_id: str) -> None:
    connections.delete(visit, connection_id)


@router.get("/pools", openapi_extra=_POOLS)
def get_pools(visit: Visitor, search: Annotated[Search, _pools]) -> Json:
    return collection("pools", pools.search(visit, search), pool)


@router.post("/pools", status_code=201)
def post_pool(visit: Visitor, body: PoolBody) -> Json:
    return pool(pools.create(visit, body.name, body.slots, body.description))


@router.get("/pools/{name:path}")
def get_pool(visit: Visitor, name: str) -> Json:
    return pool(pools.get(visit, name))


@router.patch("/pools/{name:path}")
def patch_pool(visit: Visitor, name: str, body: PoolChange, update_mask: Many = None) -> Json:
    same("pool", name, body.pool)
    changes = routing.masked(body, update_mask)
    return pool(pools.update(visit, name, changes.get("slots"), changes.get("description")))


@router.delete("/pools/{name:path}", status_code=204)
def delete_pool(visit: Visitor, name: str) -> None:
    pools.delete(visit, name)


def _checked(fields: Json) -> Json:
    if fields.get("extra") not in (None, "", MASK) and not connections.is_json_object(fields["extra"]):
        raise Refused("a Connection's extra must be a JSON object")
    return fields
