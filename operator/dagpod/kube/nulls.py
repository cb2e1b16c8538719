"""Puts back the nulls that client-side `kubectl apply` takes out of conf and params.

To kubectl a null means "delete this key", but in a conf it is a value that replaces a param's default.
The annotation in which kubectl keeps what was applied still has them. It is believed only where it
differs from the object in nothing but nulls.
"""

import json
from contextlib import suppress
from typing import Any

from dagpod.model.base import Json

_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def restore(body: Json) -> None:
    text = body["metadata"].get("annotations", {}).get(_APPLIED, "")
    if ":null" in text:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            _restore(body["spec"], json.loads(text)["spec"])


def _restore(stored: Any, applied: Any) -> None:
    if isinstance(stored, list) and isinstance(applied, list):
        for pair in zip(stored, applied, strict=False):
            _restore(*pair)
    elif isinstance(stored, dict) and isinstance(applied, dict):
        for key in stored.keys() & applied.keys():
            if key in ("conf", "params") and _without_nulls(stored[key]) == _without_nulls(applied[key]):
                stored[key] = applied[key]
            elif key in ("tasks", "taskDefaults"):
                _restore(stored[key], applied[key])


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner is not None}
    return [_without_nulls(inner) for inner in value] if isinstance(value, list) else value
