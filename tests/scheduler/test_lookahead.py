from datetime import timedelta

import pytest

from dagpod.model.reasons import Reason
from dagpod.scheduler.lookahead import Lookahead
from dagpod.store import actions, launches
from tests.support.specs import task
from tests.support.world import World


@pytest.fixture
def world(database):
    return World(database, lookahead=Lookahead(8, lambda _, entry: entry.id != "large", spacing=timedelta(0)))


def chain(length):
    return [task(f"t{number}", *[f"t{number - 1}"][: bool(number)]) for number in range(length)]


def waiting(world):
    pods = world.pods
    return {launch.task.id: launch for launch in pods.alive.values() if launch.ahead and launch.id not in pods.to_stop}


def test_a_waiting_pod_gets_its_task_only_when_the_upstream_has_ended(world):
    world.register("etl", *chain(2), maxActiveTasks=1)
    run = world.trigger("etl")
    ahead = waiting(world)["t1"]
    assert world.claim(ahead).state == "waiting"
    assert (world.states(run)["t1"], world.instances(run)["t1"].try_number) == (None, 0)
    world.finish("t0")
    assert [launch.pod_name for launch in world.launched()] == [ahead.pod_name]
    world.finish("t1")
    assert world.run(run).state == "success"


def test_waiting_pods_are_bounded_in_each_run_and_over_all(world):
    world.register("etl", *chain(20))
    world.trigger("etl")
    assert list(waiting(world)) == ["t1", "t2", "t3", "t4", "t5", "t6"]
    world.trigger("etl")
    assert sum(launch.ahead for launch in world.pods.alive.values()) == 8


def test_none_is_made_for_a_task_that_is_costly_unlikely_or_has_no_runner(world):
    others = (
        task("large", "t0"),
        task("alarm", "t0", triggerRule="one_failed"),
        task("box", "t0", container={"image": "x"}),
    )
    world.register("etl", *chain(1), *others, task("join", "t0", kind="empty"), task("last", "join"))
    world.trigger("etl")
    assert list(waiting(world)) == ["last"]


@pytest.mark.parametrize("event", ["skip", "cancel", "time", "restart", "quota"])
def test_a_waiting_pod_is_stopped_and_cannot_claim_after(world, event):
    world.register("etl", *chain(2))
    run = world.trigger("etl")
    ahead = waiting(world)["t1"]
    match event:
        case "skip":
            world.finish("t0", "skipped")
        case "cancel":
            world.do(actions.cancel, run, world.now)
        case "time":
            world.wait(seconds=90)
        case "restart":
            world.restart()
            world.settle()
        case "quota":
            world.do(launches.note, world.launched()[0].id, Reason.QUOTA_EXCEEDED, "no room")
    assert ahead.id in world.pods.to_stop
    assert event == "restart" or not waiting(world)
    with pytest.raises(launches.Gone):
        world.claim(ahead)


def test_a_task_whose_waiting_pod_was_lost_gets_a_new_one_and_loses_no_try(world):
    world.register("etl", *chain(2))
    run = world.trigger("etl")
    world.end(waiting(world)["t1"], "lost", claim=False)
    world.finish_all()
    assert (world.run(run).state, world.instances(run)["t1"].try_number) == ("success", 1)


def test_the_pod_is_started_near_the_upstreams_usual_end(world):
    world.register("etl", *chain(2))
    world.trigger("etl")
    world.claim(*world.launched())
    world.wait(minutes=10)
    world.finish_all()
    world.pods.alive.clear()
    world.trigger("etl")
    world.wait(minutes=9)
    assert not waiting(world)
    world.wait(seconds=55)
    assert list(waiting(world)) == ["t1"]


def test_none_is_made_for_a_task_that_would_queue_behind_others(world):
    world.register("etl", *chain(2), task("other"), maxActiveTasks=1)
    world.trigger("etl")
    assert not waiting(world)


def test_waiting_pods_start_one_by_one_and_after_the_pod_that_is_needed_now(database):
    world = World(database, lookahead=Lookahead(8, spacing=timedelta(seconds=1)))
    world.register("etl", *chain(4))
    world.trigger("etl")
    seen = []
    for _ in range(5):
        seen.append(list(waiting(world)))
        world.wait(seconds=1)
    assert seen == [[], ["t1"], ["t1", "t2"], ["t1", "t2", "t3"], ["t1", "t2", "t3"]]
