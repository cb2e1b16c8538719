"""Which tasks may have their Pod started ahead of them."""

from kubernetes.utils import parse_quantity

from dagpod.kube import overrides
from dagpod.model.pod import PodSettings
from dagpod.model.task import Task
from dagpod.model.workflow import WorkflowSpec

_SMALL = {"cpu": parse_quantity("1"), "memory": parse_quantity("2Gi"), "ephemeral-storage": parse_quantity("2Gi")}
_SHAREABLE_VOLUMES = {"name", "emptyDir", "configMap", "secret", "projected", "downwardAPI"}


def may_wait(chart: PodSettings, workflow: WorkflowSpec, task: Task) -> bool:
    """A waiting Pod must be cheap, run none of the user's code, and take nothing that an upstream may yet change."""
    own = task.pod or PodSettings()
    if own.image or own.env_from or own.volumes or any("valueFrom" in entry for entry in own.env or ()):
        return False
    pod = overrides.merge(chart, workflow.folder_pod, workflow.pod, task.pod)
    if pod.get("initContainers") or pod.get("sidecars") or workflow.workspace:
        return False
    if any(volume.keys() - _SHAREABLE_VOLUMES for volume in pod.get("volumes", ())):
        return False
    resources = pod.get("resources", {})
    requests = (resources.get("limits") or {}) | (resources.get("requests") or {})
    return all(name in _SMALL and parse_quantity(amount) <= _SMALL[name] for name, amount in requests.items())
