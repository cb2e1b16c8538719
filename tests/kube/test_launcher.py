import pytest

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import DAG_RUN, POD, WORKFLOW
from dagpod.store import launches, logs
from tests.support.specs import NOW, task

PLAIN = {"container": {"image": "any"}}


def start(rig, *tasks):
    rig.apply(WORKFLOW, "flow", tasks=list(tasks))
    rig.apply(DAG_RUN, "run", workflow="flow")
    return rig.all(POD)


def test_a_container_is_claimed_and_let_through_its_gate_and_costs_two_writes(rig):
    (pod,) = start(rig, task("a", **PLAIN))
    assert pod["spec"]["schedulingGates"] == []
    assert rig.sql("SELECT state, pod_uid FROM launch") == [("running", pod["metadata"]["uid"])]
    rig.exit(pod)
    rig.settle()
    assert rig.verdict(DAG_RUN, "run") == ("True", "Succeeded")
    assert [method for method, path in rig.server.writes if "/pods" in path] == [
        "POST",
        "PATCH",
        "PATCH",
    ]  # One is `exit`.


def test_nothing_is_written_while_nothing_happens(rig):
    start(rig, task("a", **PLAIN))
    rig.server.writes.clear()
    rig.settle(seconds=301)
    rig.restart()
    rig.settle(seconds=301)
    assert rig.server.writes == []


def test_a_finished_task_stays_finished_when_its_pod_is_deleted_at_once_and_an_old_view_returns(rig):
    (pod,) = start(rig, task("a", retries=3, retryDelaySeconds=0, **PLAIN))
    rig.server.delete(POD, rig.exit(pod))
    rig.settle()
    rig.deliver(pod)
    rig.settle(seconds=61)
    assert rig.sql("SELECT outcome FROM launch") == [("success",)]
    assert rig.all(POD) == []


def test_a_pod_that_the_watch_has_not_shown_yet_is_not_taken_for_lost(rig):
    (pod,) = start(rig, task("a", **PLAIN))
    rig.restart()
    rig.server.events.clear()
    rig.settle()
    assert rig.sql("SELECT state FROM launch") == [("running",)]
    assert rig.all(POD) == [pod]


def test_an_operator_that_died_before_making_a_pod_makes_it_once(rig):
    rig.server.refusal = ApiError(0, "no answer")
    assert start(rig, task("a")) == []
    rig.server.refusal = None
    for _ in range(2):
        rig.restart()
        rig.settle()
    assert len(rig.all(POD)) == 1
    assert rig.sql("SELECT state FROM launch") == [("queued",)]


def test_a_claimed_pod_that_went_while_the_operator_was_down_is_not_made_again(rig):
    (pod,) = start(rig, task("a", **PLAIN))
    rig.server.delete(POD, pod)
    rig.restart()
    rig.settle()
    assert rig.all(POD) == []
    assert rig.sql("SELECT state, reason FROM task_instance") == [("failed", "PodDeleted")]


@pytest.mark.parametrize("deleted", [False, True])
def test_the_resync_finds_an_end_that_the_watch_dropped(rig, deleted):
    (pod,) = start(rig, task("a", **PLAIN))
    rig.server.delete(POD, pod) if deleted else rig.exit(pod)
    rig.server.events.clear()
    rig.settle(seconds=61)
    assert rig.sql("SELECT outcome FROM launch") == [("lost" if deleted else "success",)]


@pytest.mark.parametrize(
    ("status", "message", "state", "reason"),
    [
        (403, "exceeded quota: team", "queued", "QuotaExceeded"),
        (403, 'User "dagpod" cannot create resource "pods"', "queued", "Starting"),
        (429, "too many requests", "queued", "Starting"),
        (500, "failed calling webhook", "queued", "Starting"),
        (403, "violates PodSecurity", "failed", "PodRejected"),
        (403, "failed quota: team: must specify limits.cpu", "failed", "PodRejected"),
        (500, 'admission webhook "guard" denied the request', "failed", "PodRejected"),
        (422, "is invalid", "failed", "PodRejected"),
    ],
)
def test_a_refusal_fails_the_try_only_if_asking_again_cannot_help(rig, status, message, state, reason):
    rig.server.refusal = ApiError(status, message)
    start(rig, task("a"))
    assert rig.sql("SELECT state, reason, message FROM task_instance") == [(state, reason, message)]


def test_only_the_latest_finished_pods_are_kept(rig):
    pods = start(rig, *(task(name, **PLAIN) for name in "abcd"))
    for pod in pods:
        rig.exit(pod)
        rig.settle(seconds=5)
    assert [pod["metadata"]["name"] for pod in rig.all(POD)] == [pod["metadata"]["name"] for pod in pods[2:]]


@pytest.mark.parametrize(("injected", "minutes", "left"), [(True, 1, 0), (False, 1, 1), (False, 6, 0)])
def test_a_pod_that_outlasts_its_result_goes_soon_only_if_a_sidecar_holds_it_open(rig, injected, minutes, left):
    (pod,) = start(rig, task("a", **PLAIN))
    if injected:
        rig.server.patch(POD, pod, {"op": "add", "path": "/spec/containers/-", "value": {"name": "mesh"}})
    rig.exit(pod, phase="Running")
    rig.settle(seconds=5)
    assert rig.verdict(DAG_RUN, "run") == ("True", "Succeeded")
    assert len(rig.all(POD)) == 1
    rig.sql(f"UPDATE launch SET ended_at = ended_at - interval '{minutes} minutes'")
    rig.settle(seconds=61)
    assert len(rig.all(POD)) == left


def test_a_pod_that_the_database_does_not_know_is_deleted(rig):
    start(rig, task("a"))
    rig.sql("DELETE FROM dag_run")
    rig.restart()
    rig.settle(seconds=5)
    assert rig.all(POD) == []


def test_a_version_that_the_chart_no_longer_allows_gets_no_pod(rig):
    strict = rig.settings
    rig.settings = strict.model_copy(update={"allow": strict.allow.model_copy(update={"service_accounts": ["*"]})})
    rig.restart()
    rig.apply(WORKFLOW, "flow", tasks=[task("a", pod={"serviceAccountName": "admin"})])
    rig.settings = strict
    rig.restart()
    rig.apply(DAG_RUN, "run", workflow="flow")
    assert rig.all(POD) == []
    assert rig.sql("SELECT state, reason FROM task_instance") == [("failed", "OverrideRefused")]


def test_a_replica_that_does_not_lead_writes_nothing(rig):
    rig.lease.release()
    rig.server.create(WORKFLOW, "default", {"kind": "Workflow", "metadata": {"name": "flow"}, "spec": {}})
    rig.deliver(rig.get(WORKFLOW, "flow"))
    rig.time += 10
    while any(queue.step() for queue in rig.controller.queues):
        pass
    assert len(rig.server.writes) == 1
    assert rig.sql("SELECT * FROM workflow") == []


@pytest.mark.parametrize(("last_output", "added"), [("ne\ntwo\nthree\ntwo\n", ["three", "two"]), ("two\n", [])])
def test_a_runner_that_died_unheard_gets_the_lines_that_its_log_lacks_from_its_status(rig, last_output, added):
    (pod,) = start(rig, task("a"))
    where = pod["metadata"]
    with rig.database.begin() as connection:
        row = launches.claim(connection, where["namespace"], where["name"], where["uid"], "secret", NOW)
        logs.append(connection, row, 0, b"one\ntwo\n")
    rig.exit(pod, 137, "Failed", message=last_output)
    rig.settle()
    with rig.database.begin() as connection:
        lines = logs.read(connection, row.id).decode().splitlines()
    assert [line for line in lines if line and not line.startswith("[")] == ["one", "two", *added]
    assert ("Kubernetes kept" in "".join(lines)) == bool(added)
