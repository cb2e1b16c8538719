from datetime import timedelta

import pytest

from dagpod.model.errors import Conflict
from dagpod.store import actions, runs, workflows
from dagpod.store.hints import Topic
from tests.support.specs import NOW, task

EMPTY = task("a", kind="empty")


def daily(days_ago=0, **fields):
    return {"cron": "@daily", "startDate": NOW - timedelta(days=days_ago), **fields}


def days(world, name="etl"):
    return [run.logical_date.day for run in world.runs(name)]


def test_a_tick_makes_one_run_across_restarts(world):
    world.register("etl", EMPTY, schedule=daily())
    world.wait(hours=11, minutes=59)
    assert days(world) == []
    for _ in range(3):
        world.restart()
        world.wait(minutes=1)
    assert [(run.run_id, run.state) for run in world.runs("etl")] == [
        ("scheduled__2025-03-11T00:00:00+00:00", "success")
    ]


@pytest.mark.parametrize(("catchup", "expected"), [(True, [11, 12, 13]), (False, [13])])
def test_ticks_missed_while_down_run_only_with_catchup(world, catchup, expected):
    world.register("etl", EMPTY, schedule=daily(catchup=catchup))
    world.restart()
    world.wait(days=3)
    assert days(world) == expected


@pytest.mark.parametrize(
    ("how", "expected"), [({}, [6, 7, 8, 9]), ({"skip_past": True}, []), ({"after": NOW - timedelta(days=3)}, [8, 9])]
)
def test_a_backlog_is_held_until_someone_says_what_to_do(world, how, expected):
    row = world.register("etl", EMPTY, schedule=daily(5, catchup=True, intervals="Elapsed"))
    reason, message = workflows.schedule_condition(row)
    assert (reason, days(world)) == ("BacklogHeld", [])
    assert message.startswith("4 past runs are waiting. `dagpod dags unpause etl`")
    world.do(workflows.unpause, row, world.now, **how)
    assert days(world) == expected
    world.wait(days=1)
    assert days(world) == [*expected, 10]


def test_one_past_interval_is_not_a_backlog(world):
    world.register("etl", EMPTY, schedule=daily(1, catchup=True))
    assert days(world) == [10]


def test_a_manual_run_starts_while_the_schedule_is_held(world):
    world.register("etl", EMPTY, schedule=daily(5, catchup=True), startPaused=True)
    assert world.run(world.trigger("etl")).state == "success"


def test_an_update_that_brings_a_backlog_is_held_and_one_that_removes_it_is_not(world):
    world.register("etl", EMPTY)
    assert world.register("etl", EMPTY, schedule=daily(5, catchup=True)).hold_reason == "BacklogHeld"
    assert world.register("etl", EMPTY, schedule=daily(5)).hold_reason is None


def test_an_update_during_an_accepted_catchup_does_not_hold_it_again(world):
    row = world.register("etl", task("a"), schedule=daily(5, catchup=True), maxActiveRuns=1)
    world.do(workflows.unpause, row, world.now)
    assert world.register("etl", task("b"), schedule=daily(5, catchup=True), maxActiveRuns=1).hold_reason is None


def test_an_update_that_changes_what_intervals_mean_is_held(world):
    world.register("etl", EMPTY, schedule=daily(1))
    assert world.register("etl", EMPTY, schedule=daily(1, intervals="Elapsed")).hold_reason == "IntervalsChanged"


def test_a_database_behind_the_status_holds_the_schedule(world):
    world.register("etl", EMPTY, schedule=daily(1))
    world.do(workflows.confirm, "default", "etl", NOW + timedelta(hours=12))
    world.wait(days=1)
    assert (world.workflow("etl").hold_reason, days(world)) == ("DatabaseBehind", [10])


def test_a_pause_outlives_an_update_and_holds_back_a_scheduled_runs_tasks(world):
    row = world.register("etl", task("a"), task("b", "a"), schedule=daily(1))
    world.do(workflows.pause, row)
    world.register("etl", task("a"), schedule=daily(1))
    world.finish("a")
    world.wait(days=1)
    [run] = world.runs("etl")
    assert (world.launched(), world.instances(run.id)["b"].message) == ([], "The DAG is paused")
    world.do(workflows.unpause, row, world.now)
    assert (days(world), len(world.launched())) == ([10, 11], 2)


def test_catchup_keeps_to_max_active_runs_and_depends_on_past(world):
    tasks = task("a", dependsOnPast=True), task("b", "a")
    world.do(workflows.unpause, world.register("etl", *tasks, schedule=daily(3, catchup=True), maxActiveRuns=2), NOW)
    first, second = world.runs("etl")
    assert [launch.run_pk for launch in world.launched()] == [first.id]
    world.finish("a", "failed")
    assert (days(world), world.launched()) == ([8, 9, 10], [])
    world.do(actions.mark_run, first.id, actions.RunState.SUCCESS, world.now)
    assert [launch.run_pk for launch in world.launched("a")] == [second.id]


def test_wait_for_downstream_waits_for_the_previous_runs_next_task(world):
    world.register("etl", task("a", waitForDownstream=True), task("b", "a"))
    first, second = world.trigger("etl"), world.trigger("etl")
    world.finish("a", run_pk=first)
    assert world.states(second)["a"] is None
    world.finish("b")
    assert world.states(second)["a"] == "queued"


def test_runs_are_unique_by_id_and_by_logical_date(world):
    world.register("etl", EMPTY, schedule=daily())
    tick = NOW + timedelta(hours=12)
    world.trigger("etl", run_id="mine", logical_date=tick)
    for clash in ({"run_id": "mine"}, {"logical_date": tick}):
        with pytest.raises(Conflict):
            world.trigger("etl", **clash)
    assert world.runs("etl")[0].state == "queued"
    world.wait(days=1)
    assert [(run.run_id, run.state) for run in world.runs("etl")] == [("mine", "success")]


def test_applying_a_dagrun_again_finds_its_recorded_run(world):
    row = world.register("etl", EMPTY)
    empty = {"run_id": None, "logical_date": None, "conf": None}
    for uid in ("first", "second"):
        world.wait(seconds=1)
        world.do(runs.trigger_from_object, row, world.now, name="once", uid=uid, **empty)
    assert [(run.run_id, run.object_uid) for run in world.runs("etl")] == [("once", "second")]


def test_failures_in_a_row_hold_the_schedule_until_it_is_unpaused(world):
    row = world.register("etl", task("a"), schedule=daily(), maxConsecutiveFailures=2)
    for _ in range(2):
        world.wait(days=1)
        world.finish("a", "failed")
    world.wait(days=1)
    assert (world.workflow("etl").hold_reason, days(world)) == ("TooManyFailures", [11, 12])
    world.do(workflows.unpause, row, world.now)
    assert days(world) == [11, 12, 13]


def test_a_continuous_schedule_has_one_run_at_a_time(world):
    world.register("etl", task("a"), schedule={"continuous": True, "startDate": NOW})
    world.wait(seconds=5)
    assert len(world.runs("etl")) == 1
    world.finish("a")
    assert [run.state for run in world.runs("etl")] == ["success", "running"]


def test_deleting_a_workflow_stops_it_and_keeps_its_history(world):
    world.register("etl", task("a"), schedule=daily(1))
    world.do(actions.remove_workflow, "default", "etl", world.now)
    world.wait(days=2)
    assert [run.reason for run in world.runs("etl")] == ["Cancelled"]
    assert len(world.pods.to_stop) == 1


def test_assets_start_a_run_once_their_condition_is_met(world):
    condition = {"all": [{"name": "orders"}, {"any": [{"uri": "s3://eu"}, {"name": "us"}]}]}
    world.register("report", EMPTY, schedule={"assets": condition})
    world.register("orders", task("a", outlets=[{"name": "orders"}]))
    world.register("eu", task("a", kind="empty", outlets=[{"name": "europe", "uri": "s3://eu"}]))
    world.trigger("eu")
    world.trigger("orders")
    world.finish("a", "failed")
    assert world.runs("report") == []
    for _ in range(2):
        world.trigger("orders")
        world.finish("a")
    assert [(run.run_type, run.state) for run in world.runs("report")] == [("asset_triggered", "success")]


def test_a_new_leader_asks_first_for_the_workflows_that_have_work(world):
    due = world.register("due", EMPTY, schedule=daily())
    busy = world.register("busy", task("a"))
    world.register("idle", EMPTY)
    world.trigger("busy")
    hints = []
    world.database.subscribe(lambda *hint: hints.append(hint))
    world.restart(epoch=2)
    world.wait(days=1)
    assert {key for topic, key in hints if topic is Topic.UNCONFIRMED} == {due.id, busy.id}
    assert days(world, "due") == []
