"""Lays the Pod settings of the chart, a folder, a Workflow and a task over one another. The narrowest wins."""

from typing import Any

from kubernetes.utils import parse_quantity

from dagpod.model.base import Json
from dagpod.model.pod import PodSettings

_MERGED_BY = {
    "env": "name",
    "volumes": "name",
    "volumeMounts": "mountPath",
    "imagePullSecrets": "name",
    "initContainers": "name",
    "sidecars": "name",
}


def merge(*levels: PodSettings | None) -> Json:
    """The settings that result, under their names in a Pod. Raises ValueError for a malformed quantity."""
    merged: Json = {}
    for level in filter(None, levels):
        for field, value in level.model_dump(exclude_none=True).items():
            merged[field] = _combine(field, merged[field], value) if field in merged else value
    return merged


def overlay(under: Json, over: Json) -> Json:
    """Merges at every depth. As in a merge patch, null takes a field away."""
    merged = dict(under)
    for key, value in over.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = overlay(merged[key], value)
        else:
            merged[key] = value
    return merged


def by_key(key: str, *lists: list[Json]) -> list[Json]:
    """One entry for each value of `key`: the last, at the place of the first."""
    return list({str(entry.get(key)): entry for entries in lists for entry in entries}.values())


def _combine(field: str, wide: Any, narrow: Any) -> Any:
    if field in _MERGED_BY:
        return by_key(_MERGED_BY[field], wide, narrow)
    if field == "resources":
        return _resources(wide, narrow)
    if isinstance(narrow, list):
        return wide + [entry for entry in narrow if entry not in wide]
    return wide | narrow if isinstance(narrow, dict) else narrow


def _resources(wide: Json, narrow: Json) -> Json:
    """An inherited request or limit gives way where it would contradict the narrower level's."""
    merged = overlay(wide, narrow)
    requests, limits = dict(merged.get("requests") or {}), dict(merged.get("limits") or {})
    for name in requests.keys() & limits.keys():
        if parse_quantity(requests[name]) > parse_quantity(limits[name]):
            if name not in (narrow.get("limits") or {}):
                limits[name] = requests[name]
            elif name not in (narrow.get("requests") or {}):
                requests[name] = limits[name]
    return merged | {"requests": requests, "limits": limits}
