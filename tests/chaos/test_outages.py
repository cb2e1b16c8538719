import signal
import subprocess
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from dagpod.kube.kinds import SECRET, WORKFLOW, Kind
from tests.chaos.faults import frozen, signal_pod
from tests.cluster.harness.cluster import POSTGRES, SYSTEM, condition
from tests.cluster.harness.tasks import bash, calling, container, workflow
from tests.cluster.harness.tools import command, environment
from tests.cluster.harness.waiting import wait_for
from tests.support.certificates import issue

TWO_STEPS = """
from urllib.request import urlopen

with DAG(NAME):
    @task
    def held():
        print("before")
        urlopen(f"{WITNESS}/held")
        print("during")
        return "value"

    @task
    def following(value):
        urlopen(f"{WITNESS}/{value}")

    following(held())
"""


def start_two_steps(team, witness):
    witness.hold("held")
    team.dags(TWO_STEPS, WITNESS=witness.url)
    run = team.trigger()
    witness.wait_for("held")
    return run


def assert_whole(run, witness):
    run.ends()
    assert witness.calls == ["held", "value"]
    assert [run.stored_log("held").splitlines().count(line) for line in ("before", "during")] == [1, 1]


def test_a_task_that_ends_while_postgres_is_down_for_a_minute_loses_nothing(cluster, faults, team, witness):
    run = start_two_steps(team, witness)
    with faults.postgres_down():
        witness.release("held")
        time.sleep(60)
    assert_whole(run, witness)


def test_a_task_that_is_evicted_while_postgres_is_down_keeps_its_last_lines(faults, team, witness):
    witness.hold("first")
    witness.hold("second")
    steps = f"echo before-$((1)); {calling(witness, 'first')}; echo during-$((2)); {calling(witness, 'second')}"
    workflow(team, bash(steps))
    run = team.trigger()
    wait_for("the first line", lambda: run.pods() and "before-1" in run.stored_log("task"))
    leader = faults.leader()
    with faults.postgres_down():
        witness.release("first")
        witness.wait_for("second")
        faults.evict(run.pods()[0])
        wait_for("the Pod to go", lambda: not run.pods())
        signal_pod(leader, signal.SIGSTOP)  # So the other replica has to go by what it saw as a follower.
    try:
        run.ends("failed")
    finally:
        signal_pod(leader, signal.SIGCONT)
    assert run.status()["failures"][0]["reason"] == "Evicted"
    assert [run.stored_log("task").count(line) for line in ("before-1", "during-2")] == [1, 1]


def test_an_upgrade_that_drains_lets_a_running_task_end_and_the_next_waits(faults, team, witness):
    run = start_two_steps(team, witness)
    faults.upgrade("scheduling.enabled=false")
    try:
        witness.release("held")
        wait_for("the next task to be ready", lambda: run.states() == {"held": "success", "following": "scheduled"})
        assert witness.calls == ["held"]
    finally:
        faults.upgrade("scheduling.enabled=true")
    assert_whole(run, witness)


def test_a_frozen_leader_is_replaced_and_changes_nothing_when_it_wakes(faults, team, witness):
    run = start_two_steps(team, witness)
    leader, (old,) = faults.leader(), faults.lease()
    with frozen(leader):
        began = time.monotonic()
        witness.release("held")
        (new,) = wait_for("a new leader", lambda: [row for row in faults.lease() if row.epoch > old.epoch])
        print(f"\nfailover took {time.monotonic() - began:.1f} s")
    assert_whole(run, witness)
    assert faults.lease()[0].holder == new.holder != old.holder


def test_after_a_restore_the_schedule_is_held_and_no_interval_runs_again(cluster, faults, team, witness):
    def postgres(*words, stdin=None):
        exec_words = ["kubectl", "exec", *["-i"] * bool(stdin), "-n", SYSTEM, POSTGRES, "--", *words]
        return subprocess.run(exec_words, input=stdin, env=environment(), check=True, stdout=subprocess.PIPE).stdout

    def last_scheduled():
        return team.get(WORKFLOW)["status"].get("lastScheduledDate")

    source = """
        from urllib.request import urlopen

        with DAG(NAME, schedule=timedelta(seconds=10), start_date=datetime.fromisoformat(START), catchup=True):
            task(lambda run_id: urlopen(f"{WITNESS}/{run_id}").close(), task_id="call")()
    """
    team.dags(source, WITNESS=witness.url, START=datetime.now(UTC).isoformat())
    wait_for("a run", lambda: witness.calls)
    backup, before = postgres("pg_dump", "--format=custom"), len(witness.calls)
    wait_for("runs that the backup lacks", lambda: len(witness.calls) > before + 1)

    with faults.operator_down():
        postgres("pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname=dagpod", stdin=backup)
    team.wait(
        WORKFLOW, team.name, "to be held", lambda body: condition(body, "Scheduling")["reason"] == "DatabaseBehind"
    )
    ran = len(witness.calls)
    command("dagpod", "-n", team.namespace, "dags", "unpause", team.name, "--after", last_scheduled())
    wait_for("the schedule to go on", lambda: len(witness.calls) > ran + 1)
    assert len(set(witness.calls)) == len(witness.calls)


def test_turning_on_tls_moves_new_tasks_to_https_and_disturbs_no_running_one(cluster, faults, team, witness, tmp_path):
    issue(tmp_path, f"dagpod.{SYSTEM}.svc")
    files = {name: (tmp_path / name).read_text() for name in ("ca.crt", "tls.crt", "tls.key")}
    secret = cluster.api.create(SECRET, SYSTEM, {"metadata": {"name": team.name}, "stringData": files})
    run = start_two_steps(team, witness)
    faults.upgrade(f"tls.secretName={team.name}")
    try:
        witness.release("held")
        assert_whole(run, witness)
        variables = run.pods("following")[-1]["spec"]["containers"][0]["env"]
        assert {"name": "DAGPOD_URL", "value": f"https://dagpod.{SYSTEM}.svc:8443"} in variables
    finally:
        faults.upgrade("tls.secretName=")
        cluster.api.delete(SECRET, secret)


def test_ticks_that_pass_while_the_operator_is_down_all_run_with_catchup_and_only_the_last_without(
    cluster, faults, team
):
    source = """
        from airflow.providers.standard.operators.empty import EmptyOperator

        start = datetime.fromisoformat(START)
        for catchup in True, False:
            with DAG(f"{NAME}-{catchup}".lower(), schedule="* * * * * */10", start_date=start, catchup=catchup):
                EmptyOperator(task_id="nothing")
    """

    def gaps(catchup):
        query = "SELECT logical_date FROM dag_run WHERE dag_id = %s AND state = 'success' ORDER BY 1"
        dates = [row.logical_date for row in cluster.sql(query, f"{team.name}-{catchup}".lower())]
        return [(later - earlier).total_seconds() for earlier, later in pairwise(dates)]

    start = datetime.now(UTC) + timedelta(seconds=10)
    team.dags(source, START=start.isoformat())
    wait_for("two runs of each", lambda: gaps(True) and gaps(False))
    with faults.operator_down():
        time.sleep(45)
    wait_for("the schedules to go on", lambda: len(gaps(True)) >= 7 and max(gaps(False)) > 10)
    assert set(gaps(True)) == {10}
    assert [gap >= 40 for gap in gaps(False) if gap != 10] == [True]


def test_a_pod_that_ends_while_the_watch_is_silently_dropped_is_not_missed(faults, team, witness):
    witness.hold("task")
    workflow(team, container(calling(witness, "task")))
    run = team.trigger()
    witness.wait_for("task")
    with faults.api_connections_silent():
        witness.release("task")
        run.ends()


def test_a_task_that_outlives_its_pods_token_still_reports(team, witness):
    run = start_two_steps(team, witness)
    account = Kind("ServiceAccount", "v1")
    team.api.delete(account, team.get(account, "default"))  # Every token of the old account is void from now on.
    time.sleep(15)  # The API server trusts a token that it has checked for ten seconds.
    witness.release("held")
    assert_whole(run, witness)
