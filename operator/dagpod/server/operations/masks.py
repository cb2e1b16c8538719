"""Hides the parts of a value that have a sensitive name, and keeps them when the masked value is saved again."""

import json
from typing import Any

from dagpod.wire.sensitive import MASK, is_sensitive


def hide(text: str, name: str) -> str:
    """JSON is looked into, and keeps its spelling if there is nothing to hide."""
    if is_sensitive(name):
        return MASK
    value = _parse(text)
    hidden = _hide(value)
    return text if hidden == value else json.dumps(hidden)


def restore(text: str, name: str, old: str | None) -> str:
    """Puts back each part of `old` that `hide` masked, and that `text` has left masked."""
    if old is None or MASK not in text:
        return text
    if text == hide(old, name):
        return old
    value = _parse(text)
    restored = _restore(value, _parse(old))
    return text if restored == value else json.dumps(restored)


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _hide(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: MASK if is_sensitive(key) else _hide(part) for key, part in value.items()}
    return [_hide(part) for part in value] if isinstance(value, list) else value


def _restore(value: Any, old: Any) -> Any:
    if isinstance(value, dict) and isinstance(old, dict):
        return {key: _restore(part, old.get(key, part)) for key, part in value.items()}
    if isinstance(value, list) and isinstance(old, list):
        return [*map(_restore, value, old, strict=False), *value[len(old) :]]
    return old if value == MASK else value
