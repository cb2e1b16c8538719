"""A DAG's or a task's Pod settings, from dagpod's `pod=` and from Airflow's `executor_config`."""

from collections.abc import Mapping
from typing import Any

from dagpod.compiler.settings import POD_KEYS
from dagpod.compiler.values import Json
from dagpod.sdk.arguments import refuse
from dagpod.sdk.exceptions import DefinitionError

_OF_METADATA = {"labels", "annotations"}
_OF_CONTAINER = {"image", "imagePullPolicy", "resources", "env", "envFrom", "volumeMounts"}
_OF_SPEC = POD_KEYS.keys() - _OF_METADATA - _OF_CONTAINER - {"containerSecurityContext", "sidecars"}
# Airflow 1.10's executor_config={"KubernetesExecutor": {...}}.
_OLD_KEYS = {
    "image": "image",
    "image_pull_policy": "imagePullPolicy",
    "labels": "labels",
    "annotations": "annotations",
    "node_selectors": "nodeSelector",
    "tolerations": "tolerations",
    "affinity": "affinity",
    "service_account_name": "serviceAccountName",
    "volumes": "volumes",
    "volume_mounts": "volumeMounts",
    "resources": "resources",
}
_OLD_RESOURCES = {f"{bound}_{name}" for bound in ("request", "limit") for name in ("cpu", "memory")}


def pod_settings(pod: Mapping[str, Any] | None, executor_config: Mapping[str, Any]) -> Json | None:
    config = dict(executor_config)
    settings = _from_1_10(_plain(config.pop("KubernetesExecutor", {})))
    settings |= _from_pod(_plain(config.pop("pod_override", None) or {}))
    advice = {"pod_template_file": "put its settings under [pod] in dagpod.toml, or in pod_override"}
    refuse("executor_config", config, advice, ["pod_override"])
    given = _plain(pod or {})
    if not isinstance(given, dict):
        raise DefinitionError(f"pod= takes a dict with keys such as image and resources, not {pod!r}")
    refuse("pod=", {key: None for key in given if key not in POD_KEYS}, {}, POD_KEYS)
    settings |= given
    for key, value in settings.items():
        if not isinstance(value, POD_KEYS[key]):
            raise DefinitionError(f"the Pod's {key} must be a {POD_KEYS[key].__name__}, not {value!r}")
    return dict(sorted(settings.items())) or None


def _from_pod(pod: Json) -> Json:
    spec = pod.get("spec", {})
    # As in Airflow, the first container is the task's.
    main, *others = spec.pop("containers", None) or [{}]
    main.pop("name", None)
    settings: Json = {"sidecars": others} if others else {}
    if "securityContext" in main:
        settings["containerSecurityContext"] = main.pop("securityContext")
    for where, fields, known in (
        ("", pod, {"apiVersion", "kind", "metadata", "spec"}),
        ("metadata.", pod.get("metadata", {}), _OF_METADATA),
        ("spec.", spec, _OF_SPEC),
        ("spec.containers[0].", main, _OF_CONTAINER),
    ):
        for key in sorted(fields.keys() - known):
            raise DefinitionError(f"pod_override cannot set {where}{key}: it can set {', '.join(sorted(known))} there")
    return {**settings, **pod.get("metadata", {}), **spec, **main}


def _from_1_10(config: Json) -> Json:
    known = _OLD_KEYS.keys() | _OLD_RESOURCES
    refuse("executor_config['KubernetesExecutor']", dict.fromkeys(sorted(config.keys() - known)), {}, known)
    settings = {_OLD_KEYS[key]: value for key, value in config.items() if key in _OLD_KEYS}
    for key in sorted(config.keys() & _OLD_RESOURCES):
        bound, _, name = key.partition("_")
        settings.setdefault("resources", {}).setdefault(f"{bound}s", {})[name] = str(config[key])
    return settings


def _plain(value: Any) -> Any:
    """JSON from dicts or from the Kubernetes client's models, which the compiler itself does not import."""
    if isinstance(names := getattr(value, "attribute_map", None), dict):
        value = {key: getattr(value, attribute) for attribute, key in names.items()}
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items() if member is not None}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    if not isinstance(value, str | int | float):
        raise DefinitionError(f"a Pod's settings cannot hold {value!r}")
    return value
