import json
from datetime import UTC, datetime, timedelta

import pytest

from dagpod.store import actions, search
from tests.support.specs import task

DAG = "/api/v2/dags/etl"
DAY = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def world(world):
    world.now = datetime.now(UTC)
    world.register("etl", task("a"), task("b", "a"), task("c", "b"))
    return world


def failed_run(world, day):
    run = world.trigger("etl", run_id=f"day-{day}", logical_date=DAY + timedelta(days=day))
    world.finish("a")
    world.finish("b", "failed")
    return run


def touched(answer):
    return [(each["dag_run_id"], each["task_id"], each["state"]) for each in answer["task_instances"]]


def test_a_preview_lists_what_the_clear_then_touches_and_changes_nothing(api, world):
    runs = [failed_run(world, day) for day in range(3)]
    before = [(world.run(run), world.instances(run)) for run in runs]
    request = {"start_date": "2025-01-02T00:00:00Z", "end_date": "2025-01-02T12:00:00Z"}
    preview = api.ok("POST", f"{DAG}/clearTaskInstances", request)
    assert touched(preview) == [("day-1", "b", "failed"), ("day-1", "c", "upstream_failed")]
    assert [(world.run(run), world.instances(run)) for run in runs] == before
    assert api.ok("GET", "/api/v2/eventLogs")["event_logs"] == []

    done = api.ok("POST", f"{DAG}/clearTaskInstances", request | {"dry_run": False, "note": "disk was full"})
    assert touched(done) == [("day-1", "b", None), ("day-1", "c", None)]
    assert [world.run(run).state for run in runs] == ["failed", "running", "failed"]
    assert world.instances(runs[1])["b"].note == "disk was full"
    (entry,) = api.ok("GET", "/api/v2/eventLogs")["event_logs"]
    assert (entry["owner"], entry["event"], entry["run_id"]) == ("admin", "clear", "day-1")
    assert json.loads(entry["extra"])["task_ids"] == ["b", "c"]


@pytest.mark.parametrize(("latest", "tasks"), [(None, ["a", "b", "new"]), (False, ["a", "b", "c"])])
def test_a_clear_takes_the_latest_version_unless_told_otherwise(api, world, latest, tasks):
    failed_run(world, 0)
    world.register("etl", task("a"), task("b", "a"), task("new", "b"))
    preview = api.ok("POST", f"{DAG}/dagRuns/day-0/clear", {"run_on_latest_version": latest})
    assert sorted(task_id for _, task_id, _ in touched(preview)) == tasks


def test_one_index_of_a_mapped_task_is_cleared_alone(api, world):
    world.register("etl", task("a", expand={"count": 3}))
    run = world.trigger("etl")
    world.finish("a", "failed")
    api.ok("POST", f"{DAG}/clearTaskInstances", {"task_ids": [["a", 1]], "dry_run": False})
    assert world.states(run) == {"a[0]": "failed", "a[1]": "queued", "a[2]": "failed"}


def test_a_mark_reaches_later_runs_and_lets_each_go_on(api, world):
    runs = [failed_run(world, day) for day in range(3)]
    api.ok("PATCH", f"{DAG}/dagRuns/day-1/taskInstances/b", {"new_state": "success", "include_future": True})
    assert [world.states(run)["c"] for run in runs] == ["upstream_failed", "queued", "queued"]


def test_a_running_run_must_be_cancelled_before_it_is_deleted(api, world):
    world.trigger("etl", run_id="r")
    assert "cancel it first" in api.delete(f"{DAG}/dagRuns/r").json()["detail"]
    assert api.ok("POST", "/api/dagpod/dags/etl/dagRuns/r/cancel")["message"] == "admin cancelled the run"
    assert api.delete(f"{DAG}/dagRuns/r").status_code == 409
    world.finish("a", "failed")
    api.ok("DELETE", f"{DAG}/dagRuns/r")
    assert world.runs("etl") == []


def test_a_dags_history_is_deleted_only_after_its_workflow(api, world):
    failed_run(world, 0)
    assert api.delete(DAG).status_code == 409
    world.do(actions.remove_workflow, "default", "etl", world.now)
    assert api.ok("GET", "/api/v2/dags")["dags"] == []
    assert api.ok("GET", f"{DAG}/dagRuns")["total_entries"] == 1
    assert api.post(f"{DAG}/dagRuns", json={}).status_code == 404
    api.ok("DELETE", DAG)
    assert world.runs("etl") == []


def test_a_held_backlog_is_shown_and_can_be_skipped(api, world):
    midnight = world.now.replace(hour=0, minute=0, second=0, microsecond=0)
    schedule = {"cron": "@daily", "catchup": True, "start_date": midnight - timedelta(days=5)}
    world.register("etl", task("a"), schedule=schedule)
    shown = api.ok("GET", DAG)
    assert (shown["is_paused"], shown["schedule_reason"]) == (True, "BacklogHeld")
    upcoming = api.ok("GET", "/api/dagpod/dags/etl/next", count=3)["runs"]
    assert [datetime.fromisoformat(run["logical_date"]) for run in upcoming] == [
        midnight - timedelta(days=days) for days in (5, 4, 3)
    ]
    assert not api.ok("POST", "/api/dagpod/dags/etl/unpause", {"skip_past": True})["is_paused"]
    (following,) = api.ok("GET", "/api/dagpod/dags/etl/next")["runs"]
    assert datetime.fromisoformat(following["logical_date"]) > midnight


def test_pages_cover_a_list_once_even_where_the_order_ties(api, world, monkeypatch):
    monkeypatch.setattr(search, "COUNTED_AHEAD", 5)
    for day in range(3):
        failed_run(world, day)
    seen, total = [], 1
    while len(seen) < total:
        page = api.ok("GET", "/api/v2/dags/~/dagRuns/~/taskInstances", limit=2, offset=len(seen), order_by="-state")
        seen, total = seen + touched(page), page["total_entries"]
    assert len(set(seen)) == len(seen) == total == 9
    assert [state for *_, state in seen] == ["upstream_failed"] * 3 + ["success"] * 3 + ["failed"] * 3


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("logical_date_gte=2025-01-02T09:00:00+09:00", [1, 2]),
        ("logical_date_lt=2025-01-02T00:00:00Z", [0]),
        ("run_id_pattern=DAY-0|y_2&order_by=-logical_date", [2, 0]),
        ("run_id_prefix_pattern=ay", []),
        ("state=success&state=running", []),
    ],
)
def test_runs_are_filtered(api, world, query, days):
    for day in range(3):
        failed_run(world, day)
    assert [run["dag_run_id"] for run in api.ok("GET", f"{DAG}/dagRuns?{query}")["dag_runs"]] == [
        f"day-{day}" for day in days
    ]


@pytest.mark.parametrize(
    ("request_line", "body", "status", "words"),
    [
        ("GET /api/v2/dags/ETL", None, 404, "Did you mean 'etl'?"),
        (f"GET {DAG}/dagRuns/day0", None, 404, "Did you mean 'day-0'?"),
        (f"GET {DAG}/dagRuns/day-0/taskInstances/bb", None, 404, "Did you mean 'b'?"),
        (f"POST {DAG}/clearTaskInstances", {"task_ids": ["bb"]}, 404, "Did you mean 'b'?"),
        (f"POST {DAG}/clearTaskInstances", {"dryrun": False}, 422, "dryrun"),
        (f"GET {DAG}/dagRuns?stat=failed", None, 400, "cannot be filtered or ordered by 'stat'"),
        (f"GET {DAG}/dagRuns?start_date_gte=2025-01-01T00:00:00", None, 400, "timezone"),
        ("GET /api/v2/dags?paused=maybe", None, 400, "paused: Input should be a valid boolean"),
        (f"GET {DAG}/dagRuns?limit=-1", None, 400, "limit must be"),
        (f"PATCH {DAG}/dagRuns/day-0/taskInstances/b/3", {"new_state": "success"}, 404, "map index 3"),
        (f"GET {DAG}/dagRuns/a%00b", None, 422, "NUL"),
        (f"POST {DAG}/dagRuns", {"dag_run_id": "a b"}, 400, "a run id is"),
        (f"POST {DAG}/dagRuns", {"logical_date": "2025-01-01T00:00:00Z"}, 409, "that logical date: day-0"),
        (f"POST {DAG}/dagRuns", {"data_interval_end": "2025-01-01T00:00:00Z"}, 400, "come together"),
        (f"POST {DAG}/dagRuns", {"conf": {"x": "x" * 200_000}}, 400, "over the limit"),
        (f"POST {DAG}/dagRuns", {"conf": {"x": "x" * 5_000_000}}, 413, "Too Large"),
        ("POST /api/v1/dags/etl/dagRuns", {"conf": "{}"}, 400, "body.conf"),
        ("POST /api/experimental/dags/etl/dag_runs", {"conf": "{"}, 400, "conf is not JSON"),
        ("PATCH /api/v2/dags", {"is_paused": True}, 400, "dag_id_pattern"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_gets_an_answer_that_names_it(api, world, request_line, body, status, words):
    failed_run(world, 0)
    response = api.request(*request_line.split(), json=body)
    assert (response.status_code, words in response.text) == (status, True), response.text
    assert len(world.runs("etl")) == 1


def test_any_text_in_a_conf_comes_back(api):
    conf = {"text": "안녕 \0 \ud800 <b>"}
    api.post(f"{DAG}/dagRuns", content=json.dumps({"conf": conf}), headers={"Content-Type": "application/json"})
    assert api.ok("GET", f"{DAG}/dagRuns")["dag_runs"][0]["conf"] == conf


def test_the_experimental_api_takes_conf_as_a_string(api, world):
    assert api.ok("GET", "/api/experimental/test") == {"status": "OK"}
    made = api.ok("POST", "/api/experimental/dags/etl/dag_runs", {"conf": '{"sday": "20400101"}'})
    assert made["run_id"] == f"manual__{made['execution_date']}"
    assert world.runs("etl")[0].conf == {"sday": "20400101"}
    (listed,) = api.ok("GET", "/api/experimental/dags/etl/dag_runs")
    assert (listed["run_id"], listed["state"]) == (made["run_id"], "running")
    by_date = f"/api/experimental/dags/etl/dag_runs/{made['execution_date']}"
    assert api.ok("GET", by_date) == {"state": "running"}
    assert api.ok("GET", f"{by_date}/tasks/a")["state"] == "queued"
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    untyped = api.post("/api/experimental/dags/etl/dag_runs", content='{"execution_date": "2020-07-24"}', headers=form)
    assert untyped.json()["execution_date"] == "2020-07-24T00:00:00+00:00"
    assert api.get("/api/experimental/dags/elt/dag_runs").json().keys() == {"error"}
