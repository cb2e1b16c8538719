"""Dates and durations as DAG files give them. Nothing here imports pendulum, which costs every task Pod 0.1 s."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from dagpod.sdk import registry
from dagpod.sdk.exceptions import DefinitionError


class RelativeDate(datetime):
    """A time counted from today. Arithmetic keeps the class, so the compiler can store it as relative."""


def default_zone() -> tzinfo:
    if registry.time_zone().upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    return ZoneInfo(registry.time_zone())


def days_ago(n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0) -> datetime:
    """Midnight UTC `n` days ago, or that time on that day."""
    today = RelativeDate.combine(datetime.now(UTC), time(hour, minute, second, microsecond), UTC)
    return today - timedelta(days=n)


def aware(value: Any, name: str, zone: tzinfo | None = None) -> datetime | None:
    """A date argument with a time zone: its own, else `zone`, else the folder's."""
    if value is None:
        return None
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise DefinitionError(f"{name} is {value!r}, which is not an ISO 8601 date") from None
    if not isinstance(value, datetime):
        hint = ": write datetime(year, month, day)" if isinstance(value, date) else ""
        raise DefinitionError(f"{name} must be a datetime, not {type(value).__name__}{hint}")
    # Of a wall-clock time that happens twice, Airflow takes the second.
    return value if value.tzinfo else value.replace(tzinfo=zone or default_zone(), fold=1)


def duration(value: Any, name: str) -> timedelta | None:
    """A timedelta, or a number of seconds."""
    if value is None or isinstance(value, timedelta):
        return value
    if isinstance(value, int | float):
        return timedelta(seconds=value)
    raise DefinitionError(f"{name} must be a timedelta or a number of seconds, not {value!r}")


def zone_name(zone: tzinfo | str | int) -> str:
    """The IANA name of a zone from zoneinfo, pendulum, pytz or dateutil, or else its offset, such as +09:00."""
    if isinstance(zone, str):
        return "UTC" if zone.upper() == "UTC" else zone
    if isinstance(zone, tzinfo):
        for attribute in ("key", "zone", "_filename"):
            if isinstance(name := getattr(zone, attribute, None), str):
                return name.rpartition("zoneinfo/")[2]
    offset = timedelta(seconds=zone) if isinstance(zone, int) else zone.utcoffset(None)
    if offset is None:
        raise DefinitionError(f"the time zone {zone!r} has no name: use zoneinfo.ZoneInfo or pendulum.timezone")
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"
