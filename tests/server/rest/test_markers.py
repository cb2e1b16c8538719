from datetime import UTC, datetime, timedelta

import pytest

from dagpod.store import actions
from tests.support.specs import task

DAY = datetime(2025, 1, 1, tzinfo=UTC)


def marker(dag, **fields):
    return task("marker", "work", clears={"dag": dag, "task": "work", **fields})


def clear(api, dag, **options):
    body = {"task_ids": ["work"], "include_downstream": True, "dag_run_id": "0", **options}
    return api.request("POST", f"/api/v2/dags/{dag}/clearTaskInstances", json=body)


def named(answer):
    return sorted(
        f"{each['dag_id']}/{each['dag_run_id']}/{each['task_id']}" for each in answer.json()["task_instances"]
    )


def run(world, dag, day, outcome="success"):
    run_pk = world.trigger(dag, run_id=str(day), logical_date=DAY + timedelta(days=day))
    world.finish("work", outcome)
    world.finish_all()
    return run_pk


@pytest.mark.parametrize("dry_run", [True, False])
def test_clearing_follows_a_marker_that_never_ran_to_the_run_that_it_names(world, api, dry_run):
    world.register("parent", task("work"), marker("child", offsetSeconds=86_400))
    world.register("child", task("other"), task("work"), task("below", "work"))
    run(world, "parent", 0, "failed")
    same_day, next_day = (run(world, "child", day, "failed") for day in (0, 1))
    answer = clear(api, "parent", dry_run=dry_run)
    assert named(answer) == ["child/1/below", "child/1/work", "parent/0/marker", "parent/0/work"]
    assert (world.run(same_day).state, world.run(next_day).state) == ("failed", "failed" if dry_run else "running")


def test_a_marker_into_a_deleted_dag_does_not_stop_the_clearing(world, api):
    world.register("parent", task("work"), marker("child"))
    world.register("child", task("work"))
    for name in ("parent", "child"):
        run(world, name, 0, "failed")
    world.do(actions.remove_workflow, "default", "child", world.now)
    assert named(clear(api, "parent")) == ["parent/0/marker", "parent/0/work"]


def test_a_circle_of_markers_ends(world, api):
    for name, other in (("one", "two"), ("two", "one")):
        world.register(name, task("work"), marker(other))
        run(world, name, 0)
    assert named(clear(api, "one", only_failed=False)) == ["one/0/marker", "one/0/work", "two/0/marker", "two/0/work"]


def test_nothing_is_cleared_if_the_markers_lead_past_their_depth(world, api):
    world.register("chain", task("work"), marker("chain", offsetSeconds=86_400, depth=2))
    runs = [run(world, "chain", day) for day in range(4)]
    assert "recursion_depth" in clear(api, "chain", only_failed=False, dry_run=False).text
    assert {world.run(run_pk).state for run_pk in runs} == {"success"}
