from dagpod.store import pools
from tests.support.specs import task
from tests.support.world import World


def launched(world):
    return sorted(launch.task.id for launch in world.launched())


def test_a_full_pool_delays_no_other_dag(world):
    world.do(pools.put, "default", "small", 3)
    world.register("flood", task("many", expand={"count": 2000}, pool="small", poolSlots=2, priority=9))
    world.register("other", task("one"))
    flood = world.trigger("flood")
    world.trigger("other")
    assert launched(world) == ["many", "one"]
    assert world.instances(flood)["many[1]"].message == "The pool small is full (3 slots)"


def test_a_task_waits_for_a_pool_that_does_not_exist_yet(world):
    world.register("etl", task("a", pool="new"))
    assert "does not exist" in world.instances(world.trigger("etl"))["a"].message
    world.do(pools.put, "default", "new", 1)
    assert launched(world) == ["a"]


def test_the_highest_priority_gets_the_next_slot_across_dags(world):
    world.do(pools.put, "default", "one", 1)
    for name, priority in (("first", 1), ("low", 2), ("high", 3)):
        world.register(name, task(name, pool="one", priority=priority))
        world.trigger(name)
    world.finish("first")
    assert launched(world) == ["high"]


def test_a_tasks_own_limit_counts_over_all_runs_and_a_restart(world):
    world.register("etl", task("a", maxActivePerDag=1))
    first, second = world.trigger("etl", logical_date=world.now), world.trigger("etl")
    world.finish("a", run_pk=first)
    world.trigger("etl", logical_date=world.now.replace(year=2020))
    world.restart()
    world.settle()
    assert [launch.run_pk for launch in world.launched()] == [second]


def test_max_active_tasks_counts_over_the_dag_or_in_each_run(world):
    for scope in ("Dag", "Run"):
        world.register(scope.lower(), task(scope, expand={"count": 3}), maxActiveTasks=2, maxActiveTasksScope=scope)
        world.trigger(scope.lower())
        world.trigger(scope.lower())
    assert launched(world) == ["Dag"] * 2 + ["Run"] * 4


def test_the_operators_limit_counts_over_all_dags(database):
    world = World(database, max_active_tasks=3)
    for name in ("one", "two"):
        world.register(name, task(name, expand={"count": 2}))
        world.trigger(name)
    assert launched(world) == ["one", "one", "two"]


def test_a_draining_operator_lets_tasks_end_and_starts_nothing_until_it_is_turned_on(world):
    world.register("etl", task("a"), task("b", "a"), schedule={"cron": "@daily", "startDate": world.now})
    run = world.trigger("etl")
    world.options["max_active_tasks"] = 0
    world.restart()
    world.finish("a")
    world.wait(days=1)
    assert (world.states(run), launched(world), len(world.runs("etl"))) == ({"a": "success", "b": "scheduled"}, [], 1)
    world.options["max_active_tasks"] = 9
    world.restart()
    world.settle()
    assert launched(world) == ["a", "b"]
