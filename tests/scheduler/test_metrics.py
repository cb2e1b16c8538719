import re
from pathlib import Path

from prometheus_client import REGISTRY

from dagpod.scheduler import metrics  # noqa: F401
from dagpod.store import pools
from tests.support.specs import NOW, task

SAMPLES = {
    "dagpod_schedule_lag_seconds_sum": ({}, 7),
    "dagpod_task_queue_seconds_sum": ({}, 20),
    "dagpod_pod_start_seconds_sum": ({}, 3),
    "dagpod_tries_total": ({"outcome": "failed", "reason": "OutOfMemory"}, 1),
    "dagpod_runs_total": ({"state": "failed", "reason": "TaskFailed"}, 1),
}


def read():
    return {
        name: REGISTRY.get_sample_value(name, {"namespace": "default", **labels}) or 0
        for name, (labels, _) in SAMPLES.items()
    }


def test_each_wait_and_each_failure_is_counted(world):
    before = read()
    world.register("etl", task("a", pool="late"), schedule={"cron": "@daily", "startDate": NOW})
    world.wait(hours=12, seconds=7)
    world.wait(seconds=20)
    world.do(pools.put, "default", "late", 1)
    world.wait(seconds=3)
    world.finish("a", "failed", reason="OutOfMemory")
    assert {name: round(value - before[name]) for name, value in read().items()} == {
        name: growth for name, (_, growth) in SAMPLES.items()
    }


def test_the_alert_rules_name_only_metrics_that_exist():
    rules = (Path(__file__).parents[2] / "charts/dagpod/files/alert-rules.yaml").read_text()
    suffixes = {"counter": "_total", "histogram": "_bucket"}
    exported = {family.name + suffixes.get(family.type, "") for family in REGISTRY.collect()}
    assert set() < set(re.findall(r"dagpod_\w+", rules)) <= exported
