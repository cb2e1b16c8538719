"""Builds a launch's Pod and its run's workspace. Pure: the same launch always gives the same objects."""

from dagpod.kube import labels
from dagpod.kube.overrides import by_key, merge, overlay
from dagpod.kube.settings import Settings
from dagpod.model.base import Json
from dagpod.model.pod import PodSettings
from dagpod.model.task import Container, Task
from dagpod.model.workflow import WorkflowSpec, Workspace
from dagpod.scheduler.launcher import Launch
from dagpod.wire import names, task_api

CONTAINER = "task"
GATE = f"{names.GROUP}/claim"
OWN_VOLUME_PREFIX = "dagpod-"

USER = 50000
TOKEN_FOLDER = "/var/run/secrets/dagpod"
_POD_FIELDS = ("imagePullSecrets", "nodeSelector", "tolerations", "affinity", "priorityClassName", "serviceAccountName")
_CONTAINER_FIELDS = ("image", "imagePullPolicy", "resources", "env", "envFrom", "volumeMounts")


def plain_container(launch: Launch) -> Container | None:
    """What the launch runs if it has no runner. A container task's callbacks do have one."""
    return launch.task.container if launch.task and launch.purpose == "task" else None


def levels(workflow: WorkflowSpec, task: Task | None) -> list[PodSettings | None]:
    """The settings that a Workflow's author gives, widest first."""
    return [workflow.folder_pod, workflow.pod, task.pod if task else None]


def confined_spec(chosen: Json) -> Json:
    """The Pod spec that merged settings ask for. It meets the `restricted` level unless they say otherwise."""
    task = {field: chosen[field] for field in _CONTAINER_FIELDS if field in chosen}
    task |= {"name": CONTAINER, "securityContext": chosen.get("containerSecurityContext", {})}
    sidecars = [sidecar | {"restartPolicy": "Always"} for sidecar in chosen.get("sidecars", [])]
    context = chosen.get("securityContext", {})
    usual = {
        "runAsNonRoot": context.get("runAsUser") != 0,
        "runAsUser": USER,
        "runAsGroup": USER,
        "fsGroup": USER,
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    return {field: chosen[field] for field in _POD_FIELDS if field in chosen} | {
        "restartPolicy": "Never",
        "enableServiceLinks": False,
        "automountServiceAccountToken": bool(chosen.get("serviceAccountName")),
        "securityContext": overlay(usual, context),
        "initContainers": [_confine(container) for container in (*chosen.get("initContainers", []), *sidecars)],
        "containers": [_confine(task)],
        "volumes": chosen.get("volumes", []),
    }


def build(launch: Launch, settings: Settings) -> Json:
    chosen = merge(settings.pod, *levels(launch.workflow, launch.task))
    spec = confined_spec(chosen)
    (task,) = spec["containers"]
    task["terminationMessagePolicy"] = "FallbackToLogsOnError"

    def mount(name: str, path: str, source: Json) -> None:
        if all(given.get("mountPath") != path for given in task.get("volumeMounts", [])):
            spec["volumes"] = [*spec["volumes"], {"name": OWN_VOLUME_PREFIX + name, **source}]
            task["volumeMounts"] = [
                *task.get("volumeMounts", []),
                {"name": OWN_VOLUME_PREFIX + name, "mountPath": path},
            ]

    mount("tmp", "/tmp", {"emptyDir": {}})
    if workspace := launch.workflow.workspace:
        mount("workspace", workspace.path, {"persistentVolumeClaim": {"claimName": _workspace_name(launch)}})
        if workspace.access_mode == "ReadWriteOnce":
            spec["affinity"] = _beside_its_run(launch, spec.get("affinity", {}))
    if plain := plain_container(launch):
        spec["schedulingGates"] = [{"name": GATE}]
        task["image"] = plain.image
        task |= {field: words for field, words in (("command", plain.command), ("args", plain.args)) if words}
        own = plain.env
    else:
        kind = "bash" if launch.task and launch.task.bash and launch.purpose == "task" else "python"
        task.setdefault("image", getattr(settings.images, kind))
        task["command"] = ["python", "-m", "dagpod.runner"]
        mount("token", TOKEN_FOLDER, token_volume(settings))
        own = {
            **settings.address,
            task_api.TOKEN_FILE_VARIABLE: f"{TOKEN_FOLDER}/token",
            task_api.PRELOAD_VARIABLE: kind,
        }
    if workspace:
        own = own | {task_api.WORKSPACE_VARIABLE: workspace.path}
    task["env"] = by_key("name", variables({"HOME": "/tmp"}), task.get("env", []), variables(own))
    return {"apiVersion": "v1", "kind": "Pod", "metadata": _metadata(launch, chosen), "spec": spec}


def token_volume(settings: Settings) -> Json:
    token = {"audience": settings.audience, "expirationSeconds": 3600, "path": "token"}
    return {"projected": {"sources": [{"serviceAccountToken": token}]}}


def workspace_claim(launch: Launch, workspace: Workspace) -> Json:
    spec: Json = {"accessModes": [workspace.access_mode], "resources": {"requests": {"storage": workspace.size}}}
    if workspace.storage_class_name is not None:
        spec["storageClassName"] = workspace.storage_class_name
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {
            "name": _workspace_name(launch),
            "labels": _run_labels(launch) | {labels.WORKSPACE: str(launch.run_pk)},
        },
        "spec": spec,
    }


def _workspace_name(launch: Launch) -> str:
    return names.derived_name(launch.run_name, "workspace", launch.run_name, launch.run_pk)


def _beside_its_run(launch: Launch, affinity: Json) -> Json:
    """Only one node can mount the workspace at a time."""
    field = "requiredDuringSchedulingIgnoredDuringExecution"
    term = {"labelSelector": {"matchLabels": _run_labels(launch)}, "topologyKey": "kubernetes.io/hostname"}
    given = (affinity.get("podAffinity") or {}).get(field) or []
    return overlay(affinity, {"podAffinity": {field: [*given, term]}})


def _confine(container: Json) -> Json:
    context = container.get("securityContext") or {}
    usual: Json = {"allowPrivilegeEscalation": bool(context.get("privileged")), "capabilities": {"drop": ["ALL"]}}
    if context.get("runAsUser") == 0:
        usual["runAsNonRoot"] = False
    return container | {"securityContext": overlay(usual, context)}


def variables(values: dict[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]


def _run_labels(launch: Launch) -> dict[str, str]:
    return {names.WORKFLOW_LABEL: names.label_value(launch.dag_id), names.RUN_LABEL: names.label_value(launch.run_name)}


def _metadata(launch: Launch, chosen: Json) -> Json:
    own = _run_labels(launch) | {labels.LAUNCH: str(launch.id), labels.PURPOSE: launch.purpose}
    notes = {labels.DAG_ID: launch.dag_id, "kubectl.kubernetes.io/default-container": CONTAINER}
    if launch.task:
        own |= {names.TASK_LABEL: names.label_value(launch.task.id), labels.TRY: str(launch.try_number)}
        notes[labels.TASK_ID] = launch.task.id
    if launch.map_index >= 0:
        own[labels.MAP_INDEX] = str(launch.map_index)
    # A try cannot move to another node, so an autoscaler must not evict it to pack nodes tighter.
    stay = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
    return {
        "name": launch.pod_name,
        "namespace": launch.namespace,
        "labels": chosen.get("labels", {}) | own,
        "annotations": stay | chosen.get("annotations", {}) | notes,
    }
