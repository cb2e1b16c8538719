"""What a Pod's status says about its launch. Pure: the time is an argument.

Only the task's container counts, so a sidecar can neither hold a task open nor fail it. An outcome is
given only when the process is over or can no longer be waited for. If the runner has reported, its
result was first and stands.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from dagpod.kube.pods import CONTAINER
from dagpod.kube.settings import Settings
from dagpod.model.base import Json
from dagpod.model.reasons import Reason
from dagpod.model.task import Container
from dagpod.wire.messages import Outcome, Result

# How long past the end of its grace period a deleted Pod may linger before its node counts as lost.
_SILENCE = timedelta(seconds=60)
_BLOCKED = {
    "ErrImagePull": Reason.IMAGE_UNAVAILABLE,
    "ImagePullBackOff": Reason.IMAGE_UNAVAILABLE,
    "ErrImageNeverPull": Reason.IMAGE_UNAVAILABLE,
    "InvalidImageName": Reason.IMAGE_UNAVAILABLE,
    "ImageInspectError": Reason.IMAGE_UNAVAILABLE,
    "CreateContainerConfigError": Reason.CONFIG_UNAVAILABLE,
    "CreateContainerError": Reason.CONFIG_UNAVAILABLE,
}

type Cause = tuple[Reason, str]


@dataclass(frozen=True, slots=True)
class Pending:
    """No outcome yet."""

    obstacle: Cause | None = None
    deadline: datetime | None = None  # When the same status would give an outcome.


def judge(
    pod: Json, now: datetime, settings: Settings, plain: Container | None = None, warning: Json | None = None
) -> Result | Pending:
    """`plain` is given for a task with no runner. `warning` is the latest warning Event about the Pod."""
    state = _task_state(pod)
    if "terminated" in state:
        return _exited(pod, state["terminated"], plain)
    if is_over(pod):
        return _failed_early(pod)
    if deleted := pod["metadata"].get("deletionTimestamp"):
        deadline = datetime.fromisoformat(deleted) + _SILENCE
        if now < deadline:
            return Pending(deadline=deadline)
        return _result("lost", Reason.NODE_LOST, f"the node {pod['spec'].get('nodeName')} no longer answers")
    return Pending() if "running" in state else _starting(pod, now, settings, warning)


def vanished(last_seen: Json | None) -> Result:
    """The outcome of a launch whose Pod no longer exists."""
    cause = interruption(last_seen) if last_seen else None
    return _result("lost", *(cause or (Reason.POD_DELETED, "the Pod was deleted")))


def is_over(pod: Json) -> bool:
    """Nothing in it runs, or will."""
    return pod.get("status", {}).get("phase") in ("Failed", "Succeeded")


def has_exited(pod: Json) -> bool:
    """The task's process is over, though a sidecar may go on."""
    return "terminated" in _task_state(pod) or is_over(pod)


def last_output(pod: Json) -> str:
    """The kubelet puts the last 80 lines or 2 KiB of a failed container's output into its status."""
    return str(_task_state(pod).get("terminated", {}).get("message", ""))


def never_ran(pod: Json) -> bool:
    """Sure that the task's container was never made, and never will be."""
    if "nodeName" not in pod["spec"]:
        return "deletionTimestamp" in pod["metadata"]
    cause, status = interruption(pod), _task_status(pod)
    made = any(part.get("containerID") for part in (status, status.get("lastState", {}).get("terminated", {})))
    return is_over(pod) and not made and not (cause and cause[0] is Reason.NODE_LOST)


def awaits_volumes(pod: Json, now: datetime, seconds: float) -> bool:
    """It has had a node but no sandbox for this long. Only Events say why."""
    sandbox = _condition(pod, "PodReadyToStartContainers")
    if sandbox.get("status") != "False" or "waiting" not in _task_state(pod):
        return False
    return not seconds or (now - datetime.fromisoformat(sandbox["lastTransitionTime"])).total_seconds() >= seconds


def interruption(pod: Json) -> Cause | None:
    """What the platform did to the Pod, if anything. A runner knows only that it got a signal."""
    status = pod.get("status", {})
    ended = _task_state(pod).get("terminated", {})
    if ended.get("reason") == "OOMKilled":
        return _out_of_memory(pod["spec"]["containers"], CONTAINER)
    disruption = _condition(pod, "DisruptionTarget")
    if disruption.get("status") == "True":
        node_lost = disruption.get("reason") in ("DeletionByTaintManager", "DeletionByPodGC")
        return Reason.NODE_LOST if node_lost else Reason.EVICTED, status.get("message") or disruption.get("message", "")
    if status.get("reason") in ("Evicted", "Preempting", "Terminated", "NodeShutdown"):
        return Reason.EVICTED, status.get("message", "")
    if "deletionTimestamp" in pod["metadata"]:
        return Reason.POD_DELETED, "the Pod was deleted"
    return None


def _exited(pod: Json, ended: Json, plain: Container | None) -> Result:
    code, cause = ended["exitCode"], interruption(pod)
    if cause and cause[0] != Reason.OUT_OF_MEMORY and not _ended_before_deletion(pod, ended):
        return _result("lost", *cause)  # Even with exit code 0: a process may trap the signal.
    if plain and code in plain.skip_exit_codes:
        return {"outcome": "skipped", "message": f"the container exited with code {code}"}
    if plain and code == 0:
        return {"outcome": "success"}
    if cause and cause[0] == Reason.OUT_OF_MEMORY:
        return _result("failed", *cause)
    if ended.get("reason") == "ContainerStatusUnknown":
        return _failed_early(pod)
    if ended.get("reason") in ("StartError", "ContainerCannotRun"):
        return _result("failed", Reason.ERROR, f"the container could not start{_last_words(ended)}")
    if plain:
        return _result("failed", Reason.ERROR, f"the container exited with code {code}{_last_words(ended)}")
    return _result("lost", Reason.NO_RESULT, f"the runner exited with code {code} and no result{_last_words(ended)}")


def _ended_before_deletion(pod: Json, ended: Json) -> bool:
    metadata = pod["metadata"]
    if "deletionTimestamp" not in metadata or not ended.get("finishedAt"):
        return False
    grace = timedelta(seconds=metadata.get("deletionGracePeriodSeconds", 0))
    return datetime.fromisoformat(ended["finishedAt"]) < datetime.fromisoformat(metadata["deletionTimestamp"]) - grace


def _failed_early(pod: Json) -> Result:
    if cause := interruption(pod):
        return _result("lost", *cause)
    status = pod["status"]
    sidecars = {each["name"] for each in pod["spec"].get("initContainers", []) if each.get("restartPolicy")}
    for init in status.get("initContainerStatuses", []):
        ended = init.get("state", {}).get("terminated", {})
        if ended.get("exitCode") and init["name"] not in sidecars and ended.get("reason") != "ContainerStatusUnknown":
            if ended.get("reason") == "OOMKilled":
                return _result("failed", *_out_of_memory(pod["spec"]["initContainers"], init["name"]))
            what = f"the init container {init['name']!r} exited with code {ended['exitCode']}"
            return _result("failed", Reason.ERROR, what + _last_words(ended))
    if "message" in status:
        return _result("lost", Reason.POD_REJECTED, status["message"])
    return _result("lost", Reason.NO_RESULT, "the node lost track of the container")


def _starting(pod: Json, now: datetime, settings: Settings, warning: Json | None) -> Result | Pending:
    status = pod.get("status", {})
    created = pod["metadata"]["creationTimestamp"]
    if obstacle := _blocked(status, warning):
        since, patience = status.get("startTime", created), settings.start_grace_seconds
    else:
        since, patience = created, settings.start_timeout_seconds
        scheduled = _condition(pod, "PodScheduled")
        if scheduled.get("reason") == "Unschedulable":
            obstacle = Reason.UNSCHEDULABLE, scheduled.get("message", "")
        elif warning:
            obstacle = Reason.STARTING, warning.get("message", "")
    deadline = datetime.fromisoformat(since) + timedelta(seconds=patience)
    if now < deadline:
        return Pending(obstacle, deadline)
    if obstacle and obstacle[0] != Reason.STARTING:
        return _result("failed", *obstacle)
    detail = f": {obstacle[1]}" if obstacle else ""
    return _result("failed", Reason.START_TIMED_OUT, f"the Pod did not start in {patience:g} s{detail}")


def _blocked(status: Json, warning: Json | None) -> Cause | None:
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting = container.get("state", {}).get("waiting", {})
        if reason := _BLOCKED.get(waiting.get("reason")):
            return reason, waiting.get("message", waiting["reason"])
    if warning and warning.get("reason") == "FailedMount":
        message = warning.get("message", "")
        if message.endswith("not found") or "non-existent" in message:
            return Reason.CONFIG_UNAVAILABLE, message
    return None


def _task_status(pod: Json) -> Json:
    return next((each for each in pod.get("status", {}).get("containerStatuses", []) if each["name"] == CONTAINER), {})


def _task_state(pod: Json) -> Json:
    state: Json = _task_status(pod).get("state", {})
    return state


def _condition(pod: Json, type: str) -> Json:
    return next((each for each in pod.get("status", {}).get("conditions", []) if each["type"] == type), {})


def _out_of_memory(containers: list[Json], name: str) -> Cause:
    (container,) = (each for each in containers if each["name"] == name)
    limit = container.get("resources", {}).get("limits", {}).get("memory")
    why = f"its limit is {limit}" if limit else "it has no limit, so the node ran out"
    return Reason.OUT_OF_MEMORY, f"the container {name!r} ran out of memory: {why}"


def _last_words(ended: Json) -> str:
    lines = ended.get("message", "").strip().splitlines()
    return f": {lines[-1]}" if lines else ""


def _result(outcome: Outcome, reason: Reason, message: str) -> Result:
    return {"outcome": outcome, "reason": reason, "message": message}
