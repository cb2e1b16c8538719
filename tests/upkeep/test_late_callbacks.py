"""From a DAG file to its callback's process, with the real scheduler and runner."""

import json
from datetime import UTC, datetime, timedelta
from textwrap import dedent

import pytest

from dagpod.model.operations import Alerting
from dagpod.sdk.exceptions import DefinitionError
from dagpod.store import actions, variables
from dagpod.upkeep.sender import send_due
from tests.support.dag_files import spec_of
from tests.support.served import wait_until
from tests.support.specs import task

SOURCE = """
    import json
    from datetime import datetime, timedelta
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG, AsyncCallback, BaseNotifier, DeadlineAlert, DeadlineReference, Variable

    async def late(text, context):
        Variable.set("function", json.dumps([text, context["dag_run"]["dag_id"], context["deadline"]["deadline_time"]]))

    class Note(BaseNotifier):
        template_fields = ("text",)

        def __init__(self, text):
            self.text = text

        async def async_notify(self, context):
            Variable.set("notifier", json.dumps(self.text))

    def missed(dag, task_list, blocking_task_list, slas, blocking_tis):
        Variable.set("sla", json.dumps([dag.dag_id, task_list, [miss.task_id for miss in slas]]))

    ONCE = {"schedule": "@once", "start_date": datetime(2024, 1, 1)}
    for name, target in (("function", late), ("notifier", Note)):
        callback = AsyncCallback(target, kwargs={"text": "{{ dag_run.dag_id }} is late"})
        alert = DeadlineAlert(DeadlineReference.DAGRUN_LOGICAL_DATE, timedelta(hours=1), callback)
        with DAG(name, deadline=alert, **ONCE):
            EmptyOperator(task_id="only")

    with DAG("sla", sla_miss_callback=missed, **ONCE):
        EmptyOperator(task_id="late", sla=timedelta(hours=1))
        EmptyOperator(task_id="in_time", sla=timedelta(days=36500))
"""


def test_a_late_run_calls_the_callbacks_in_its_file(served, tmp_path):
    (tmp_path / "late.py").write_text(dedent(SOURCE))
    served.apply(tmp_path / "late.py", airflow_version=3)

    def called():
        send_due(served.database.begin, Alerting(), datetime.now(UTC))
        with served.database.begin() as connection:
            found = variables.get_all(connection, "default")
        return len(found) == 3 and {key: json.loads(value) for key, value in found.items()}

    assert wait_until(called) == {
        "function": ["function is late", "function", "2024-01-01T01:00:00+00:00"],
        "notifier": "notifier is late",
        "sla": ["sla", "late on 2024-01-01T00:00:00+00:00", ["late"]],
    }


@pytest.mark.parametrize(("seconds", "purposes"), [(59, []), (61, ["dag_deadline"])])
def test_only_a_missed_deadline_gets_a_pod_and_only_one_though_its_webhook_is_down(world, seconds, purposes):
    world.register("etl", task("a"), callbacks=["deadline"], deadlineSeconds=60)
    run = world.trigger("etl")
    world.wait(seconds=seconds)
    world.do(actions.cancel, run, world.now)
    down = Alerting(webhooks=[{"name": "down", "url": "http://127.0.0.1:0/"}])
    for minutes in (1, 2):
        send_due(world.database.begin, down, world.now + timedelta(minutes=minutes))
    world.settle()
    assert [launch.purpose for launch in world.launched() if not launch.task] == purposes


@pytest.mark.parametrize(
    ("deadline", "problem"),
    [
        ("DeadlineAlert(DeadlineReference.AVERAGE_RUNTIME(), HOUR, call)", "DAGRUN_QUEUED_AT or"),
        ("DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, -HOUR, call)", "above zero"),
        ("[DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, HOUR, call)] * 2", "only one deadline"),
    ],
)
def test_a_deadline_that_cannot_be_kept_is_refused(deadline, problem):
    source = f"""
        from airflow.sdk import DeadlineAlert, DeadlineReference, SyncCallback
        HOUR, call = timedelta(hours=1), SyncCallback(print)
        dag = DAG("d", deadline={deadline})
    """
    with pytest.raises(DefinitionError, match=problem):
        spec_of(source)
