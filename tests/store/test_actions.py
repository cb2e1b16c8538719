import pytest

from dagpod.engine.selection import Selection
from dagpod.model.states import TaskState
from dagpod.store import actions, launches
from tests.support.specs import task

CHAIN = task("a"), task("b", "a", retries=1, retryDelaySeconds=0), task("c", "b")


def failed_run(world, **keywords):
    world.register("etl", *CHAIN)
    run = world.trigger("etl", **keywords)
    world.finish("a")
    world.finish("b", "failed")
    world.finish("b", "failed")
    assert world.states(run) == {"a": "success", "b": "failed", "c": "upstream_failed"}
    return run


def test_clearing_failed_tasks_runs_them_again_with_their_retries(world):
    run = failed_run(world)
    touched = world.do(actions.clear, run, Selection(only_failed=True), world.now)
    assert [(entry.task_id, entry.state) for entry in touched] == [("b", "failed"), ("c", "upstream_failed")]
    world.finish("b", "failed")
    world.finish_all()
    assert world.run(run).state == "success"
    assert [row.try_number for row in world.instances(run).values()] == [1, 4, 1]


@pytest.mark.parametrize(
    ("original", "expected"),
    [(True, {"c": "success"}), (False, {"c": "removed", "d": "success"})],
)
def test_clearing_takes_the_latest_version_unless_told_otherwise(world, original, expected):
    run = failed_run(world)
    world.register("etl", *CHAIN[:2], task("d", "b"))
    world.do(actions.clear, run, Selection(["b"], downstream=True), world.now, original_version=original)
    world.finish_all()
    assert world.states(run) == {"a": "success", "b": "success"} | expected


def test_a_cleared_task_starts_again_only_once_its_old_pod_has_ended(world):
    world.register("etl", task("a"))
    run = world.trigger("etl")
    [old] = world.launched()
    world.claim(old)
    world.do(actions.clear, run, Selection(), world.now)
    assert (world.states(run), world.launched(), list(world.pods.to_stop)) == ({"a": "restarting"}, [old], [old.id])
    world.end(old, "success")
    assert (world.states(run), [launch.try_number for launch in world.launched()]) == ({"a": "queued"}, [2])


def test_a_cleared_mapped_task_follows_its_new_length(world):
    world.register("etl", task("list"), task("each", "list", expand={"task": "list"}), task("sum", "each"))
    run = world.trigger("etl")
    for length, expected in ((3, "sss"), (1, "srr"), (4, "ssss")):
        world.finish("list", length=length)
        world.finish_all()
        assert "".join(state[0] for name, state in world.states(run).items() if "[" in name) == expected
        assert world.run(run).state == "success"
        world.do(actions.clear, run, Selection(), world.now)


def test_a_task_that_a_branch_left_out_stays_skipped_when_cleared(world):
    world.register("etl", task("pick"), task("other", "pick"))
    run = world.trigger("etl")
    world.finish("pick", skip=["other"])
    world.do(actions.clear, run, Selection(["other"]), world.now)
    assert (world.states(run)["other"], world.run(run).state) == ("skipped", "success")


def test_clearing_a_task_clears_its_setup_and_teardown(world):
    down = task("down", "up", "work", role="teardown", triggerRule="all_done_setup_success")
    world.register("etl", task("up", role="setup"), task("work", "up"), down, task("other"))
    run = world.trigger("etl")
    world.finish_all()
    touched = world.do(actions.clear, run, Selection(["work"]), world.now)
    assert {entry.task_id for entry in touched} == {"up", "work", "down"}


def test_marking_a_task_successful_lets_the_run_go_on(world):
    run = failed_run(world)
    world.do(actions.mark, run, Selection(["b"]), TaskState.SUCCESS, world.now)
    assert world.states(run) == {"a": "success", "b": "success", "c": "queued"}


def test_a_late_report_does_not_undo_a_mark(world):
    world.register("etl", *CHAIN)
    run = world.trigger("etl")
    [launch] = world.launched()
    world.claim(launch)
    world.do(actions.mark, run, Selection(["a"]), TaskState.FAILED, world.now)
    world.end(launch, "success")
    assert (world.states(run)["a"], world.run(run).state) == ("failed", "failed")


def test_a_cancelled_runs_pod_cannot_claim(world):
    world.register("etl", *CHAIN)
    run = world.trigger("etl")
    [launch] = world.launched()
    assert world.do(actions.cancel, run, world.now)
    with pytest.raises(launches.Gone):
        world.claim(launch)
    assert world.states(run) == {"a": "failed", "b": "skipped", "c": "skipped"}
    assert (world.run(run).reason, list(world.pods.to_stop)) == ("Cancelled", [launch.id])
    assert not world.do(actions.cancel, run, world.now)
