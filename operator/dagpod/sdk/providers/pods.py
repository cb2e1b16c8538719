"""Airflow 1.10's own classes for the parts of a Pod, as the Kubernetes client's models."""

from collections.abc import Mapping
from typing import Any

from kubernetes.client import V1ContainerPort, V1ResourceRequirements, V1Volume, V1VolumeMount

from dagpod.sdk.arguments import refuse
from dagpod.sdk.providers.helpers import convert_camel_to_snake

_RESOURCES = {"memory": "memory", "cpu": "cpu", "ephemeral_storage": "ephemeral-storage", "gpu": "nvidia.com/gpu"}
_BOUNDS = {f"{bound}_{old}": (f"{bound}s", new) for bound in ("request", "limit") for old, new in _RESOURCES.items()}


def volume(name: str, configs: Mapping[str, Any]) -> Any:
    return V1Volume(name=name, **{convert_camel_to_snake(kind): source for kind, source in configs.items()})


def volume_mount(name: str, mount_path: str, sub_path: str | None = None, read_only: bool = False) -> Any:
    return V1VolumeMount(name=name, mount_path=mount_path, sub_path=sub_path, read_only=read_only)


def port(name: str, container_port: int) -> Any:
    return V1ContainerPort(name=name, container_port=container_port)


def resources(**bounds: Any) -> Any:
    refuse("resources=", {name: None for name in bounds if name not in _BOUNDS}, {}, _BOUNDS)
    found: dict[str, Any] = {}
    for name, amount in bounds.items():
        if amount is not None:
            kind, resource = _BOUNDS[name]
            found.setdefault(kind, {})[resource] = str(amount)
    return V1ResourceRequirements(**found)


def requirements(given: Any) -> Any:
    """From any form that KubernetesPodOperator's `resources` took."""
    if not isinstance(given, Mapping):
        return given
    return V1ResourceRequirements(**given) if given.keys() <= {"requests", "limits"} else resources(**given)
