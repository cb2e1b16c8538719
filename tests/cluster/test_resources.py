"""How the resources behave towards each other and towards kubectl."""

import base64
import json

import pytest

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import BACKFILL, DAG_BUNDLE, DAG_RUN, POOL, VOLUME_CLAIM, WORKFLOW
from dagpod.wire import names
from tests.cluster.harness.cluster import SYSTEM, condition
from tests.cluster.harness.run import Run
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for

EMPTY = "tasks: [{id: nothing, kind: empty}]"


def reason_is(reason, type="Succeeded"):
    return lambda body: condition(body, type).get("reason") == reason


def test_a_run_that_arrives_before_its_workflow_waits_for_it(team):
    run = team.trigger()
    team.wait(DAG_RUN, run.name, "to wait", reason_is("WorkflowNotFound"))
    team.workflow(EMPTY)
    run.ends()


def test_a_run_that_is_applied_again_is_found_and_not_run_twice(team):
    team.workflow(EMPTY)
    run = team.trigger()
    first = run.ends()
    team.api.delete(DAG_RUN, team.get(DAG_RUN, run.name))
    team.apply({"kind": "DagRun", "metadata": {"name": run.name}, "spec": {"workflow": team.name}})
    assert run.ends()["startTime"] == first["startTime"]


def test_the_conf_of_a_run_that_has_begun_cannot_change(team):
    team.workflow(EMPTY)
    run = team.trigger(conf={"deep": {"n": 1}})
    run.ends()
    with pytest.raises(ApiError, match="conf cannot change"):
        team.api.patch(DAG_RUN, team.get(DAG_RUN, run.name), {"op": "add", "path": "/spec/conf/deep/n", "value": 2})


def test_a_bundle_of_any_bytes_becomes_ready_and_cannot_change(team):
    data = bytes(range(256)) * 700 + team.name.encode()
    name = names.chunk_name(names.chunk_digest(data, []))
    team.apply({"kind": "DagBundle", "metadata": {"name": name}, "spec": {"data": base64.b64encode(data).decode()}})
    bundle = team.wait(DAG_BUNDLE, name, "to be ready", reason_is("Ready", "Ready"))
    with pytest.raises(ApiError, match="cannot change"):
        team.api.patch(DAG_BUNDLE, bundle, {"op": "add", "path": "/spec/data", "value": "AAAA"})
    team.api.delete(DAG_BUNDLE, bundle)


def test_nulls_in_a_conf_survive_kubectl_apply(team):
    team.workflow(EMPTY)
    conf = {"a": None, "b": {"c": None, "d": [None, {"e": None}]}}
    head = {"apiVersion": names.API_VERSION, "kind": "DagRun", "metadata": {"name": team.name}}
    manifest = json.dumps(head | {"spec": {"workflow": team.name, "conf": conf}})
    command("kubectl", "apply", "--validate=false", "-n", team.namespace, "-f", "-", stdin=manifest)
    Run(team, team.name).ends()
    assert team.cluster.sql("SELECT conf FROM dag_run WHERE name = %s", team.name) == [(conf,)]


@pytest.mark.parametrize(
    "pod",
    [
        {"volumes": [{"name": "root", "hostPath": {"path": "/"}}]},
        {"containerSecurityContext": {"privileged": True}},
        {"serviceAccountName": "default"},
    ],
)
def test_a_workflow_that_asks_for_more_than_a_restricted_pod_is_refused(team, pod):
    team.apply({"kind": "Workflow", "spec": {"tasks": [{"id": "a", "bash": {"command": "true"}, "pod": pod}]}})
    team.wait(WORKFLOW, team.name, "to be refused", reason_is("OverrideRefused", "Ready"))


def test_a_pool_holds_tasks_back_until_it_has_slots(team):
    called = f"{team.name}_Pool"
    team.apply({"kind": "Pool", "spec": {"name": called, "slots": 0}})
    team.workflow(f"""
        taskDefaults: {{pool: {called}}}
        tasks: [{{id: a, bash: {{command: sleep 1}}}}, {{id: b, bash: {{command: sleep 1}}}}]
    """)
    run = team.trigger()
    team.wait(POOL, team.name, "to count", lambda body: body.get("status", {}).get("waiting") == 2)
    assert not run.pods()

    team.apply({"kind": "Pool", "spec": {"name": called, "slots": 1}})
    run.ends()
    first, second = run.rows("launch")
    assert first.ended_at <= second.queued_at


def test_tasks_pass_files_through_a_workspace_that_goes_with_its_run(team):
    team.workflow("""
        workspace: {size: 10Mi}
        tasks:
          - {id: write, bash: {command: echo handed over > $DAGPOD_WORKSPACE/note}}
          - id: read
            after: [write]
            container: {image: "localhost/dagpod-bash:dev", command: [cat, /workspace/note]}
    """)
    run = team.trigger()
    run.ends()
    assert run.logs("read") == ["handed over\n"]

    def claims():
        return list(team.api.items(VOLUME_CLAIM, team.namespace, labelSelector=f"{names.RUN_LABEL}={run.name}"))

    assert len(claims()) == 1
    team.api.delete(DAG_RUN, team.get(DAG_RUN, run.name))
    wait_for("the workspace to go", lambda: not claims())


def test_a_dry_backfill_lists_its_dates_and_runs_them_once_it_is_no_longer_dry(team):
    team.workflow("{suspend: true, schedule: {cron: '@daily'}, " + EMPTY + "}")
    spec = {"workflow": team.name, "from": "2025-01-01T00:00:00Z", "to": "2025-01-03T00:00:00Z"}
    team.apply({"kind": "Backfill", "spec": spec | {"dryRun": True}})
    status = team.wait(BACKFILL, team.name, "to plan", reason_is("DryRun"))["status"]
    assert status["dates"] == [f"2025-01-0{day}T00:00:00Z" for day in (1, 2, 3)]
    assert not team.runs()

    team.apply({"kind": "Backfill", "spec": spec})
    assert team.wait(BACKFILL, team.name, "to succeed", reason_is("Succeeded"))["status"]["succeeded"] == 3


@pytest.mark.disruptive
def test_objects_deleted_while_the_operator_is_down_are_noticed(cluster, team, other_team):
    runs = []
    for each in team, other_team:
        each.workflow("tasks: [{id: long, bash: {command: sleep 600}}]")
        runs.append(each.trigger())
        runs[-1].running_pod("long")

    def scale(replicas):
        path = f"/apis/apps/v1/namespaces/{SYSTEM}/deployments/dagpod"
        cluster.api.call("PATCH", path, [{"op": "replace", "path": "/spec/replicas", "value": replicas}])

    scale(0)
    try:
        wait_for("the operator to stop", lambda: not cluster.operator_pods())
        team.api.delete(DAG_RUN, team.get(DAG_RUN, runs[0].name))
        other_team.api.delete(WORKFLOW, other_team.get(WORKFLOW))
    finally:
        scale(1)
    for run in runs:
        wait_for("the Pod to go", lambda run=run: not run.pods())
        assert cluster.sql("SELECT reason FROM dag_run WHERE name = %s", run.name) == [("Cancelled",)]
