"""Asset events as tasks see them: those that started the run, an inlet's history, and what a task adds to its own."""

from collections import UserDict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagpod.sdk.assets import Asset, AssetAlias
from dagpod.sdk.runtime import session
from dagpod.sdk.runtime.dagrun import DagRun, Moment

if TYPE_CHECKING:
    from dagpod.wire import messages


def _name(asset: Any) -> str:
    return asset if isinstance(asset, str) else str(asset.name or asset.uri)


class AssetEvent:
    timestamp = Moment("timestamp")

    def __init__(self, record: messages.AssetEvent) -> None:
        self.record = record
        self.asset = self.dataset = Asset(name=record["name"], uri=record["uri"])
        self.uri = record["uri"]
        self.extra = record["extra"]
        self.source_dag_id = record["source_dag_id"]
        self.source_run_id = record["source_run_id"]
        self.source_task_id = record["source_task_id"]
        self.source_map_index = record["source_map_index"]

    def __repr__(self) -> str:
        return f"AssetEvent(uri={self.uri!r}, extra={self.extra!r}, source_run_id={self.source_run_id!r})"

    @cached_property
    def source_dag_run(self) -> DagRun | None:
        return next(iter(DagRun.find(self.source_dag_id, self.source_run_id)), None) if self.source_run_id else None

    @property
    def source_task_instance(self) -> Any:
        if not (self.source_dag_run and self.source_task_id):
            return None
        index = self.source_map_index
        return self.source_dag_run.get_task_instance(self.source_task_id, map_index=-1 if index is None else index)


def _events(query: messages.AssetEventQuery) -> list[AssetEvent]:
    return [AssetEvent(record) for record in session.current().call("asset-events", query)]


class TriggeringEvents(UserDict[Any, list[AssetEvent]]):
    """Its keys are URIs in Airflow 2 and assets in 3. An asset, an alias, a name or a URI looks events up in both."""

    def __init__(self) -> None:
        """Nothing is fetched until `data` is read."""

    @cached_property
    def data(self) -> dict[Any, list[AssetEvent]]:  # type: ignore[override]
        current = session.current()
        found: dict[Any, list[AssetEvent]] = {}
        for event in _events({}):
            found.setdefault(event.uri if current.version == 2 else event.asset, []).append(event)
        return found

    def __getitem__(self, key: Any) -> list[AssetEvent]:
        name = _name(key)
        events = (event for group in self.data.values() for event in group)
        return [event for event in events if name in (event.record["name"], event.uri, event.record.get("alias"))]

    def __contains__(self, key: object) -> bool:
        return bool(self[key])


class InletEvents:
    def __init__(self, inlets: Sequence[Any]) -> None:
        self._inlets = inlets

    def __iter__(self) -> Iterator[Any]:
        return iter(self._inlets)

    def __len__(self) -> int:
        return len(self._inlets)

    def __getitem__(self, key: Any) -> list[AssetEvent]:
        return _events({"name": _name(self._inlets[key] if isinstance(key, int) else key)})


class OutletEvent:
    def __init__(self, outlet: Any) -> None:
        self.outlet = outlet
        self.extra: dict[str, Any] = {}
        self.added: list[messages.AssetUpdate] = []

    def add(self, asset: Any, extra: dict[str, Any] | None = None) -> None:
        """Update an asset through this alias."""
        if not isinstance(self.outlet, AssetAlias | str):
            raise TypeError(f"assets can be added only to an alias, which {self.outlet!r} is not")
        self.added.append({**_update(asset, extra or {}), "alias": _name(self.outlet)})


def _update(asset: Any, extra: dict[str, Any]) -> messages.AssetUpdate:
    return {"name": _name(asset), "uri": getattr(asset, "uri", None) or _name(asset), "extra": extra}


class OutletEvents:
    def __init__(self) -> None:
        self._events: dict[str, OutletEvent] = {}

    def __iter__(self) -> Iterator[Any]:
        return (event.outlet for event in self._events.values())

    def __len__(self) -> int:
        return len(self._events)

    def __getitem__(self, outlet: Any) -> OutletEvent:
        return self._events.setdefault(_name(outlet), OutletEvent(outlet))

    def record(self, metadata: Any) -> None:
        """Take a `Metadata` that the task yielded."""
        self[metadata.asset].extra.update(metadata.extra)
        if metadata.alias:
            self[metadata.alias].add(metadata.asset, metadata.extra)

    def updates(self) -> list[messages.AssetUpdate]:
        events = self._events.values()
        own = [_update(event.outlet, event.extra) for event in events if event.extra]
        return own + [update for event in events for update in event.added]
