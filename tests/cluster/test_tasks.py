"""A task is a Pod: what it passes on, how it fails, and what is recorded."""

import json
from datetime import datetime

from dagpod.kube.kinds import DAG_RUN
from tests.cluster.harness.cluster import condition
from tests.cluster.harness.tools import command

PYTHON_TO_BASH = """
    with DAG(NAME):
        @task
        def count():
            print("counting sheep")
            return {"sheep": 41}

        template = "echo there are {{ ti.xcom_pull(task_ids='count')['sheep'] + 1 }} on {{ ds }}"
        count() >> BashOperator(task_id="report", bash_command=template)
"""


def test_an_xcom_goes_from_python_to_bash_and_postgres_records_the_run(cluster, team):
    team.dags(PYTHON_TO_BASH)
    run = team.trigger(logicalDate="2025-03-04T00:00:00Z")
    status = run.ends()

    query = "SELECT run_id, state, execution_date::date::text, start_date, end_date FROM dag_run WHERE dag_id = %s"
    (row,) = cluster.sql(query, team.name)
    assert row[:3] == (run.name, "success", "2025-03-04")
    assert [status["startTime"], status["endTime"]] == [f"{time:%FT%T.%fZ}" for time in row[3:]]
    count, report = run.rows("task_instance")
    assert [(each.task_id, each.state, each.try_number) for each in (count, report)] == [
        ("count", "success", 1),
        ("report", "success", 1),
    ]
    assert row.start_date <= count.start_date < count.end_date <= report.start_date < report.end_date <= row.end_date
    xcoms = {xcom.task_id: json.loads(bytes(xcom.value)) for xcom in run.rows("xcom")}
    assert xcoms == {"count": {"sheep": 41}, "report": "there are 42 on 2025-03-04"}
    assert "counting sheep" in run.stored_log("count")


def test_kubectl_applies_a_dag_waits_for_its_run_and_shows_each_tasks_log(team):
    def kubectl(*words, stdin=None):
        return command("kubectl", "--namespace", team.namespace, *words, stdin=stdin).stdout

    team.dags(PYTHON_TO_BASH)
    (team.folder / "dag.py").write_text(
        (team.folder / "dag.py").read_text().replace("counting sheep", "counting goats")
    )
    kubectl("apply", "--filename", "-", stdin=command("dagpod", "compile", team.folder).stdout)
    team.wait_until_ready()
    run = team.trigger()
    kubectl("wait", f"dagrun/{run.name}", "--for", "condition=Succeeded", "--timeout", "4m")

    count, report = (
        kubectl("logs", "-l", f"dagpod.dev/run={run.name},dagpod.dev/task={t}") for t in ("count", "report")
    )
    assert "counting goats" in count and "there are 42" not in count
    assert "there are 42" in report and "counting goats" not in report
    images = [run.pods(task)[0]["spec"]["containers"][0]["image"] for task in ("count", "report")]
    assert images == ["localhost/dagpod-python:dev", "localhost/dagpod-bash:dev"]


def test_a_retry_runs_in_a_new_pod_after_its_delay(team):
    team.dags("""
        with DAG(NAME):
            command = "echo try {{ ti.try_number }} in $HOSTNAME; test {{ ti.try_number }} = 2"
            BashOperator(task_id="flaky", bash_command=command, retries=3, retry_delay=timedelta(seconds=2))
    """)
    run = team.trigger()
    run.ends()

    first, second = run.launches()
    assert [(each.try_number, each.outcome) for each in (first, second)] == [(1, "failed"), (2, "success")]
    assert first.pod_uid != second.pod_uid
    assert (second.claimed_at - first.ended_at).total_seconds() >= 2
    first_log, second_log = run.logs("flaky")
    assert f"try 1 in {first.pod_name}" in first_log
    assert f"try 2 in {second.pod_name}" in second_log


def test_one_failed_and_all_done_run_after_a_failure_and_the_rest_does_not(team):
    team.dags("""
        with DAG(NAME):
            broken = BashOperator(task_id="broken", bash_command="exit 3")
            for rule in ("all_success", "one_failed", "all_done"):
                broken >> BashOperator(task_id=rule, bash_command="true", trigger_rule=rule)
    """)
    run = team.trigger()
    status = run.ends("failed")

    expected = {"broken": "failed", "all_success": "upstream_failed", "one_failed": "success", "all_done": "success"}
    assert run.states() == expected
    assert "all_success" not in [row.task_id for row in run.launches()]
    assert [note["taskId"] for note in status["failures"]] == ["broken"]
    assert condition(team.get(DAG_RUN, run.name), "Succeeded")["reason"] == "TaskFailed"


def test_a_task_over_its_memory_limit_fails_with_that_reason_and_the_limit(team):
    team.workflow("""
        tasks:
          - id: greedy
            bash: {command: "python -c 'bytes(1) * 2**30'"}
            pod: {resources: {limits: {memory: 128Mi}}}
    """)
    run = team.trigger()
    run.ends("failed")

    # A runner that outlives its child reports first, and the Pod's status then gives the reason.
    status = run.wait("to blame memory", lambda status: status["failures"][0]["reason"] == "OutOfMemory")
    assert "128Mi" in status["failures"][0]["message"]
    assert [(row.state, row.reason) for row in run.rows("task_instance")] == [("failed", "OutOfMemory")]


def test_a_container_task_runs_with_no_runner_and_its_exit_code_decides(team):
    team.dags("""
        from dagpod.sdk import ContainerOperator

        with DAG(NAME):
            for name, code in ("passes", 0), ("fails", 7):
                script = "echo plain on {{ ds }}; exit %d" % code
                ContainerOperator(task_id=name, image="localhost/dagpod-bash:dev", command=["sh", "-c", script])
    """)
    run = team.trigger(logicalDate="2025-03-04T00:00:00Z")
    status = run.ends("failed")

    assert run.states() == {"passes": "success", "fails": "failed"}
    assert "7" in status["failures"][0]["message"]
    assert run.logs("passes") == ["plain on 2025-03-04\n"]
    assert "plain on 2025-03-04" in run.stored_log("passes")


def test_a_failure_callback_runs_in_a_new_pod_after_the_tasks_pod_is_killed(cluster, team, witness):
    witness.hold("started")
    source = """
        import signal
        from urllib.request import urlopen

        def alert(context):
            urlopen(f"{WITNESS}/callback-for-{context['ti'].task_id}")

        with DAG(NAME):
            @task(on_failure_callback=alert)
            def victim():
                signal.signal(signal.SIGTERM, signal.SIG_IGN)  # So the runner cannot call back by itself.
                urlopen(f"{WITNESS}/started")

            victim()
    """
    team.dags(source, WITNESS=witness.url)
    run = team.trigger()
    witness.wait_for("started")
    cluster.kill(run.running_pod("victim"))

    status = run.ends("failed")
    witness.wait_for("callback-for-victim")
    run.logs("victim")
    assert witness.calls == ["started", "callback-for-victim"]
    assert status["failures"][0]["reason"] == "PodDeleted"
    assert [row.purpose for row in run.launches()] == ["task", "task_failure"]


def test_a_mapped_task_gets_a_pod_for_each_item(team):
    team.dags("""
        with DAG(NAME):
            @task
            def items():
                return [1, 2, 3, 4]

            @task
            def square(number):
                return number**2

            @task
            def gather(squares):
                print("gathered", list(squares))

            gather(square.expand(number=items()))
    """)
    run = team.trigger()
    run.ends()

    assert sorted(pod["metadata"]["labels"]["dagpod.dev/map-index"] for pod in run.pods("square")) == list("0123")
    assert "gathered [1, 4, 9, 16]" in run.logs("gather")[0]


def test_a_rescheduled_sensor_holds_no_pod_while_it_waits(team):
    team.dags("""
        from airflow.sdk import Variable

        with DAG(NAME):
            @task.sensor(mode="reschedule", poke_interval=20)
            def second_time_lucky():
                poked = Variable.get(NAME, default=None)
                Variable.set(NAME, "yes")
                return bool(poked)

            second_time_lucky()
    """)
    run = team.trigger()
    run.ends()

    first, second = run.launches()
    assert [(each.try_number, each.outcome) for each in (first, second)] == [(1, "reschedule"), (1, "success")]
    first_pod, second_pod = run.pods()
    left = datetime.fromisoformat(first_pod["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"])
    back = datetime.fromisoformat(second_pod["metadata"]["creationTimestamp"])
    assert (back - left).total_seconds() >= 10
