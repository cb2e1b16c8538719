import io
from datetime import timedelta

from dagpod.model.operations import Retention
from dagpod.store import code, launches, logs, runs, xcoms
from dagpod.upkeep import sweeper
from dagpod.wire.limits import MIB
from tests.support.specs import task


def recorded_run(world, log=b"hello", *, object_state="gone"):
    run = world.trigger("etl")
    [launch] = world.launched(run_pk=run)
    world.do(lambda connection: logs.append(connection, launches.lock(connection, launch.id), 0, log))
    large = io.BytesIO(b"1" * 2**20)
    world.do(lambda connection: xcoms.put(connection, launches.get(connection, launch.id), "k", large, world.now))
    world.end(launch)
    world.do(runs.set_object, run, object_state, None)
    return launch


def sweep(world, days):
    world.now += timedelta(days=days)
    while sweeper.sweep(world.database.begin, Retention(), world.now):
        pass


def count(world, table):
    return world.query(f"SELECT count(*) FROM {table}")[0][0]


def test_logs_then_xcoms_then_runs_go_at_their_ages(world):
    world.register("etl", task("a"))
    first, *_ = [recorded_run(world) for _ in range(12)]
    sweep(world, 29)
    assert world.do(logs.read, first.id) == b"hello"
    sweep(world, 2)
    assert b"has been deleted" in world.do(logs.read, first.id)
    assert count(world, "xcom") == 12
    sweep(world, 60)
    assert [count(world, table) for table in ("xcom", "xcom_slice", "dag_run")] == [0, 0, 12]
    sweep(world, 90)
    assert [count(world, table) for table in ("dag_run", "task_instance", "launch")] == [1, 1, 1]


def test_a_run_stays_while_it_is_going_or_its_object_exists(world):
    world.register("etl", task("a"))
    kept, _ = recorded_run(world, object_state="present"), recorded_run(world)
    going, latest = world.trigger("etl"), recorded_run(world)
    sweep(world, 400)
    assert [run.id for run in world.runs("etl")] == [kept.run_pk, going, latest.run_pk]


def test_code_stays_for_as_long_as_a_run_or_a_workflow_refers_to_it(world):
    def deploy(text):
        parts = [world.do(code.add, "default", data, [], world.now) for data in (b"shared", text)]
        bundle = world.do(code.add, "default", b"", parts, world.now)
        world.register("etl", task("a"), code={"bundle": bundle, "file": "etl.py"})
        return bundle

    old = deploy(b" old")
    recorded_run(world)
    deploy(b" never run")
    new = deploy(b" new")
    sweep(world, 31)
    assert (count(world, "workflow_version"), count(world, "code_chunk")) == (2, 5)
    assert world.do(lambda connection: b"".join(code.read(connection, "default", old))) == b"shared old"
    recorded_run(world)
    sweep(world, 180)
    assert (count(world, "workflow_version"), count(world, "code_chunk")) == (1, 3)
    assert world.do(lambda connection: b"".join(code.read(connection, "default", new))) == b"shared new"


def test_past_their_budget_the_oldest_logs_go_with_one_alert(world):
    world.register("etl", task("a"))
    made = [recorded_run(world, b"x" * MIB) for _ in range(4)]
    world.wait(seconds=1)
    for _ in range(2):
        sweeper.keep_log_budget(world.database.begin, Retention(log_mebibytes=3), world.now)
    assert [len(world.do(logs.read, launch.id)) == MIB for launch in made] == [False, False, True, True]
    assert world.query("SELECT kind FROM outbox") == [("LogBudgetExceeded",)]
