from datetime import UTC, datetime, timedelta

import pytest

from dagpod.model.reasons import Reason
from dagpod.store import launches, logs, pools, workflows
from dagpod.store.tables import lease
from tests.support.specs import task

DAY = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def why(api):
    def ask(dag_id="etl", **parameters):
        answer = api.ok("GET", f"/api/dagpod/dags/{dag_id}/why", **parameters)
        return answer["sentence"], answer["next_step"] or ""

    return ask


def test_a_failure_is_traced_to_its_task_with_the_end_of_its_log(api, world, why):
    world.register("etl", task("a.x"), task("b", "a.x"), task("c", "b"))
    world.trigger("etl", run_id="r", logical_date=DAY)
    (launch,) = world.launched()
    log = b"noise\n" * 5000 + b"Traceback (most recent call last):\nKeyError: 'day'\n"
    world.do(lambda connection: logs.append(connection, launches.lock(connection, launch.id), 0, log))
    world.finish("a.x", "failed", reason="Error", message="KeyError: 'day'")
    sentence, step = why()
    assert sentence == "The run r failed because a.x failed: KeyError: 'day'."
    assert r"`dagpod tasks clear etl -t '^a\.x$' -s 2025-01-01T00:00:00+00:00 -e 2025-01-01T00:00:00+00:00" in step
    assert why(task_id="c")[0] == "c did not run because a.x failed: KeyError: 'day'."
    assert api.ok("GET", "/api/dagpod/dags/etl/why")["log_tail"][-2:] == log.decode().splitlines()[-2:]
    api.kubernetes.rules["admin"] = lambda namespace, verb, resource: resource != "pods/log"
    assert api.ok("GET", "/api/dagpod/dags/etl/why")["log_tail"] == []


def test_running_out_of_memory_names_the_limit_and_the_setting(world, why):
    world.register("etl", task("a", retries=1, retry_delay_seconds=3600))
    world.trigger("etl", run_id="r")
    world.finish("a", "failed", reason="OutOfMemory", message="it passed its limit of 64Mi")
    sentence, step = why(run_id="r", task_id="a")
    assert sentence.startswith("a is tried again at ")
    assert sentence.endswith("because try 1 of 2 failed: it passed its limit of 64Mi.")
    assert step.startswith("Raise resources.limits.memory")


def test_a_wait_is_followed_upstream_to_a_pod_that_cannot_start(world, why):
    world.register("etl", task("a"), task("b", "a"), task("c", "b"))
    world.trigger("etl", run_id="r")
    world.do(launches.note, world.launched()[0].id, Reason.UNSCHEDULABLE, "0/1 nodes are available: Insufficient cpu.")
    sentence, step = why(task_id="c")
    assert sentence == "c waits for b, and a waits for its Pod to start: 0/1 nodes are available: Insufficient cpu."
    assert "resource requests" in step


def test_a_pool_is_judged_as_it_is_now(world, why):
    world.register("etl", task("a", pool="db"))
    world.register("other", task("hog", pool="db", priority=9))
    world.trigger("etl", run_id="r")
    assert why(task_id="a") == (
        "a is ready, but the pool db does not exist or has no slots.",
        "Add slots with `dagpod pools set db 1`.",
    )
    world.trigger("other")
    world.do(pools.put, "default", "db", 1)
    assert why(task_id="a")[0] == "a is ready, but the pool db is full (1 slots)."


def test_a_queued_run_names_what_holds_it(world, why):
    world.register("etl", task("a"), max_active_runs=1)
    world.trigger("etl", run_id="first")
    world.trigger("etl", run_id="second")
    world.trigger("etl", run_id="later", logical_date=DAY.replace(year=2999))
    assert why(run_id="second") == (
        "The run second waits because max_active_runs is reached, by first.",
        "See `dagpod why etl first`, or raise the limit.",
    )
    assert why(run_id="later")[0] == "The run later is not due until 2999-01-01 00:00:00 UTC."


def test_depends_on_past_is_the_engines_own_verdict(world, why):
    world.register("etl", task("a", depends_on_past=True), task("b", "a"))
    world.trigger("etl", logical_date=DAY)
    world.finish("a", "failed")
    world.trigger("etl", run_id="next")
    assert why()[0] == "In the run next, a has depends_on_past, and waits for it to succeed in the previous run."


def test_a_skip_is_traced_to_its_branch(world, why):
    world.register("etl", task("pick"), task("left", "pick"), task("below", "left"))
    world.trigger("etl", run_id="r")
    world.finish("pick", skip=["left"])
    assert why(task_id="below")[0] == "below was skipped because left was skipped: pick left it out."
    assert why(run_id="r")[0] == "The run r succeeded."


def test_a_mapped_task_is_told_by_the_instance_that_matters(world, why):
    world.register("etl", task("a", expand={"count": 4}))
    world.trigger("etl", run_id="r")
    for launch, outcome in zip(world.launched(), ["success", "success", "failed", "failed"], strict=True):
        world.end(launch, outcome, message=None if outcome == "success" else "boom")
    assert why(task_id="a")[0] == "a[2] failed: boom (and 1 more in that state)."
    assert why(task_id="a", map_index=0)[0] == "a[0] succeeded."


def test_a_cancelled_run_says_who_did_it(api, world, why):
    world.register("etl", task("a"))
    world.trigger("etl", run_id="r")
    api.ok("POST", "/api/dagpod/dags/etl/dagRuns/r/cancel")
    assert why()[0] == "The run r failed: admin cancelled the run."


@pytest.mark.parametrize(
    ("fields", "sentence", "step"),
    [
        ({}, "etl has no schedule, so it runs only when someone triggers it.", "dagpod dags trigger etl"),
        ({"start_paused": True}, "etl is paused.", "dagpod dags unpause etl"),
        ({"suspend": True}, "etl is suspended.", "spec.suspend"),
        ({"schedule": {"assets": {"all": [{"name": "a"}, {"name": "b"}]}}}, "etl waits for an update to a and b.", ""),
        (
            {"schedule": {"cron": "@daily", "start_date": DAY.replace(year=2999)}},
            "etl waits for its next run, which is due at 2999-01-01 00:00:00 UTC.",
            "",
        ),
        (
            {"schedule": {"cron": "@daily", "catchup": True, "start_date": DAY, "end_date": DAY + timedelta(days=2)}},
            "The schedule of etl is held. 3 past runs are waiting.",
            "--skip-past",
        ),
    ],
)
def test_an_idle_dag_says_what_would_start_it(world, why, fields, sentence, step):
    world.register("etl", task("a"), **fields)
    assert why()[0] == sentence
    assert step in why()[1]


def test_a_pause_does_not_hide_a_failure(world, why):
    row = world.register("etl", task("a"))
    world.trigger("etl", run_id="r")
    world.finish("a", "failed", message="boom")
    world.do(workflows.pause, row)
    assert why()[0] == "etl is paused. The run r failed because a failed: boom."


def test_a_workflow_that_was_never_ready_gives_its_condition(api, why):
    api.kubernetes.problems["default", "etl"] = "the tasks form a cycle"
    assert why()[0] == "etl is not ready: the tasks form a cycle."


def test_without_a_leader_nothing_else_is_blamed(api, world, why):
    world.register("etl", task("a"))
    world.trigger("etl")
    world.do(lambda connection: connection.execute(lease.delete()))
    assert why()[0] == "No replica of the operator is scheduling."
    assert api.ok("GET", "/health")["scheduler"]["status"] == "unhealthy"
