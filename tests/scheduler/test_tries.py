from datetime import timedelta

import pytest

from dagpod.store import launches
from tests.support.caps import capped
from tests.support.specs import NOW, task


def test_a_run_is_recorded_under_airflows_column_names(world):
    world.register("etl", task("a"), task("b", "a"))
    world.trigger("etl", run_id="first", logical_date=NOW)
    world.claim(*world.launched("a"))
    world.wait(seconds=4)
    world.finish_all()
    assert world.query("SELECT dag_id, run_id, run_type, state, execution_date FROM dag_run") == [
        ("etl", "first", "manual", "success", NOW)
    ]
    rows = world.query("SELECT task_id, run_id, state, try_number, duration FROM task_instance ORDER BY task_id")
    assert rows == [("a", "first", "success", 1, 4), ("b", "first", "success", 1, 0)]


def test_a_retry_waits_for_its_delay_and_gets_a_new_pod(world):
    world.register("etl", task("a", retries=1, retryDelaySeconds=60))
    run = world.trigger("etl")
    [first] = world.launched()
    world.end(first, "failed")
    world.wait(seconds=59)
    assert (world.states(run), world.launched()) == ({"a": "up_for_retry"}, [])
    world.wait(seconds=1)
    [second] = world.launched()
    assert (second.try_number, second.pod_name == first.pod_name) == (2, False)
    world.end(second, "failed", message="no luck")
    assert (world.run(run).state, world.run(run).message) == ("failed", "a failed: no luck")


def test_only_one_process_wins_the_claim(world):
    world.register("etl", task("a"))
    world.trigger("etl")
    [launch] = world.launched()
    world.claim(launch)
    world.claim(launch)
    with pytest.raises(launches.Gone):
        world.claim(launch, uid="another Pod")
    with pytest.raises(launches.Gone):
        world.do(launches.claim, "default", launch.pod_name, "uid", "another process", world.now)


def test_the_first_result_wins(world):
    world.register("etl", task("a"))
    run = world.trigger("etl")
    [launch] = world.launched()
    world.end(launch)
    assert not world.do(launches.finish, launch.id, {"outcome": "lost"}, world.now)
    assert world.states(run) == {"a": "success"}


def test_a_pod_lost_before_its_claim_costs_no_retry_until_the_budget_is_spent(world):
    world.register("etl", task("a"))
    run = world.trigger("etl")
    for _ in range(4):
        [launch] = world.launched()
        assert launch.try_number == 1
        world.end(launch, "lost", claim=False, reason="Evicted")
    assert (world.instances(run)["a"].state, world.instances(run)["a"].reason) == ("failed", "Evicted")


def test_a_rescheduled_sensor_holds_no_pod_and_stays_in_its_try(world):
    world.register("etl", task("a"))
    run = world.trigger("etl")
    world.finish("a", "reschedule", resume_at=(NOW + timedelta(minutes=1)).isoformat())
    world.restart()
    world.wait(seconds=30)
    assert (world.states(run), world.launched()) == ({"a": "up_for_reschedule"}, [])
    world.wait(seconds=30)
    world.finish("a")
    assert (world.instances(run)["a"].try_number, world.run(run).state) == (1, "success")


def test_a_container_past_its_time_is_stopped_and_fails(world):
    box = {"image": "tool", "args": ["{{ ds }}", "{{ ti.try_number }}"]}
    world.register("etl", task("a", container=box, timeoutSeconds=10))
    run = world.trigger("etl")
    [launch] = world.launched()
    assert launch.task.container.args == ["2025-03-10", "1"]
    world.wait(seconds=8)
    world.claim(launch)
    world.wait(seconds=9)
    assert not world.pods.to_stop
    world.wait(seconds=1)
    assert launch.id in world.pods.to_stop
    world.end(launch, "success")
    assert (world.instances(run)["a"].state, world.instances(run)["a"].reason) == ("failed", "TimedOut")


def test_a_run_past_its_time_fails_and_its_pods_are_stopped(world):
    world.register("etl", task("a"), task("b", "a"), runTimeoutSeconds=60)
    run = world.trigger("etl")
    world.wait(seconds=60)
    assert (world.run(run).reason, world.states(run)) == ("RunTimedOut", {"a": "skipped", "b": "skipped"})
    world.end(*world.pods.to_stop.values())
    assert (world.states(run)["a"], world.run(run).active) == ("skipped", False)


@pytest.mark.parametrize(("reported", "purposes"), [(True, ["dag_failure"]), (False, ["task_failure", "dag_failure"])])
def test_callbacks_that_a_tasks_pod_could_not_run_get_a_pod(world, reported, purposes):
    world.register("etl", task("a", callbacks=["failure"]), callbacks=["failure"])
    run = world.trigger("etl")
    world.end(*world.launched(), "lost", reported=reported)
    assert [launch.purpose for launch in world.launched()] == purposes
    world.finish_all()
    assert (world.run(run).state, world.run(run).active) == ("failed", False)


def test_fail_fast_stops_the_rest_but_not_teardowns(world):
    down = task("down", "a", "b", role="teardown", triggerRule="all_done_setup_success")
    world.register("etl", task("a"), task("b"), task("c", "b"), down, failFast=True)
    run = world.trigger("etl")
    world.finish("a", "failed")
    assert world.states(run) == {"a": "failed", "b": "failed", "c": "skipped", "down": "queued"}
    world.finish_all()
    assert world.run(run).state == "failed"


def test_a_run_whose_task_waits_for_one_that_is_left_out_fails(world):
    world.register("etl", task("later", startDate="2030-01-01T00:00:00Z"), task("b", "later"))
    assert world.run(world.trigger("etl")).reason == "Deadlocked"


def test_a_run_finishes_on_the_version_that_it_began_with(world):
    world.register("etl", task("a"), task("b", "a"))
    run = world.trigger("etl")
    world.register("etl", task("a"))
    world.restart()
    world.finish_all()
    assert world.states(run) == {"a": "success", "b": "success"}


def test_each_index_of_a_mapped_group_is_judged_by_its_own_upstreams(world):
    rules = [task(rule, "work", group="g", triggerRule=rule) for rule in ("one_failed", "one_success")]
    work = task("work", "list", group="g")
    world.register("etl", task("list"), work, *rules, groups=[{"id": "g", "expand": {"task": "list"}}])
    run = world.trigger("etl")
    world.finish("list", length=2)
    good, bad = world.launched("work")
    world.end(good)
    assert world.states(run)["one_success[0]"] == "queued"
    assert world.states(run)["one_success[1]"] is None
    world.end(bad, "failed")
    states = world.states(run)
    assert [states["one_failed[0]"], states["one_failed[1]"]] == ["skipped", "queued"]
    assert states["one_success[1]"] == "upstream_failed"


@pytest.mark.parametrize(("length", "state"), [(9_999, "running"), (10_000, "failed")])
@capped(128)
def test_a_run_can_have_ten_thousand_instances_and_no_more(world, length, state):
    world.register("etl", task("list"), task("each", "list", expand={"task": "list"}))
    run = world.trigger("etl")
    world.finish("list", length=length)
    assert world.run(run).state == state
    assert len(world.launched()) == (16 if state == "running" else 0)
