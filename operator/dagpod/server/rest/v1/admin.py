"""Variables, Connections, pools, datasets, import errors and the version."""

from typing import Annotated

from pydantic import Field

from dagpod.model.base import Json
from dagpod.server.auth import Visitor
from dagpod.server.operations import assets, connections, pools, variables
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, InPath, Many
from dagpod.server.rest.v1 import shapes
from dagpod.server.rest.v1.dags import LIMIT, RUN
from dagpod.server.rest.v1.shapes import each, without
from dagpod.server.rest.v2 import admin as new
from dagpod.server.rest.v2 import assets as new_assets
from dagpod.server.rest.v2 import records
from dagpod.store import lists
from dagpod.store.search import Search

router = routing.router("/api/v1")
_VARIABLES, _variables = routing.searching(variables.FIELDS, LIMIT)
_CONNECTIONS, _connections = routing.searching(connections.FIELDS, LIMIT)
_POOLS, _pools = routing.searching(pools.FIELDS, LIMIT)
_DATASETS, _datasets = routing.searching(assets.FIELDS, LIMIT, dag_ids="dag_id")
_EVENTS, _events = routing.searching(lists.EVENTS, LIMIT, dataset_id="")
_ERRORS, _errors = routing.searching(lists.IMPORT_ERRORS, LIMIT, import_error_id="id")


class ConnectionChange(new.ConnectionBody):
    connection_id: str = ""


class PoolChange(new.PoolChange):
    pool: str | None = Field(default=None, validation_alias="name")


class NewEvent(Body):
    dataset_uri: str
    extra: Json | None = None


def _older(answer: Json) -> Json:
    """Airflow 2 never returns a password, not even a masked one."""
    return without(answer, "team_name is_encrypted password bundle_name")


def _events_of(answer: Json) -> Json:
    return each(answer, "asset_events", shapes.dataset_event, "dataset_events")


@router.get("/variables", openapi_extra=_VARIABLES)
def get_variables(visit: Visitor, search: Annotated[Search, _variables]) -> Json:
    return each(new.get_variables(visit, search), "variables", _older)


@router.post("/variables")
def post_variable(visit: Visitor, body: new.VariableBody) -> Json:
    """As in Airflow 2, this replaces a Variable that exists."""
    return _older(new.variable(variables.put(visit, body.key, body.text(), body.description)))


@router.get("/variables/{key:path}")
def get_variable(visit: Visitor, key: str) -> Json:
    return _older(new.get_variable(visit, key))


@router.patch("/variables/{key:path}")
def patch_variable(visit: Visitor, key: str, body: new.VariableBody, update_mask: Many = None) -> Json:
    return _older(new.patch_variable(visit, key, body, update_mask))


@router.get("/connections", openapi_extra=_CONNECTIONS)
def get_connections(visit: Visitor, search: Annotated[Search, _connections]) -> Json:
    return each(new.get_connections(visit, search), "connections", lambda found: without(_older(found), "extra"))


@router.post("/connections")
def post_connection(visit: Visitor, body: new.ConnectionBody) -> Json:
    return _older(new.post_connection(visit, body))


@router.get("/connections/{connection_id:path}")
def get_connection(visit: Visitor, connection_id: str) -> Json:
    return _older(new.get_connection(visit, connection_id))


@router.patch("/connections/{connection_id:path}")
def patch_connection(visit: Visitor, connection_id: str, body: ConnectionChange, update_mask: Many = None) -> Json:
    body.connection_id = body.connection_id or connection_id
    return _older(new.patch_connection(visit, connection_id, body, update_mask))


@router.get("/pools", openapi_extra=_POOLS)
def get_pools(visit: Visitor, search: Annotated[Search, _pools]) -> Json:
    return each(new.get_pools(visit, search), "pools", _older)


@router.post("/pools")
def post_pool(visit: Visitor, body: new.PoolBody) -> Json:
    return _older(new.post_pool(visit, body))


@router.get("/pools/{name:path}")
def get_pool(visit: Visitor, name: str) -> Json:
    return _older(new.get_pool(visit, name))


@router.patch("/pools/{name:path}")
def patch_pool(visit: Visitor, name: str, body: PoolChange, update_mask: Many = None) -> Json:
    named = [entry.replace("name", "pool") for entry in update_mask or ()]
    return _older(new.patch_pool(visit, name, body, named))


@router.get("/datasets", openapi_extra=_DATASETS)
def get_datasets(visit: Visitor, search: Annotated[Search, _datasets]) -> Json:
    return each(new_assets.get_assets(visit, search), "assets", shapes.dataset, "datasets")


@router.get("/datasets/events", openapi_extra=_EVENTS)
def get_dataset_events(visit: Visitor, search: Annotated[Search, _events], dataset_id: int | None = None) -> Json:
    return _events_of(new_assets.get_asset_events(visit, search, dataset_id))


@router.post("/datasets/events")
def create_dataset_event(visit: Visitor, body: NewEvent) -> Json:
    return shapes.dataset_event(new_assets.event(assets.announce(visit, body.dataset_uri, body.extra or {})))


@router.get("/datasets/{uri:path}")
def get_dataset(visit: Visitor, uri: str) -> Json:
    return shapes.dataset(new_assets.asset(assets.get(visit, uri)))


@router.get(f"{RUN}/upstreamDatasetEvents")
def get_upstream_dataset_events(visit: Visitor, dag_id: str, run_id: str) -> Json:
    return _events_of(new_assets.get_upstream_asset_events(visit, dag_id, run_id))


@router.get("/importErrors", openapi_extra=_ERRORS)
def get_import_errors(visit: Visitor, search: Annotated[Search, _errors]) -> Json:
    return each(records.get_import_errors(visit, search), "import_errors", _older)


@router.get("/importErrors/{error_id}")
def get_import_error(visit: Visitor, error_id: InPath) -> Json:
    return _older(records.get_import_error(visit, error_id))


router.delete("/variables/{key:path}", status_code=204)(new.delete_variable)
router.delete("/connections/{connection_id:path}", status_code=204)(new.delete_connection)
router.delete("/pools/{name:path}", status_code=204)(new.delete_pool)
router.get("/version")(records.get_version)
