"""Each recorded schedule, from a DAG file to `dags preview`. The engine's tests have those that need a moving clock."""

import json
from datetime import datetime
from pathlib import Path

import pytest

from tests.command import dagpod, write

CASES = json.loads((Path(__file__).parent / "answers/schedules.json").read_text())["cases"]
PROBE = """\
from datetime import datetime, timedelta
import pendulum
from dateutil.relativedelta import relativedelta
from airflow import DAG
from airflow.operators.empty import EmptyOperator
with DAG("probe", {arguments}):
    EmptyOperator(task_id="only")
"""


def preview(case, version, count, folder):
    schedule, zone = case["schedule"], case["timezone"]
    written = "{}(**{})".format(*next(iter(schedule.items()))) if isinstance(schedule, dict) else repr(schedule)
    arguments = [f"schedule={written}"]
    for key in ("start_date", "end_date"):
        if case[key]:
            parts = ", ".join(map(str, datetime.fromisoformat(case[key]).timetuple()[:6]))
            arguments.append(f"{key}=pendulum.datetime({parts}, tz={zone!r})" if zone else f"{key}=datetime({parts})")
    if case["catchup"] is not None:
        arguments.append(f"catchup={case['catchup']}")
    write(folder, {"probe.py": PROBE.format(arguments=", ".join(arguments))})
    flags = ["--now", case["now"], "--count", count, "--airflow-version", version, "-o", "json"]
    return dagpod("dags", "preview", "probe", "-S", folder, *flags)


@pytest.mark.parametrize(
    ("case", "version", "expected"),
    [
        pytest.param(case, version[0], expected, id=f"{case['id']}@{version[0]}")
        for case in CASES
        for version, expected in case["expected"].items()
        if "rejected" not in expected and not case["first_seen"]
    ],
)
def test_preview_lists_the_runs_that_airflow_makes(case, version, expected, tmp_path):
    runs = [*expected["runs"], expected["next"]]
    assert preview(case, version, len(runs), tmp_path).json() == list(filter(None, runs))


@pytest.mark.parametrize("version", ["2", "3"])
@pytest.mark.parametrize(
    "case", [case for case in CASES if all("rejected" in each for each in case["expected"].values())]
)
def test_a_schedule_that_both_versions_reject_is_refused(case, version, tmp_path):
    result = preview(case, version, 1, tmp_path)
    assert result.status == 1
    assert "probe.py:6: error:" in result.stderr
