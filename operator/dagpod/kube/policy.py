"""What a Workflow may ask of its Pods: the `restricted` Pod Security level and no API token, unless the chart allows.

The operator creates Pods with its own rights, so this check is what keeps the author of a Workflow from
borrowing them. It judges the spec that the Workflow's settings lead to, not the settings, so that taking a
safe value away counts like giving an unsafe one. The chart's own settings are the administrator's, and pass.
"""

from collections.abc import Iterator

from dagpod.kube import pods
from dagpod.kube.overrides import merge
from dagpod.kube.settings import Allow
from dagpod.model.base import Json
from dagpod.model.dag import Dag
from dagpod.model.task import Task
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire.names import GROUP

_VOLUMES = {"configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "persistentVolumeClaim", "projected", "secret"}
_PROFILES = ("RuntimeDefault", "Localhost")
_SELINUX_TYPES = (None, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_SYSCTLS = {"kernel.shm_rmid_forced"} | {
    f"net.ipv4.{name}"
    for name in (
        "ip_local_port_range",
        "ip_local_reserved_ports",
        "ip_unprivileged_port_start",
        "ping_group_range",
        "tcp_fin_timeout",
        "tcp_keepalive_intvl",
        "tcp_keepalive_probes",
        "tcp_keepalive_time",
        "tcp_syncookies",
    )
}


def refusal(allow: Allow, workflow: WorkflowSpec, task: Task | None) -> str | None:
    """Why the Pod settings of a Workflow and a task are refused, or None."""
    try:
        return next(_objections(allow, merge(*pods.levels(workflow, task))), None)
    except (AttributeError, TypeError, ValueError) as error:
        return f"its Pod settings do not have the form that they have in a Pod ({error})"


def dag_refusal(allow: Allow, dag: Dag) -> str | None:
    if why := refusal(allow, dag.spec, None):
        return why
    for task in dag.tasks.values():
        if task.pod and (why := refusal(allow, dag.spec, task)):
            return f"task {task.id!r}: {why}"
    return None


def _objections(allow: Allow, chosen: Json) -> Iterator[str]:
    spec = pods.confined_spec(chosen)
    account = spec.get("serviceAccountName")
    if account and not {account, "*"} & set(allow.service_accounts):
        yield f"the service account {account!r} is not in the chart's allow.serviceAccounts"
    for key in (*chosen.get("labels", ()), *chosen.get("annotations", ())):
        if key.startswith(f"{GROUP}/"):
            yield f"{key} is for the operator to set"
    for volume in spec["volumes"]:
        name = volume.get("name", "")
        if name.startswith(pods.OWN_VOLUME_PREFIX):
            yield f"the volume {name!r} has a name that is kept for the operator's own"
        sources = (volume.get("projected") or {}).get("sources") or []
        if not account and any("serviceAccountToken" in source for source in sources):
            yield f"the volume {name!r} holds a token, which needs a serviceAccountName that the chart allows"
    if not allow.unrestricted_pods:
        for what in _beyond_restricted(spec, chosen.get("annotations", {})):
            yield f"{what} breaks the restricted Pod Security level, and the chart's allow.unrestrictedPods is off"


def _beyond_restricted(spec: Json, annotations: dict[str, str]) -> Iterator[str]:
    for volume in spec["volumes"]:
        yield from (f"a {source} volume" for source in sorted(volume.keys() - _VOLUMES - {"name"}))
    for key, profile in annotations.items():
        if key.startswith("container.apparmor.") and not profile.startswith(("runtime/default", "localhost/")):
            yield f"the annotation {key}"
    shared = spec["securityContext"]
    yield from _unsafe_context(shared)
    for container in (*spec["initContainers"], *spec["containers"]):
        own = container["securityContext"]
        found = (*_unsafe_context(shared | own), *_unsafe_container(container, own))
        yield from (f"{what} in the container {container.get('name')!r}" for what in found)


def _unsafe_context(context: Json) -> Iterator[str]:
    """Fields that a Pod and a container both have."""
    if context.get("runAsNonRoot") is not True or context.get("runAsUser") == 0:
        yield "running as root"
    if context.get("seccompProfile", {}).get("type") not in _PROFILES:
        yield "that seccompProfile"
    if context.get("appArmorProfile", {}).get("type") not in (None, *_PROFILES):
        yield "that appArmorProfile"
    selinux = context.get("seLinuxOptions", {})
    if selinux.get("type") not in _SELINUX_TYPES or selinux.get("user") or selinux.get("role"):
        yield "seLinuxOptions"
    if context.get("windowsOptions", {}).get("hostProcess"):
        yield "hostProcess"
    for sysctl in context.get("sysctls", []):
        if sysctl.get("name") not in _SYSCTLS:
            yield f"the sysctl {sysctl.get('name')}"


def _unsafe_container(container: Json, context: Json) -> Iterator[str]:
    if context.get("privileged"):
        yield "privileged"
    if context.get("allowPrivilegeEscalation") is not False:
        yield "allowPrivilegeEscalation"
    if context.get("procMount", "Default") != "Default":
        yield "procMount"
    capabilities = context.get("capabilities", {})
    if "ALL" not in list(capabilities.get("drop", [])):
        yield "not dropping ALL capabilities"
    yield from (f"the capability {name}" for name in capabilities.get("add", []) if name != "NET_BIND_SERVICE")
    if any(port.get("hostPort") for port in container.get("ports") or []):
        yield "hostPort"
    probes = [container.get(f"{moment}Probe") for moment in ("liveness", "readiness", "startup")]
    hooks = [(container.get("lifecycle") or {}).get(moment) for moment in ("postStart", "preStop")]
    for action in filter(None, (*probes, *hooks)):
        if any((action.get(how) or {}).get("host") for how in ("httpGet", "tcpSocket")):
            yield "a probe or hook that names a host"
