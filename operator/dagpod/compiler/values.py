"""Python values as a Workflow writes them. Equal values always give equal text, and no secret gets in."""

import json
import os
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from dagpod.compiler.source import source_of
from dagpod.sdk.runtime.masking import SHORTEST_SECRET, masker
from dagpod.wire.sensitive import is_sensitive

type Json = dict[str, Any]


def seconds(length: timedelta | None) -> float | None:
    if length is None:
        return None
    total = length.total_seconds()
    return int(total) if total.is_integer() else total


def instant(moment: datetime | None) -> str | None:
    return datetime.isoformat(moment.astimezone(UTC)).replace("+00:00", "Z") if moment else None


def without_defaults(fields: Mapping[str, Any], defaults: Mapping[str, Any]) -> Json:
    """Leaves out what is None or equals its default."""
    return {name: value for name, value in fields.items() if value is not None and value != defaults.get(name)}


def as_json(value: Any) -> Any:
    """A copy made of JSON's types. Raises TypeError or ValueError if it holds anything else."""
    return json.loads(json.dumps(value, allow_nan=False))


def holds_secret(value: Any, filename: str) -> bool:
    """Whether it holds a secret that the file read from a Variable, a Connection or the environment."""
    secrets = masker.secrets | {text for name, text in os.environ.items() if is_sensitive(name)}
    text = json.dumps(value, ensure_ascii=False)
    return any(
        len(secret) >= SHORTEST_SECRET
        and json.dumps(secret, ensure_ascii=False)[1:-1] in text
        and secret.encode(errors="replace") not in source_of(filename).text
        for secret in secrets
    )
