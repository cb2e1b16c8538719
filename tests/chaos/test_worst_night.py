"""Over a thousand task instances, each of which tells a witness outside dagpod that it ran, under a seeded storm."""

import os
import random
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from queue import Empty

import psycopg2
import pytest
from kubernetes.client import ApiException

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import DAG_RUN, POD
from dagpod.wire.names import WORKFLOW_LABEL
from tests.cluster.harness.waiting import wait_for

SEED = int(os.environ.get("SEED", "1"))
TICKS = int(os.environ.get("TICKS", "20"))
EVERY = timedelta(seconds=20)
WIDTH, LENGTH, SLOTS = 40, 9, 12
INSTANCES = TICKS * (WIDTH + 2 + LENGTH)

DAGS = """
from airflow.sdk import chain

CALL = '''call() { exec 3<>/dev/tcp/$WITNESS && printf 'GET /%s HTTP/1.0\\\\r\\\\n\\\\r\\\\n' "$1" >&3 && cat <&3; }
key=$AIRFLOW_CTX_DAG_ID/$AIRFLOW_CTX_DAG_RUN_ID/$AIRFLOW_CTX_TASK_ID/$AIRFLOW_CTX_TRY_NUMBER
echo "I am $key" && call "$key" && call "gate?$HOSTNAME"'''
COMMON = {
    "schedule": timedelta(seconds=SECONDS),
    "start_date": datetime.fromisoformat(START),
    "end_date": datetime.fromisoformat(END),
    "catchup": True,
    "max_active_runs": 3,
    "default_args": {"retries": 9, "retry_delay": timedelta(seconds=1), "pool": NAME},
    "pod": {"env": [{"name": "WITNESS", "value": WITNESS}]},
}


def step(task_id, **options):
    return BashOperator(task_id=task_id, bash_command=CALL, **options)


@task
def last(ti):
    from urllib.request import urlopen

    key = f"{ti.dag_id}/{ti.run_id}/{ti.task_id}/{ti.try_number}"
    print("I am", key, flush=True)
    urlopen(f"http://{WITNESS.replace('/', ':')}/{key}")


with DAG(f"{NAME}-fan", **COMMON):
    step("first") >> [step(f"t{number}") for number in range(WIDTH)] >> last()

with DAG(f"{NAME}-chain", **COMMON):
    chain(step("first", depends_on_past=True), *[step(f"t{number}") for number in range(LENGTH - 2)], last())
"""
TRIES = """
SELECT concat_ws('/', dag_id, run_id, task_id, try_number) AS key, launch.outcome, reported, settled, claimed_at,
    (SELECT string_agg(encode(data, 'escape'), '' ORDER BY start) FROM log_chunk WHERE launch_id = launch.id) AS log
FROM launch JOIN dag_run ON dag_run.id = dag_run_id WHERE dag_id = ANY(%s) AND NOT ahead
"""


def live_pods(team, dag_ids):
    selectors = {"labelSelector": f"{WORKFLOW_LABEL} in ({','.join(dag_ids)})"}
    selectors["fieldSelector"] = "status.phase!=Succeeded,status.phase!=Failed"
    return list(team.api.items(POD, team.namespace, **selectors))


def harm_a_pod(faults, team, witness, dag_ids, harm, place):
    """Returns False if there was none to harm."""
    with suppress(ApiError, ApiException, IndexError, Empty):
        if harm.endswith(" in mid-task"):
            getattr(faults, harm.split()[0])(team.get(POD, witness.catch("gate", seconds=15)))
        else:
            pods = live_pods(team, dag_ids)
            getattr(faults, harm)(pods[int(place * len(pods))])
        return True
    return False


def storm(faults, team, witness, dag_ids, is_over):
    """Each round has every large fault once, in an order that the seed gives, with every small one in between."""
    chance, done = random.Random(SEED), Counter()
    large = ["kill_leader", "kill_both_replicas", "freeze_leader", "crash_postgres", "restart_api_server"]
    small = ["delete", "evict", "delete in mid-task", "evict in mid-task", "start_second_runner in mid-task"]
    while True:
        for name in chance.sample(large, len(large)):
            for harm in chance.sample(small, len(small)):
                if is_over():
                    return done
                time.sleep(chance.uniform(4, 12))
                done[harm] += harm_a_pod(faults, team, witness, dag_ids, harm, chance.random())
            getattr(faults, name)()
            done[name] += 1


@pytest.mark.timeout(3600)
def test_nothing_is_lost_and_nothing_runs_twice(cluster, faults, team, witness):
    start = datetime.now(UTC).replace(microsecond=0) + EVERY
    ticks = [start + EVERY * number for number in range(TICKS)]
    dag_ids = [f"{team.name}-fan", f"{team.name}-chain"]
    team.apply({"kind": "Pool", "spec": {"slots": SLOTS}})
    dates = {"START": start.isoformat(), "END": ticks[-1].isoformat(), "SECONDS": EVERY.total_seconds()}
    team.dags(DAGS, WITNESS=f"{cluster.host_ip}/{witness.server_port}", WIDTH=WIDTH, LENGTH=LENGTH, **dates)

    def runs():
        return cluster.sql("SELECT * FROM dag_run WHERE dag_id = ANY(%s) ORDER BY dag_id, logical_date", dag_ids)

    def is_over():
        with suppress(psycopg2.Error, ApiException):
            return sum(bool(run.end_date) and not run.active for run in runs()) >= 2 * TICKS

    done = storm(faults, team, witness, dag_ids, is_over)

    tries = cluster.sql(TRIES, dag_ids)
    effects = Counter(call for call in witness.calls if not call.startswith("gate?"))
    outcomes = Counter(row.outcome for row in tries if row.claimed_at)
    print(f"\nseed {SEED}: {INSTANCES} instances in {(datetime.now(UTC) - start).seconds} s, {outcomes}, {done}")
    assert [key for key, count in effects.items() if count > 1] == [], "these tries ran twice"
    assert [(run.logical_date, run.state) for run in runs()] == [(tick, "success") for tick in ticks] * 2
    successes = [row.key for row in tries if row.outcome == "success"]
    assert len({key.rpartition("/")[0] for key in successes}) == len(successes) == INSTANCES
    assert set(successes) <= effects.keys() <= {row.key for row in tries if row.claimed_at}
    assert [row.key for row in tries if row.claimed_at and row.key in effects and row.key not in (row.log or "")] == []
    assert outcomes.total() - len(successes) >= TICKS // 2, "the storm did too little harm to show anything"
    assert all(row.settled for row in tries)
    wait_for("every Pod to end", lambda: not live_pods(team, dag_ids))
    for run in runs():
        if run.object_state != "gone":
            team.wait(DAG_RUN, run.name, "to show its end", lambda body: "endTime" in body.get("status", {}))
    team.workflow(f"tasks: [{{id: all, pool: {team.name}, poolSlots: {SLOTS}, bash: {{command: 'true'}}}}]")
    team.trigger().ends()
