import ast
import io
import json

import pytest

from dagpod.store import launches, logs, xcoms
from dagpod.wire import limits
from tests.support.specs import task

INSTANCE = "dags/etl/dagRuns/r/taskInstances/a"


@pytest.fixture
def world(world):
    world.register("etl", task("a", retries=1, retry_delay_seconds=0))
    world.trigger("etl", run_id="r")
    return world


def as_task(world, function, *arguments):
    (launch,) = world.launched("a")
    world.do(lambda connection: function(connection, launches.lock(connection, launch.id), *arguments))


def write(world, data):
    as_task(world, lambda connection, row: logs.append(connection, row, row.log_size, data))


def read(api, **parameters):
    response = api.get(f"/api/dagpod/{INSTANCE}/log", params=parameters)
    return response.content, *(response.headers[f"x-log-{name}"] for name in ("start", "size", "try", "complete"))


def test_a_trys_log_is_that_of_all_its_processes_and_ends_with_the_try(api, world):
    write(world, b"first poke\n")
    assert read(api) == (b"first poke\n", "0", "11", "1", "false")
    world.finish("a", "reschedule", resume_at="2999-01-01T00:00:00+00:00")
    assert read(api, offset=11) == (b"", "11", "11", "1", "false")
    world.wait(days=400_000)
    write(world, b"second poke\n")
    assert read(api, offset=6, limit=11) == (b"poke\nsecond", "6", "23", "1", "false")
    world.finish("a", "failed")
    write(world, b"retry\n")
    assert read(api, try_number=1, offset=-5) == (b"poke\n", "18", "23", "1", "true")
    assert read(api) == (b"retry\n", "0", "6", "2", "false")
    assert api.get(f"/api/dagpod/{INSTANCE}/log?try_number=3").status_code == 404


def test_airflows_forms_of_a_log_hold_every_character(api, world):
    text = "[2025-01-01T00:00:00.000Z] INFO - start\n" + "안녕 'a' \"b\" \\ \r\0\n" * 60_000 + "no line break"
    assert len(text.encode()) > limits.MIB
    write(world, text.encode())
    path = f"{INSTANCE}/logs/1"
    assert api.get(f"/api/v1/{path}").text == text
    old = api.get(f"/api/v1/{path}", headers={"Accept": "application/json"}).json()
    assert ast.literal_eval(old["content"])[0][1] == text
    new = api.ok("GET", f"/api/v2/{path}")
    assert new["content"][0] == {"timestamp": "2025-01-01T00:00:00.000Z", "level": "info", "event": "start"}
    assert [entry["event"] for entry in new["content"][1:]] == text.split("\n")[1:]

    write(world, b" yet\n")
    world.finish("a")
    assert api.ok("GET", f"/api/v2/{path}", token=new["continuation_token"]) == {
        "content": [{"event": " yet"}],
        "continuation_token": None,
    }
    lines = api.get(f"/api/v2/{path}", headers={"Accept": "application/x-ndjson"}).text.splitlines()
    assert json.loads(lines[-1]) == {"event": "no line break yet"}


@pytest.mark.parametrize(
    ("stored", "native", "string"),
    [(b'{"a": [1, null]}', {"a": [1, None]}, "{'a': [1, None]}"), (b"NaN", "NaN", "NaN")],
)
def test_an_xcom_comes_as_json_or_as_a_string(api, world, stored, native, string):
    as_task(world, xcoms.put, "a/key", io.BytesIO(stored), world.now)
    assert api.ok("GET", f"/api/v2/{INSTANCE}/xcomEntries/a/key")["value"] == native
    assert api.ok("GET", f"/api/v1/{INSTANCE}/xcomEntries/a/key")["value"] == string
    assert "Did you mean 'a/key'?" in api.get(f"/api/v2/{INSTANCE}/xcomEntries/akey").json()["detail"]


def test_a_large_xcom_comes_whole(api, world):
    value = list(range(300_000))
    as_task(world, xcoms.put, "big", io.BytesIO(json.dumps(value).encode()), world.now)
    assert api.ok("GET", f"/api/v2/{INSTANCE}/xcomEntries/big")["value"] == value


def test_a_pod_is_shown_without_its_environment(api, world):
    (launch,) = world.launched("a")
    container = {"name": "task", "image": "bash", "env": [{"name": "KEY", "value": "hunter2"}]}
    api.kubernetes.pods["default", launch.pod_name] = {
        "spec": {"containers": [container]},
        "status": {"phase": "Pending"},
    }
    api.kubernetes.events["default", launch.pod_name] = [{"reason": "FailedScheduling", "eventTime": "2025"}]
    shown = api.ok("GET", f"/api/dagpod/{INSTANCE}/pod")
    assert (shown["pod"]["phase"], shown["events"][0]["reason"]) == ("Pending", "FailedScheduling")
    assert "hunter2" not in str(shown)


def test_the_source_is_read_from_the_bundle_in_its_own_encoding(served, tmp_path):
    text = "# coding: latin-1\n# café\nfrom airflow.sdk import DAG\nwith DAG('old'):\n    pass\n"
    (tmp_path / "old.py").write_bytes(text.encode("latin-1"))
    served.apply(tmp_path)
    assert served.http.get("/api/v2/dagSources/old").json()["content"] == text
    token = served.http.get("/api/v1/dags/old").json()["file_token"]
    assert served.http.get(f"/api/v1/dagSources/{token}").text == text
