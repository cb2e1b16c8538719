"""Pods that wait ahead of their tasks do no harm. A Pod with no room turns them off for a while, so these run alone."""

import pytest
from kubernetes.utils import parse_quantity

from dagpod.kube.kinds import DAG_RUN
from dagpod.scheduler.lookahead import PATIENCE
from tests.cluster.harness.tasks import QUOTA, bash, calling, workflow
from tests.cluster.harness.waiting import wait_for


@pytest.fixture(autouse=True)
def _operator_that_has_met_no_crowd(cluster, faults):
    faults.kill_both_replicas()
    cluster.wait_for_operator()


def test_a_waiting_pod_imports_no_dag_file_and_goes_when_its_task_is_skipped_or_cancelled(team, witness):
    source = """
        import os
        from urllib.request import urlopen

        if "DAGPOD_URL" in os.environ:
            urlopen(f"{WITNESS}/imported")

        with DAG(NAME):
            @task.branch
            def choose():
                urlopen(f"{WITNESS}/choose")
                return "taken"

            taken = task(lambda: urlopen(f"{WITNESS}/taken").close(), task_id="taken")()
            choose() >> [taken, task(print, task_id="skipped")()]
            taken >> task(print, task_id="cancelled")()
    """
    witness.hold("choose")
    witness.hold("taken")
    team.dags(source, WITNESS=witness.url)
    run = team.trigger()
    witness.wait_for("choose")
    early = {task: run.running_pod(task)["metadata"]["name"] for task in ("taken", "skipped", "cancelled")}
    assert witness.calls == ["imported", "choose"]

    witness.release("choose")
    witness.wait_for("taken")
    wait_for("the skipped task's Pod to go", lambda: not run.pods("skipped"))
    team.api.patch(DAG_RUN, team.get(DAG_RUN, run.name), {"op": "add", "path": "/spec/cancel", "value": True})
    wait_for("the cancelled task's Pod to go", lambda: not run.pods("cancelled"))
    assert witness.calls == ["imported", "choose", "imported", "taken"]
    assert [row.pod_name for row in run.launches()][1:] == [early["taken"]]


def two_fit_the_quota(team):
    team.apply({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": {"requests.ephemeral-storage": "2Mi"}}})
    team.wait(QUOTA, team.name, "to be counted", lambda body: body["status"].get("used"))
    return {"ephemeral-storage": "1Mi"}


def two_fit_the_node(team):
    """A Pod that stands by takes all but the room for two."""
    (node,) = team.api.call("GET", "/api/v1/nodes")["items"]
    pods = team.api.call("GET", "/api/v1/pods", query={"fieldSelector": "status.phase=Running"})["items"]
    asked = [each["resources"].get("requests", {}).get("cpu", 0) for pod in pods for each in pod["spec"]["containers"]]
    free = parse_quantity(node["status"]["allocatable"]["cpu"]) - sum(map(parse_quantity, asked))
    filler = bash("sleep 600", pod={"resources": {"requests": {"cpu": f"{int(free * 1000) - 500}m"}}})
    start_another(team, "filler", filler).running_pod("task")
    return {"cpu": "200m"}


def start_another(team, suffix, task):
    team.apply({"kind": "Workflow", "metadata": {"name": f"{team.name}-{suffix}"}, "spec": {"tasks": [task]}})
    return team.trigger(f"{team.name}-{suffix}")


@pytest.mark.parametrize("crowd", [two_fit_the_quota, two_fit_the_node])
def test_a_waiting_pod_gives_its_room_to_a_task_that_is_ready(team, witness, crowd):
    pod = {"resources": {"requests": crowd(team)}}
    witness.hold("first")
    workflow(team, bash(calling(witness, "first"), id="first"), bash(id="second", after=["first"]), pod=pod)
    run = team.trigger()
    run.running_pod("second")

    start_another(team, "ready", bash(pod=pod)).ends()
    (early,) = [row for row in run.rows("launch") if row.ahead]
    assert early.ended_at - early.queued_at < PATIENCE, "it went only when it had waited too long"
    witness.release("first")
    run.ends()
