from datetime import UTC, datetime, timedelta

import pytest

from dagpod.kube.podstatus import Pending, judge, never_ran, vanished
from dagpod.model.task import Container
from tests.kube.support import settings

BORN = datetime(2025, 1, 1, tzinfo=UTC)
PLAIN = Container(image="any", skip_exit_codes=[99])
EVICTION = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI", "message": "evicting"}
NO_ROOM = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "Insufficient cpu"}


def at(seconds):
    return BORN + timedelta(seconds=seconds)


def pod(state=None, deleted=None, **status):
    metadata = {"creationTimestamp": BORN.isoformat()}
    if deleted is not None:
        metadata |= {"deletionTimestamp": at(deleted + 30).isoformat(), "deletionGracePeriodSeconds": 30}
    spec = {"nodeName": "n", "containers": [{"name": "task", "resources": {"limits": {"memory": "64Mi"}}}]}
    if state:
        status["containerStatuses"] = [{"name": "mesh", "state": {"running": {}}}, {"name": "task", "state": state}]
    return {"metadata": metadata, "spec": spec, "status": status}


def exited(code, reason="Error"):
    return {"terminated": {"exitCode": code, "reason": reason, "finishedAt": at(10).isoformat()}}


def outcome(body, seconds=20, plain=None, warning=None):
    verdict = judge(body, at(seconds), settings(), plain, warning)
    return verdict if isinstance(verdict, Pending) else (verdict["outcome"], verdict.get("reason"))


@pytest.mark.parametrize(
    ("body", "with_runner", "without"),
    [
        (pod(exited(0), phase="Running"), ("lost", "NoResult"), ("success", None)),
        (pod(exited(99)), ("lost", "NoResult"), ("skipped", None)),
        (pod(exited(1)), ("lost", "NoResult"), ("failed", "Error")),
        (pod(exited(128, "StartError")), ("failed", "Error"), ("failed", "Error")),
        (pod(exited(137, "OOMKilled")), ("failed", "OutOfMemory"), ("failed", "OutOfMemory")),
        (pod(exited(0), deleted=10), ("lost", "PodDeleted"), ("lost", "PodDeleted")),
        (pod(exited(0), deleted=11), ("lost", "NoResult"), ("success", None)),
        (pod(exited(0), deleted=9, conditions=[EVICTION]), ("lost", "Evicted"), ("lost", "Evicted")),
        (pod(exited(137), phase="Failed", reason="Evicted"), ("lost", "Evicted"), ("lost", "Evicted")),
        (pod(phase="Failed", reason="OutOfcpu", message="full"), ("lost", "PodRejected"), ("lost", "PodRejected")),
        (
            pod(phase="Failed", initContainerStatuses=[{"name": "init", "state": exited(2)}]),
            ("failed", "Error"),
            ("failed", "Error"),
        ),
    ],
)
def test_the_tasks_own_container_decides(body, with_runner, without):
    assert (outcome(body), outcome(body, plain=PLAIN)) == (with_runner, without)


def test_out_of_memory_names_the_limit():
    assert "64Mi" in judge(pod(exited(137, "OOMKilled")), BORN, settings())["message"]


@pytest.mark.parametrize(
    ("body", "warning", "reason", "seconds"),
    [
        (pod({"waiting": {"reason": "ImagePullBackOff"}}), None, "ImageUnavailable", 30),
        (pod({"waiting": {"reason": "CreateContainerConfigError"}}), None, "ConfigUnavailable", 30),
        (pod({"waiting": {}}), {"reason": "FailedMount", "message": 'secret "s" not found'}, "ConfigUnavailable", 30),
        (pod(conditions=[NO_ROOM]), None, "Unschedulable", 600),
    ],
)
def test_an_obstacle_shows_at_once_and_fails_the_try_at_its_deadline(body, warning, reason, seconds):
    pending = outcome(body, 0, warning=warning)
    assert (pending.obstacle[0], pending.deadline) == (reason, at(seconds))
    assert outcome(body, seconds, warning=warning) == ("failed", reason)


def test_a_pod_must_start_in_time_but_may_then_run_for_ever():
    assert outcome(pod({"waiting": {"reason": "ContainerCreating"}}), 600) == ("failed", "StartTimedOut")
    assert outcome(pod({"running": {}}), 10**6) == Pending()


def test_a_deleted_pod_is_waited_for_until_its_node_counts_as_lost():
    body = pod({"running": {}}, deleted=0)
    assert outcome(body, 89) == Pending(deadline=at(90))
    assert outcome(body, 90) == ("lost", "NodeLost")


def test_a_pod_that_is_gone_keeps_the_cause_that_it_last_showed():
    assert vanished(pod(conditions=[EVICTION]))["reason"] == "Evicted"
    assert vanished(None)["reason"] == "PodDeleted"


def test_a_container_counts_as_never_run_only_on_the_kubelets_word():
    assert never_ran(pod(phase="Failed", reason="OutOfcpu"))
    assert not never_ran(pod({"waiting": {}}, deleted=0))
    assert not never_ran(pod({"waiting": {}}, phase="Failed", conditions=[EVICTION | {"reason": "DeletionByPodGC"}]))
