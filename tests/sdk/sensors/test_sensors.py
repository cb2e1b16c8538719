"""Each sensor, in one real local run."""

import json

import pytest

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.sensors.base import BaseSensorOperator
from dagpod.sdk.sensors.external_task import ExternalTaskSensor
from tests.support.trial import trial

SOURCE = """
    from datetime import UTC, datetime, time, timedelta
    from airflow import DAG
    from airflow.operators.bash import BashOperator
    from airflow.operators.empty import EmptyOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.date_time import DateTimeSensor, DateTimeSensorAsync
    from airflow.sensors.external_task import ExternalTaskMarker, ExternalTaskSensor
    from airflow.sensors.filesystem import FileSensor
    from airflow.sensors.python import PythonSensor
    from airflow.sensors.time_delta import TimeDeltaSensor, TimeDeltaSensorAsync, WaitSensor
    from airflow.sensors.time_sensor import TimeSensor
    from airflow.sensors.weekday import DayOfWeekSensor
    from airflow.utils.task_group import TaskGroup

    with DAG("other", schedule=None):
        with TaskGroup("fine"):
            EmptyOperator(task_id="one") >> EmptyOperator(task_id="two")
        BashOperator(task_id="broken", bash_command="exit 1")

    with DAG("trial", schedule=None, default_args={"poke_interval": 0.3, "timeout": 300}):
        CENTURY = timedelta(days=36500)
        FileSensor(task_id="file", filepath="{{ ds }}/*.csv", fs_conn_id="inbox")
        FileSensor(task_id="file_deferred", filepath="{{ ds }}", fs_conn_id="inbox", deferrable=True)
        FileSensor(task_id="file_missing", filepath="/no/such", deferrable=True, timeout=0.1, soft_fail=True)
        wait = WaitSensor(task_id="wait", time_to_wait=timedelta(seconds=2), deferrable=True)
        wait >> BashOperator(task_id="write", bash_command="cd $INBOX; mkdir {{ ds }}; touch {{ ds }}/a.csv")

        TimeSensor(task_id="time", target_time=time(0))
        TimeDeltaSensor(task_id="delta", delta=timedelta(hours=1))
        TimeDeltaSensorAsync(task_id="delta_too_long", delta=CENTURY, timeout=1, retries=1)
        DateTimeSensorAsync(task_id="date", target_time="{{ logical_date }}")
        DateTimeSensor(task_id="date_too_late", target_time=datetime.now(UTC) + CENTURY, timeout=0)
        DayOfWeekSensor(task_id="friday", week_day={"friday"}, use_task_logical_date=True)
        PythonSensor(task_id="never_fail", python_callable=lambda: 1 / 0, never_fail=True)
        PythonSensor(task_id="silent_fail", python_callable=lambda: 1 / 0, silent_fail=True, timeout=0)

        def external(task_id, **options):
            options = {"execution_delta": timedelta(days=1), **options}
            ExternalTaskSensor(task_id=task_id, external_dag_id="other", **options)

        TriggerDagRunOperator(task_id="start", trigger_dag_id="other", logical_date="2024-03-14T10:30:00Z")
        external("tasks", external_task_ids=["fine.one", "fine.two"], check_existence=True)
        external("group", external_task_group_id="fine")
        yesterday = lambda date, ds: [date.subtract(days=1)]
        external("run", allowed_states=["failed"], execution_delta=None, execution_date_fn=yesterday)
        external("failed", external_task_id="broken", failed_states=["failed"])
        external("skipped", external_task_id="broken", skipped_states=["failed"])
        external("no_run", execution_delta=None, timeout=0)
        external("no_task", external_task_id="ghost", check_existence=True, timeout=0)
        ExternalTaskMarker(task_id="marker", external_dag_id="other", external_task_id="broken")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    files = {"connections.json": json.dumps({"inbox": {"conn_type": "fs", "extra": {"path": str(folder)}}})}
    return trial(folder, SOURCE, "--connections", "connections.json", files=files, env={"INBOX": str(folder)})


@pytest.mark.parametrize(
    "task_id", ["file", "file_deferred", "wait", "time", "delta", "date", "friday", "tasks", "group", "run", "marker"]
)
def test_a_sensor_succeeds_once_its_condition_holds(run, task_id):
    assert run.state(task_id) == "success", run[task_id]


@pytest.mark.parametrize("task_id", ["delta_too_long", "date_too_late", "silent_fail", "no_run"])
def test_a_sensor_that_waits_in_vain_times_out_with_no_retry(run, task_id):
    assert (run.state(task_id), run[task_id]["reason"], run[task_id]["try_number"]) == ("failed", "TimedOut", 1)


@pytest.mark.parametrize("task_id", ["file_missing", "never_fail", "skipped"])
def test_a_sensor_skips_when_told_to(run, task_id):
    assert run.state(task_id) == "skipped"


@pytest.mark.parametrize(("task_id", "cause"), [("failed", "broken of other"), ("no_task", "ghost")])
def test_an_external_task_that_failed_or_does_not_exist_fails_the_sensor_at_once(run, task_id, cause):
    assert (run.state(task_id), run[task_id]["reason"]) == ("failed", "Error")
    assert cause in run[task_id]["message"]


def test_back_off_doubles_up_to_max_wait_and_the_time_out():
    sensor = BaseSensorOperator(task_id="s", poke_interval=10, exponential_backoff=True, max_wait=100, timeout=1000)
    for pokes, least in enumerate([5, 10, 20, 40], 1):
        assert least <= sensor.pause_after(pokes, 0) < 2 * least
    assert (sensor.pause_after(5000, 0), sensor.pause_after(9, 990)) == (100, 10)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mode": "sleep"}, "poke or reschedule"),
        ({"timeout": "1h"}, "timeout must be"),
        ({"allowed_states": ["skipped"]}, "not a state of a run"),
        ({"failed_states": ["success"]}, "only one of allowed_states"),
        ({"external_task_id": "a", "external_task_group_id": "b"}, "only one of external_task_id"),
    ],
)
def test_arguments_that_cannot_work_are_refused(options, cause):
    with pytest.raises(DefinitionError, match=cause):
        ExternalTaskSensor(task_id="s", external_dag_id="other", **options)
