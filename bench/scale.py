"""The installed operator under load: a thousand Workflows, and a run of thousands of Pods."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from bench import usage
from dagpod.kube.kinds import DAG_RUN, WORKFLOW
from tests.chaos.faults import Faults
from tests.cluster.harness.cluster import Cluster, holds
from tests.cluster.harness.tasks import bash, workflow
from tests.cluster.harness.team import Team
from tests.cluster.harness.waiting import wait_for

WORKFLOWS = 1000
TASKS = int(os.environ.get("TASKS", "10000"))
LEAD = timedelta(minutes=3)


def crowd():
    """Their tasks are empty: a thousand Pods would time the node."""
    cluster = Cluster()
    team = Team(cluster, "team-b", None, "crowd")
    runs = f"FROM dag_run WHERE dag_id LIKE '{team.name}-%'"

    def add(suffix, schedule):
        metadata = {"name": f"{team.name}-{suffix}", "labels": {"crowd": team.name}}
        spec = {"schedule": schedule, "tasks": [{"id": "nothing", "kind": "empty"}]}
        team.apply({"kind": "Workflow", "metadata": metadata, "spec": spec})

    def slowly(what, probe):
        return wait_for(what, lambda: time.sleep(5) or probe(), 1200)

    def all_hold(kind, condition):
        objects = [each for each in cluster.api.items(kind, team.namespace) if team.name in each["metadata"]["name"]]
        return sum(holds(each, condition) for each in objects) == WORKFLOWS

    try:
        began = datetime.now(UTC)
        due = began + LEAD
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda number: add(number, {"events": [due.isoformat()]}), range(WORKFLOWS)))
        slowly("the Workflows", lambda: all_hold(WORKFLOW, "Ready"))
        print(f"{WORKFLOWS:,} Workflows, applied and ready: {(datetime.now(UTC) - began).total_seconds():.0f} s")
        assert datetime.now(UTC) < due

        slowly("their runs", lambda: cluster.sql(f"SELECT count(end_date) {runs}")[0].count == WORKFLOWS)
        ((last,),) = cluster.sql(f"SELECT max(end_date) {runs}")
        print(f"All due at once, until the last run has ended: {(last - due).total_seconds():.1f} s")
        slowly("their DagRuns", lambda: all_hold(DAG_RUN, "Succeeded"))
        print(f"Until every DagRun shows that: {(datetime.now(UTC) - due).total_seconds():.0f} s")

        time.sleep(20)
        cpu, writes = usage.cpu_seconds(cluster), usage.writes(cluster)
        time.sleep(60)
        cpu, writes = usage.cpu_seconds(cluster) - cpu, usage.writes(cluster) - writes
        print(f"Idle for a minute: {cpu:.2f} s of CPU, {writes:.0f} writes, {usage.memory_mib(cluster):.0f} MiB")

        add("ticking", {"every": {"seconds": 1}, "startDate": datetime.now(UTC).isoformat()})
        team.wait_until_ready(f"{team.name}-ticking")
        with Faults(cluster).operator_down():
            pass
        (pod,) = cluster.wait_for_operator()
        started = datetime.fromisoformat(pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"])
        first = slowly("a run", lambda: cluster.sql(f"SELECT min(end_date) {runs} AND queued_at > '{started}'")[0].min)
        print(f"From the operator's start until a scheduled run has ended: {(first - started).total_seconds():.1f} s")
    finally:
        cluster.api.send("DELETE", WORKFLOW.path(team.namespace), query={"labelSelector": f"crowd={team.name}"})
        team.clean_up()


def endurance():
    cluster = Cluster()
    team = Team(cluster, "team-a", None, "endurance")
    query = "SELECT count(*) FROM task_instance WHERE dag_id = %s AND state = 'success'"
    try:
        workflow(
            team, bash(id="first", expand={"count": TASKS // 2}), bash(after=["first"], expand={"count": TASKS // 2})
        )
        run = team.trigger()
        for tenth in range(1, 11):
            while (done := cluster.sql(query, team.name)[0].count) < TASKS * tenth // 10:
                time.sleep(15)
            print(f"After {done:,} tasks: {usage.memory_mib(cluster):.1f} MiB", flush=True)
        run.ends()
    finally:
        team.clean_up()
