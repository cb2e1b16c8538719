from datetime import timedelta

import pytest

from dagpod.model.errors import Refused
from dagpod.store import backfills
from tests.support.specs import NOW, task

MIDNIGHT = NOW.replace(hour=0)


@pytest.fixture
def fill(world):
    """Starts a backfill of 5 to 9 March, of which the 6th has failed and the 7th has succeeded."""
    row = world.register("etl", task("a"), schedule={"cron": "@daily", "startDate": NOW})
    for days, outcome in ((4, "failed"), (3, "success")):
        world.trigger("etl", logical_date=MIDNIGHT - timedelta(days=days))
        world.finish("a", outcome)
    dates = {"first": MIDNIGHT - timedelta(days=5), "last": MIDNIGHT - timedelta(days=1)}
    return lambda **options: world.do(backfills.create, row, NOW, name="march", uid="uid", **dates | options)


def running(world):
    return [run.logical_date.day for run in world.runs("etl") if run.state == "running"]


@pytest.mark.parametrize(
    ("reprocess", "existing"), [("None", ["keep", "keep"]), ("Failed", ["redo", "keep"]), ("Completed", ["redo"] * 2)]
)
@pytest.mark.parametrize("dry_run", [True, False])
def test_a_backfill_does_what_its_dry_run_says(world, fill, reprocess, existing, dry_run):
    row = fill(reprocess=reprocess, dry_run=dry_run)
    world.finish_all()
    progress = world.do(backfills.progress, row)
    assert [action for _, action in progress.dates] == ["create", *existing, "create", "create"]
    assert progress.runs == ({} if dry_run else {"success": 3 + existing.count("redo")})
    assert world.do(backfills.by_uid, "uid").end_date


def test_a_backfill_keeps_to_its_limit_and_survives_a_restart(world, fill):
    fill(max_active_runs=2, reverse=True)
    assert running(world) == [8, 9]
    world.restart()
    fill()
    world.end(world.launched()[0])
    assert running(world) == [5, 9]
    assert world.runs("etl")[0].run_id == "backfill__2025-03-05T00:00:00+00:00"


def test_cancelling_a_backfill_stops_its_runs_and_makes_no_more(world, fill):
    world.do(backfills.cancel, fill(max_active_runs=1), NOW)
    world.finish_all()
    assert [(run.logical_date.day, run.reason) for run in world.runs("etl") if run.backfill_id] == [(5, "Cancelled")]


def test_a_range_with_no_past_run_is_refused(fill):
    with pytest.raises(Refused, match="has no past run"):
        fill(first=NOW, last=NOW + timedelta(days=5))
