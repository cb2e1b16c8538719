"""Assets and their events."""

from typing import Annotated

from dagpod.model.base import Json
from dagpod.model.instance import UNMAPPED
from dagpod.server.auth import Visitor
from dagpod.server.operations import assets
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, collection
from dagpod.server.rest.v2.shapes import pick
from dagpod.store import lists
from dagpod.store.search import Search

router = routing.router("/api/v2")
_ASSETS, _assets = routing.searching(assets.FIELDS, dag_ids="dag_id", only_active="")
_EVENTS, _events = routing.searching(lists.EVENTS, asset_id="")
_GROUP = "asset"


class NewEvent(Body):
    asset_id: int
    extra: Json | None = None
    partition_key: None = None


def asset(found: assets.Asset) -> Json:
    times = pick(found, "created_at updated_at")
    return {
        "id": assets.id_of(found.name),
        **pick(found, "name uri"),
        **times,
        "group": _GROUP,
        "extra": {},
        "scheduled_dags": [{"dag_id": dag_id, **times} for dag_id in found.consumers],
        "producing_tasks": [{"dag_id": dag_id, "task_id": task_id, **times} for dag_id, task_id in found.producers],
        "consuming_tasks": [],
        "aliases": [],
        "watchers": [],
    }


def event(found: assets.Event) -> Json:
    row, of_run = found.row, "dag_id run_id state logical_date data_interval_start data_interval_end end_date"
    return {
        **pick(row, "id name uri extra timestamp source_dag_id source_run_id source_task_id"),
        "asset_id": assets.id_of(row.name),
        "group": _GROUP,
        "source_map_index": UNMAPPED if row.source_map_index is None else row.source_map_index,
        "created_dagruns": [
            {**pick(run, of_run), "start_date": run.start_date or run.queued_at, "triggering": True}
            for run in found.runs
        ],
    }


@router.get("/assets", openapi_extra=_ASSETS)
def get_assets(visit: Visitor, search: Annotated[Search, _assets]) -> Json:
    return collection("assets", assets.search(visit, search), asset)


@router.get("/assets/events", openapi_extra=_EVENTS)
def get_asset_events(visit: Visitor, search: Annotated[Search, _events], asset_id: int | None = None) -> Json:
    return collection("asset_events", assets.events(visit, search, asset_id), event)


@router.post("/assets/events")
def create_asset_event(visit: Visitor, body: NewEvent) -> Json:
    return event(assets.announce(visit, body.asset_id, body.extra or {}))


@router.get("/assets/{asset_id:int}")
def get_asset(visit: Visitor, asset_id: int) -> Json:
    return asset(assets.get(visit, asset_id))


@router.get("/dags/{dag_id}/dagRuns/{run_id}/upstreamAssetEvents")
def get_upstream_asset_events(visit: Visitor, dag_id: str, run_id: str) -> Json:
    return collection("asset_events", assets.events_behind(visit, dag_id, run_id), event)
