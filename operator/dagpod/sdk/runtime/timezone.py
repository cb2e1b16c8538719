"""`airflow.utils.timezone`. pendulum is imported only by the functions that return its types."""

import datetime as dt
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pendulum


def __getattr__(name: str) -> Any:
    if name == "utc":
        return parse_timezone("UTC")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def parse_timezone(name: str | int) -> pendulum.Timezone | pendulum.FixedTimezone:
    import pendulum

    return pendulum.timezone(name)


def utcnow() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


def utc_epoch() -> dt.datetime:
    return dt.datetime.fromtimestamp(0, dt.UTC)


def datetime(*args: Any, **kwargs: Any) -> dt.datetime:
    """A datetime that is in UTC unless it names a zone."""
    value = dt.datetime(*args, **kwargs)
    return value if value.tzinfo or "tzinfo" in kwargs else value.replace(tzinfo=dt.UTC)


def is_localized(value: dt.datetime) -> bool:
    return value.utcoffset() is not None


def is_naive(value: dt.datetime) -> bool:
    return value.utcoffset() is None


def make_aware(value: dt.datetime | None, timezone: dt.tzinfo | None = None) -> Any:
    """A wall-clock time that happens twice is taken to be the second."""
    if value is None:
        return None
    if is_localized(value):
        raise ValueError(f"make_aware needs a naive datetime, but got {value}")
    zone: Any = timezone or dt.UTC
    value = value.replace(fold=1)
    attach = getattr(zone, "localize", None) or getattr(zone, "convert", None)  # pytz's way, and pendulum's.
    return attach(value) if attach else value.replace(tzinfo=zone)


def make_naive(value: dt.datetime, timezone: dt.tzinfo | None = None) -> dt.datetime:
    if is_naive(value):
        raise ValueError(f"make_naive needs a datetime with a time zone, but got {value}")
    local = value.astimezone(timezone or dt.UTC)
    return dt.datetime.combine(local.date(), local.time())


def coerce_datetime(v: dt.datetime | None, tz: dt.tzinfo | None = None) -> Any:
    """As a pendulum DateTime with a zone."""
    import pendulum

    return v and pendulum.instance(v if v.tzinfo else make_aware(v, tz))


def convert_to_utc(value: dt.datetime | None) -> Any:
    return value and coerce_datetime(value).in_timezone("UTC")


def parse(string: str, timezone: Any = None, *, strict: bool = False) -> Any:
    import pendulum

    return pendulum.parse(string, tz=timezone or "UTC", strict=strict)


def from_timestamp(timestamp: float, tz: Any = "UTC") -> pendulum.DateTime:
    import pendulum

    return pendulum.from_timestamp(timestamp, tz)


def from_wire(text: str | None) -> Any:
    """A time from the task API, as a pendulum DateTime in UTC."""
    return convert_to_utc(dt.datetime.fromisoformat(text)) if text else None


def to_wire(value: dt.datetime | str) -> str:
    moment: dt.datetime = parse(value) if isinstance(value, str) else value
    return (moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)).isoformat()


def to_seconds(length: dt.timedelta | float) -> float:
    return length.total_seconds() if isinstance(length, dt.timedelta) else float(length)
