"""Assets and their events. An asset exists because a DAG or an event names it, and its id follows from its name."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from dagpod.engine.assets import keys_in
from dagpod.model.base import Json
from dagpod.model.errors import NotFound
from dagpod.model.schedule import AssetCondition
from dagpod.server.operations import runs
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import assets, lists
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Found, Search


@dataclass(slots=True)
class Asset:
    name: str
    uri: str
    created_at: datetime
    updated_at: datetime
    producers: list[tuple[str, str]] = field(default_factory=list)  # A DAG and a task.
    consumers: list[str] = field(default_factory=list)


class Event(NamedTuple):
    row: Record
    runs: list[Record]  # Those that it started.


FIELDS: dict[str, Callable[[Asset], Any]] = {
    "id": lambda asset: id_of(asset.name),
    "name": lambda asset: asset.name,
    "uri": lambda asset: asset.uri,
    "dag_id": lambda asset: asset.consumers + [dag_id for dag_id, _ in asset.producers],
}


def id_of(name: str) -> int:
    """Small enough for JavaScript."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6])


def search(visit: Visit, wanted: Search) -> Found[Asset]:
    visit.require("list", "workflows")
    return wanted.among(_all(visit), FIELDS)


def get(visit: Visit, reference: int | str) -> Asset:
    """By its id or its URI."""
    visit.require("get", "workflows")
    return _find(visit, reference)


def events(visit: Visit, wanted: Search, asset_id: int | None) -> Found[Event]:
    visit.require("list", "dagruns")
    if asset_id is not None:
        wanted = wanted.within(Filter("name", [asset.name for asset in _all(visit) if id_of(asset.name) == asset_id]))
    rows, total = lists.events(visit.connection, visit.namespace, wanted)
    return Found(_with_runs(visit, rows), total)


def events_behind(visit: Visit, dag_id: str, run_id: str) -> list[Event]:
    return _with_runs(visit, assets.behind(visit.connection, runs.get(visit, dag_id, run_id).row.id))


def announce(visit: Visit, reference: int | str, extra: Json) -> Event:
    """Report an update from outside. It may start runs, so it takes the right to."""
    visit.require("create", "dagruns")
    asset = _find(visit, reference)
    extra = extra | {"from_rest_api": True}
    row = assets.record(
        visit.connection, visit.namespace, {"name": asset.name, "uri": asset.uri, "extra": extra}, visit.now
    )
    visit.record("asset_event", asset=asset.name)
    return Event(row, [])


def _find(visit: Visit, reference: int | str) -> Asset:
    known = _all(visit)
    if found := next((asset for asset in known if reference in (id_of(asset.name), asset.uri)), None):
        return found
    if isinstance(reference, int):
        raise NotFound(f"there is no asset with the id {reference}")
    raise not_found(f"there is no asset {reference!r}", reference, [asset.uri for asset in known])


def _all(visit: Visit) -> list[Asset]:
    by_name = {row.name: Asset(*row) for row in lists.updated_assets(visit.connection, visit.namespace)}
    dags = [row for row in lists.dags(visit.connection, visit.namespace) if not row.deleted]
    for dag in dags:
        for task_id, name, uri in dag.summary["outlets"]:
            asset = by_name.setdefault(name, Asset(name, uri, dag.first_seen, dag.created_at))
            asset.producers.append((dag.dag_id, task_id))
    by_uri = {asset.uri: asset for asset in by_name.values()}
    for dag in dags:
        for key in set(keys_in(AssetCondition.model_validate(dag.summary["assets"] or {}))):
            kind, _, text = key.partition(":")
            known = by_uri.get(text) if kind == "uri" else None
            asset = known or by_name.setdefault(text, Asset(text, text, dag.first_seen, dag.created_at))
            asset.consumers.append(dag.dag_id)
    return sorted(by_name.values(), key=lambda asset: asset.name)


def _with_runs(visit: Visit, rows: list[Record]) -> list[Event]:
    found = {row.id: Event(row, []) for row in rows}
    for run in lists.runs_after(visit.connection, list(found)):
        found[run.asset_event_id].runs.append(run)
    return list(found.values())
