"""The scheduler is stopped at every step in turn: before a commit, after one, and at each call to the Launcher."""

import itertools
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest
import sqlalchemy as sa

from dagpod.scheduler.lookahead import Lookahead
from dagpod.store import launches
from dagpod.store.tables import metadata
from tests.support.specs import NOW, task
from tests.support.world import Pods, World

TASKS = (
    task("list"),
    task("each", "list", expand={"task": "list"}),
    task("flaky", "each", retries=1, retryDelaySeconds=1, outlets=[{"name": "done"}]),
)
TRIES = [("list", -1, 1), ("each", 0, 1), ("each", 1, 1), ("flaky", -1, 1), ("flaky", -1, 2), ("report", -1, 1)]


class Crash(BaseException):
    pass


class FaultyPods(Pods):
    def __init__(self, step):
        super().__init__()
        self.step = step

    def start(self, launch):
        self.step()
        super().start(launch)


class Night:
    """One scheduled run and the run that its asset starts, with a fault at the step numbered `fatal`."""

    def __init__(self, database, fatal, fault):
        self.fatal, self.fault, self.steps, self.effects = fatal, fault, 0, Counter()
        self.world = World(database, max_active_tasks=1, lookahead=Lookahead(4, spacing=timedelta(0)))
        self.world.register("etl", *TASKS, schedule={"cron": "@daily", "startDate": NOW})
        self.world.register("report", task("report"), schedule={"assets": {"name": "done"}})
        self.world.pods = FaultyPods(self.step if fault is Crash else lambda: None)
        self.world.restart(self.begin)
        self.world.now += timedelta(hours=12)

    def step(self):
        self.steps += 1
        if self.steps == self.fatal:
            raise self.fault

    @contextmanager
    def begin(self):
        with self.world.database.begin() as connection:
            yield connection
            self.step()
        self.step()

    def act_out_pods(self):
        world = self.world
        for launch in world.pods.to_stop.values():
            with world.database.begin() as connection:
                launches.finish(connection, launch.id, {"outcome": "lost"}, world.now)
        for launch in world.launched():
            with suppress(launches.Gone), world.database.begin() as connection:
                row = launches.claim(connection, "default", launch.pod_name, "uid", "secret", world.now)
                self.effects[launch.task.id, launch.map_index, launch.try_number] += 1
                outcome = "failed" if (launch.task.id, launch.try_number) == ("flaky", 1) else "success"
                launches.end(connection, row, {"outcome": outcome, "length": 2}, world.now, reported=True)

    def play(self):
        world = self.world
        for _ in range(12):
            try:
                world.wait(seconds=1)
            except Crash:
                world.restart(self.begin)
            except sa.exc.OperationalError:
                pass
            assert len(world.query("SELECT id FROM launch WHERE state IN ('queued', 'running')")) <= 1
            self.act_out_pods()


@pytest.mark.parametrize(
    "fault", [Crash, sa.exc.OperationalError("", None, OSError())], ids=["crash", "database error"]
)
def test_a_fault_at_any_step_loses_nothing_and_repeats_nothing(database, fault):
    for fatal in itertools.count(1):
        night = Night(database, fatal, fault)
        night.play()
        assert night.effects == Counter(TRIES), f"at step {fatal}"
        runs = night.world.query("SELECT dag_id, state, active FROM dag_run ORDER BY id")
        assert runs == [("etl", "success", False), ("report", "success", False)], f"at step {fatal}"
        assert night.world.query("SELECT id FROM launch WHERE NOT settled") == []
        if night.steps < fatal:
            break
        with database.begin() as connection:
            for table in reversed(metadata.sorted_tables):
                connection.execute(table.delete())
    assert fatal > 25
