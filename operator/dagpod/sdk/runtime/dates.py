"""The five ways to write a date, which are both template filters and, of the logical date, context values."""

from collections.abc import Callable
from datetime import datetime


def _writer(pattern: str | None) -> Callable[[datetime | None], str | None]:
    return lambda value: None if value is None else value.strftime(pattern) if pattern else value.isoformat()


def _compact_with_zone(value: datetime | None) -> str | None:
    return None if value is None else value.isoformat().replace("-", "").replace(":", "")


FORMATS = {
    "ds": _writer("%Y-%m-%d"),
    "ds_nodash": _writer("%Y%m%d"),
    "ts": _writer(None),
    "ts_nodash": _writer("%Y%m%dT%H%M%S"),
    "ts_nodash_with_tz": _compact_with_zone,
}
