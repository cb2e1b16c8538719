"""What the platform can do to a task's Pod, done for real."""

import pytest

from dagpod.kube.kinds import DAG_RUN, POD, WORKFLOW
from dagpod.wire import names
from tests.cluster.harness.cluster import condition
from tests.cluster.harness.mesh import injecting
from tests.cluster.harness.tasks import IMAGE, QUOTA, bash, calling, container, failure, waiting, workflow
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for

NOWHERE = {"nodeSelector": {"dagpod-test": "no-node-has-this"}}


def evict(team, pod):
    name = pod["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    team.api.call("POST", f"{POD.path(team.namespace, name)}/eviction", eviction)


def started(run):
    pod = run.running_pod("task")
    wait_for("the task to start", lambda: "started" in run.team.cluster.log(pod).splitlines())
    return pod


def test_a_pod_that_fits_no_node_gives_the_schedulers_reason_and_goes_when_the_run_is_cancelled(team):
    workflow(team, bash(pod={"resources": {"requests": {"cpu": "1000"}}}))
    run = team.trigger()
    assert "Insufficient cpu" in waiting(run, "Unschedulable")["message"]

    team.api.patch(DAG_RUN, team.get(DAG_RUN, run.name), {"op": "add", "path": "/spec/cancel", "value": True})
    run.ends("failed")
    assert condition(team.get(DAG_RUN, run.name), "Succeeded")["reason"] == "Cancelled"
    wait_for("the Pod to go", lambda: not run.pods())


def test_a_missing_image_or_secret_shows_at_once_and_fails_the_try_after_a_grace(team):
    volume = {
        "volumes": [{"name": "key", "secret": {"secretName": "no-such-volume"}}],
        "volumeMounts": [{"name": "key", "mountPath": "/key"}],
    }
    workflow(
        team,
        bash(id="image", pod={"image": "localhost/no-such-image:1", "imagePullPolicy": "Never"}),
        bash(id="env", pod={"envFrom": [{"secretRef": {"name": "no-such-env"}}]}),
        bash(id="volume", pod=volume),
    )
    run = team.trigger()
    waiting(run, "ImageUnavailable")
    failures = {note["taskId"]: note for note in run.ends("failed")["failures"]}

    reasons = {task: note["reason"] for task, note in failures.items()}
    assert reasons == {"image": "ImageUnavailable", "env": "ConfigUnavailable", "volume": "ConfigUnavailable"}
    assert all(f"no-such-{task}" in note["message"] for task, note in failures.items())
    wait_for("the Pods to go", lambda: not run.pods())


@pytest.mark.parametrize("task", [bash, container])
def test_a_pod_that_is_evicted_or_deleted_before_it_starts_is_replaced_at_no_cost_in_retries(team, task):
    workflow(team, task(pod=NOWHERE))
    run = team.trigger()
    seen = set()

    def fresh():
        return next((pod for pod in run.pods() if pod["metadata"]["uid"] not in seen and is_unplaced(pod)), None)

    def is_unplaced(pod):
        return condition(pod, "PodScheduled").get("reason") == "Unschedulable"

    for remove in (lambda pod: evict(team, pod), lambda pod: team.api.delete(POD, pod)):
        pod = wait_for("a new Pod", fresh)
        seen.add(pod["metadata"]["uid"])
        remove(pod)
    pod = wait_for("a third Pod", fresh)
    (node,) = team.api.call("GET", "/api/v1/nodes", query={"limit": "1"})["items"]
    binding = {"metadata": {"name": pod["metadata"]["name"]}, "target": {"name": node["metadata"]["name"]}}
    team.api.call("POST", f"{POD.path(team.namespace, pod['metadata']['name'])}/binding", binding)

    # The kubelet refuses it, for the node lacks the label. That is the last free loss.
    seen.add(pod["metadata"]["uid"])
    wait_for("a fourth Pod", fresh)
    assert [row.outcome for row in run.rows("launch")] == ["lost", "lost", "lost", None]
    assert [row.try_number for row in run.rows("task_instance")] == [1]


@pytest.mark.parametrize("task", [bash, container])
def test_a_task_that_is_evicted_fails_with_that_reason_even_if_it_exits_with_0(team, task):
    workflow(team, task("trap 'exit 0' TERM; echo started; sleep 600 & wait"))
    run = team.trigger()
    evict(team, started(run))
    failure(run, "Evicted")
    assert "started" in run.stored_log("task")


def test_a_task_ends_with_its_own_container_and_a_sidecar_that_never_does_is_cleaned_up(team):
    sidecar = {"name": "mesh", "image": IMAGE, "command": ["sh", "-c", "trap 'exit 1' TERM; sleep 6000 & wait"]}
    workflow(team, bash(id="runner"), container(id="plain"), pod={"sidecars": [sidecar]})
    run = team.trigger()
    run.ends()
    wait_for("the Pods to end", lambda: all(pod["status"]["phase"] == "Succeeded" for pod in run.pods()))


def test_a_task_ends_beside_a_container_that_a_mesh_adds_and_its_pod_is_cleaned_up(team, tmp_path):
    proxy = {"name": "mesh", "image": IMAGE, "command": ["sh", "-c", "trap 'exit 1' TERM; sleep 6000 & wait"]}
    workflow(team, bash(id="runner"), container(id="plain"))
    with injecting(team, proxy, tmp_path) as injected:
        run = team.trigger()
        run.ends()
    assert len(injected) == 2
    wait_for("the Pods to go", lambda: not run.pods())


def test_long_and_non_latin_ids_and_ids_that_differ_only_in_case_get_pods_of_their_own(team):
    ids = ["Load_Data", "load_data", "load-data", "데이터_적재", "X" * 250]
    dag_id = f"{team.name}_일별_" + "Y" * 190
    workflow(team, *(container(id=id) for id in ids), dagId=dag_id)
    name = team.name + "-run"
    team.apply({"kind": "DagRun", "metadata": {"name": name}, "spec": {"workflow": dag_id}})
    status = team.wait(DAG_RUN, name, "to end", lambda body: "endTime" in body.get("status", {}))["status"]

    assert (status["state"], status["dagId"]) == ("success", dag_id)
    for id in ids:
        (pod,) = team.pods(workflow=dag_id, task=id)
        assert pod["metadata"]["annotations"][f"{names.GROUP}/task-id"] == id


def test_a_task_waits_for_quota_and_says_so_without_using_a_retry(team):
    hard = {"requests.ephemeral-storage": "1Mi"}  # No other test's Pods ask for any.
    quota = team.apply({"apiVersion": "v1", "kind": "ResourceQuota", "spec": {"hard": hard}})
    team.wait(QUOTA, team.name, "to be counted", lambda body: body["status"].get("used"))
    workflow(team, bash(pod={"resources": {"requests": {"ephemeral-storage": "2Mi"}}}))
    run = team.trigger()
    assert team.name in waiting(run, "QuotaExceeded")["message"]

    team.api.delete(QUOTA, quota)
    run.ends()
    assert [(row.try_number, row.outcome) for row in run.rows("launch")] == [(1, "success")]


def test_a_pod_that_the_server_rejects_fails_with_the_servers_message(team):
    workflow(
        team,
        bash(id="admission", pod={"priorityClassName": "no-such-class"}),
        bash(id="typo", pod={"resources": {"limit": {"memory": "1Gi"}}}),
    )
    failures = {note["taskId"]: note for note in team.trigger().ends("failed")["failures"]}
    assert {note["reason"] for note in failures.values()} == {"PodRejected"}
    assert "no-such-class" in failures["admission"]["message"]
    assert "resources.limit" in failures["typo"]["message"]


def test_a_container_task_over_its_memory_limit_fails_with_the_limit(team):
    workflow(team, container("python -c 'bytes(1) * 2**30'", pod={"resources": {"limits": {"memory": "64Mi"}}}))
    assert "64Mi" in failure(team.trigger(), "OutOfMemory")["message"]


def test_deleting_the_pod_of_a_finished_task_changes_nothing(team):
    workflow(team, bash(id="first"), bash("sleep 5", id="second", after=["first"]))
    run = team.trigger()
    wait_for("the second Pod", lambda: run.pods("second"))
    team.cluster.kill(run.pods("first")[0])
    run.ends()
    assert [(row.task_id, row.outcome) for row in run.rows("launch")] == [("first", "success"), ("second", "success")]


@pytest.mark.parametrize("kind", [DAG_RUN, WORKFLOW])
def test_deleting_a_live_run_or_its_workflow_cancels_it_and_ends_its_pods(team, kind):
    workflow(team, bash("echo started; sleep 600"))
    run = team.trigger()
    started(run)
    team.api.delete(kind, team.get(kind, run.name if kind == DAG_RUN else None))
    wait_for("the Pod to go", lambda: not run.pods())
    query = "SELECT state, reason FROM dag_run WHERE name = %s"
    assert team.cluster.sql(query, run.name) == [("failed", "Cancelled")]


def test_a_container_task_is_stopped_at_its_time_limit(team):
    workflow(team, container("trap 'exit 0' TERM; sleep 600 & wait", timeoutSeconds=5))
    run = team.trigger()
    failure(run, "TimedOut")
    wait_for("the Pod to go", lambda: not run.pods())


def test_a_run_that_times_out_ends_its_pods_and_a_late_success_changes_nothing(team):
    workflow(team, bash("trap 'exit 0' TERM; echo started; sleep 600 & wait"), runTimeoutSeconds=30)
    run = team.trigger()
    run.ends("failed")
    assert condition(team.get(DAG_RUN, run.name), "Succeeded")["reason"] == "RunTimedOut"
    wait_for("the Pod to go", lambda: not run.pods())
    assert [(row.outcome, row.reason) for row in run.rows("launch")] == [("failed", "RunTimedOut")]


def test_clearing_a_running_task_ends_its_pod_and_runs_it_again_in_a_new_one(team):
    workflow(team, bash("trap 'exit 0' TERM; echo started; test {{ ti.try_number }} = 2 || { sleep 600 & wait; }"))
    run = team.trigger()
    first = started(run)["metadata"]["name"]
    command("dagpod", "-n", team.namespace, "tasks", "clear", team.name, "--yes")
    run.ends()
    wait_for("the first Pod to go", lambda: not team.get(POD, first))
    assert [(row.try_number, row.outcome) for row in run.launches()] == [(1, "failed"), (2, "success")]


def test_a_run_ends_on_the_code_it_began_with_and_the_next_takes_the_new(team, witness):
    source = """
        from urllib.request import urlopen

        with DAG(NAME):
            call = task(lambda ti: urlopen(f"{WITNESS}/{VERSION}-{ti.task_id}").close())
            first, *rest = [call.override(task_id=id)() for id in IDS]
            first >> rest
    """
    witness.hold("old-first")
    team.dags(source, WITNESS=witness.url, VERSION="old", IDS=["first", "kept", "removed"])
    run = team.trigger()
    witness.wait_for("old-first")
    team.dags(source, WITNESS=witness.url, VERSION="new", IDS=["first", "kept", "added"])
    witness.release("old-first")
    run.ends()
    assert sorted(witness.calls) == ["old-first", "old-kept", "old-removed"]
    team.trigger().ends()
    assert sorted(witness.calls[3:]) == ["new-added", "new-first", "new-kept"]


def test_a_task_has_no_api_token_and_sees_only_its_own_namespaces_secrets(team, other_team):
    for owner, key in (team, "ours"), (other_team, "theirs"):
        labels = {f"{names.GROUP}/variable": f"{team.name}-{key}"}
        owner.apply(
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"labels": labels}, "stringData": {"value": "1"}}
        )
    found = " ".join(f"{{{{ var.value.get('{team.name}-{key}', 0) }}}}" for key in ("ours", "theirs"))
    workflow(team, bash(f'test "{found}" = "1 0" && test ! -e /var/run/secrets/kubernetes.io'))
    team.trigger().ends()


@pytest.mark.disruptive
def test_a_pod_that_ends_while_the_api_server_restarts_is_not_missed(team, witness):
    if command("scripts/cluster", "which").stdout.strip() != "bare-node":
        pytest.skip("only the bare node can restart its API server")
    witness.hold("task")
    workflow(team, container(f"{calling(witness, 'task')}; sleep 2"), bash(id="next", after=["task"]))
    run = team.trigger()
    witness.wait_for("task")
    witness.release("task")
    command("scripts/bare-node", "restart-api")
    run.ends()
    assert [row.outcome for row in run.rows("launch")] == ["success", "success"]
