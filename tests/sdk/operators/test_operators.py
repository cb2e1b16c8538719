"""The operators that the recorded answers do not cover, in one real local run."""

import email
import email.policy
import socketserver
import threading
import zipfile

import pytest

from tests.support.trial import trial

SOURCE = """
    import os, sys
    from datetime import datetime, time
    from airflow import DAG
    from airflow.datasets import Dataset
    from airflow.datasets.metadata import Metadata
    from airflow.decorators import task
    from airflow.operators.bash import BashOperator
    from airflow.operators.datetime import BranchDateTimeOperator
    from airflow.operators.email import EmailOperator
    from airflow.operators.empty import EmptyOperator
    from airflow.operators.latest_only import LatestOnlyOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.operators.weekday import BranchDayOfWeekOperator
    from airflow.utils.task_group import TaskGroup

    TABLE = Dataset("s3://lake/table")

    with DAG("child", schedule=None):
        BashOperator(task_id="exit", bash_command="exit {{ dag_run.conf.code }}")

    def two_ways(kind, name, **options):
        sides = {"follow_task_ids_if_true": f"{name}_yes", "follow_task_ids_if_false": f"{name}_no"}
        branch = kind(task_id=name, use_task_logical_date=True, **sides, **options)
        branch >> [EmptyOperator(task_id=side) for side in sides.values()]

    def trigger(task_id, **options):
        return TriggerDagRunOperator(task_id=task_id, trigger_dag_id="child", wait_for_completion=True, **options)

    with DAG("trial", schedule=None):
        two_ways(BranchDateTimeOperator, "morning", target_lower=time(10), target_upper=time(2))
        two_ways(BranchDateTimeOperator, "before", target_lower=None, target_upper=datetime(2024, 3, 15, 10))
        two_ways(BranchDayOfWeekOperator, "weekend", week_day=["Saturday", "Sunday"])
        LatestOnlyOperator(task_id="latest") >> EmptyOperator(task_id="latest_yes")

        first = trigger("waits", trigger_run_id="for_{{ ds }}", conf={"code": "{{ 1 - 1 }}"})
        first >> trigger("exists", trigger_run_id="for_{{ ds }}", skip_when_already_exists=True)
        first >> trigger("resets", trigger_run_id="for_{{ ds }}", reset_dag_run=True)
        trigger("child_fails", conf='{"code": 1}')
        TriggerDagRunOperator(task_id="no_dag", trigger_dag_id="ghost")

        EmailOperator(
            task_id="mail",
            to="a@example.com; b@example.com",
            bcc=["c@example.com"],
            subject="Café {{ ds }}\\nBcc: d@example.com",
            html_content="body.html",
            files=[__file__],
        )

        @task(outlets=[TABLE])
        def produce(outlet_events):
            outlet_events[TABLE].extra["rows"] = 3
            yield Metadata(TABLE, {"bytes": 9})

        @task(inlets=[TABLE])
        def consume(inlet_events):
            event = inlet_events[TABLE][-1]
            return [event.extra, event.source_dag_run.dag_id, event.source_task_instance.state]

        @task.virtualenv(requirements=[os.environ["WHEEL"]], system_site_packages=False, index_urls=[])
        def isolated(numbers, logical_date):
            import importlib.util, sample
            return [sum(numbers), sample.NAME, logical_date.year, bool(importlib.util.find_spec("pendulum"))]

        @task.external_python(python=sys.executable, string_args=[1])
        def external(**context):
            import helper
            return [context["logical_date"].add(days=1).day, helper.NAME, virtualenv_string_args]

        @task.external_python(python=sys.executable)
        def external_fails():
            raise KeyError("lost")

        @task.branch_virtualenv
        def chooses():
            import pendulum
            return "chosen"

        with TaskGroup("chosen") as group:
            EmptyOperator(task_id="first")
        chooses() >> [group, EmptyOperator(task_id="not_chosen")]
        produce() >> consume(), isolated([1, 2]), external(), external_fails()

        def pushes(task_id):
            return task(lambda ti: ti.xcom_push("shared", ti.task_id), task_id=task_id)()
        pulls = task(lambda ti: ti.xcom_pull(key="shared"), task_id="pulls")()
        pushes("a_earlier") >> pushes("b_later") >> pulls
"""


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.lower().startswith(b"rcpt"):
                self.server.recipients.append(line.decode().partition("<")[2].partition(">")[0])
            elif line.lower().startswith(b"data"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.message = email.message_from_bytes(data, policy=email.policy.default)
            self.wfile.write(b"221 bye\r\n" if line.lower().startswith(b"quit") else b"250 fine\r\n")


@pytest.fixture(scope="module")
def mailbox():
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        server.recipients = []
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def run(tmp_path_factory, mailbox):
    folder = tmp_path_factory.mktemp("run")
    with zipfile.ZipFile(folder / "sample-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("sample.py", "NAME = 'installed'")
        wheel.writestr("sample-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1\n")
        wheel.writestr("sample-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("sample-1.dist-info/RECORD", "")
    smtp = f"smtp://127.0.0.1:{mailbox.server_address[1]}?disable_tls=true&from_email=dagpod%40example.com"
    files = {"dags/body.html": "<b>{{ run_id }}</b>", "dags/helper.py": "NAME = 'beside'"}
    return trial(folder, SOURCE, files=files, env={"WHEEL": wheel.filename, "AIRFLOW_CONN_SMTP_DEFAULT": smtp})


@pytest.mark.parametrize(
    ("followed", "skipped"),
    [("morning_yes", "morning_no"), ("before_no", "before_yes"), ("weekend_no", "weekend_yes")],
)
def test_a_calendar_branch_follows_the_logical_date(run, followed, skipped):
    assert (run.state(followed), run.state(skipped)) == ("success", "skipped")


def test_latest_only_lets_a_manual_run_through(run):
    assert run.state("latest_yes") == "success"


def test_a_triggered_run_is_waited_for(run):
    assert run["waits"]["xcom"] == run["resets"]["xcom"] == {"trigger_run_id": "for_2024-03-15"}
    assert [run.state(task_id) for task_id in ("waits", "resets", "exists")] == ["success", "success", "skipped"]
    assert "ended in the state failed" in run["child_fails"]["message"]
    assert "ghost" in run["no_dag"]["message"]


def test_mail_is_rendered_and_sent_to_exactly_its_recipients(run, mailbox):
    assert run.state("mail") == "success", run["mail"]
    assert mailbox.recipients == ["a@example.com", "b@example.com", "c@example.com"]
    assert (mailbox.message["Subject"], mailbox.message["Bcc"]) == ("Café 2024-03-15 Bcc: d@example.com", None)
    assert mailbox.message.get_body().get_content().startswith("<b>manual__2024-03-15")
    assert [part.get_filename() for part in mailbox.message.iter_attachments()] == ["trial.py"]


def test_an_asset_event_carries_its_extra_to_a_later_task(run):
    assert run.value("consume") == [{"rows": 3, "bytes": 9}, "trial", "success"]


def test_a_virtual_environment_holds_only_its_requirements(run):
    assert run.value("isolated") == [3, "installed", 2024, False]


def test_an_external_interpreter_gets_the_context_and_the_dag_folder(run):
    assert run.value("external") == [16, "beside", ["1"]]
    assert run["external_fails"]["message"] == "KeyError: 'lost'"


def test_a_branch_in_a_virtual_environment_can_choose_a_group(run):
    assert (run.state("chosen.first"), run.state("not_chosen")) == ("success", "skipped")


def test_airflow_2_pulls_the_latest_push_of_a_key(run):
    assert run.value("pulls") == "b_later"
