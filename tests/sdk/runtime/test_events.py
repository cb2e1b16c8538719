from types import SimpleNamespace

import pytest

from dagpod.sdk.assets import Asset, AssetAlias, Metadata
from dagpod.sdk.runtime import session
from dagpod.sdk.runtime.events import OutletEvents, TriggeringEvents

TABLE = Asset("table", "s3://lake/table")
UPDATE = {"name": "table", "uri": "s3://lake/table", "extra": {"rows": 3}}
SOURCE = dict.fromkeys(["source_dag_id", "source_run_id", "source_task_id", "source_map_index"])


@pytest.mark.parametrize(("version", "key"), [(2, "s3://lake/table"), (3, TABLE)])
def test_triggering_events_have_each_versions_keys_and_are_found_by_any(monkeypatch, version, key):
    answer = [{**UPDATE, **SOURCE, "alias": "daily", "timestamp": "2024-03-15T00:00:00+00:00"}]
    monkeypatch.setattr(session, "_current", SimpleNamespace(version=version, call=lambda *_: answer))
    events = TriggeringEvents()
    assert list(events) == [key]
    for name in (TABLE, "table", "s3://lake/table", AssetAlias("daily"), Asset.ref(uri="s3://lake/table")):
        assert [(event.extra, event.timestamp.day) for event in events[name]] == [({"rows": 3}, 15)]
    assert events["other"] == []


def test_an_asset_is_updated_through_an_alias():
    events = OutletEvents()
    events.record(Metadata(TABLE, {"rows": 3}, AssetAlias("daily")))
    assert events.updates() == [UPDATE, {**UPDATE, "alias": "daily"}]
