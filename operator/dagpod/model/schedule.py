"""When a Workflow runs. What differs between Airflow 2 and 3 is stated here in plain fields."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterBadDateError, croniter
from pydantic import AwareDatetime, Field, field_validator, model_validator

from dagpod.model.base import Count, Model, Seconds

_OFFSET = re.compile(r"([+-])([01][0-9]|2[0-3]):([0-5][0-9])")
_PRESETS = {"@quarterly": "0 0 1 */3 *"}  # croniter knows the others.
_RANDOM_FIELD = re.compile(r"(^|[\s,])r($|[\s,(/])", re.IGNORECASE)


def parse_zone(name: str) -> tzinfo:
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups()
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError(f"there is no time zone {name!r}") from None


@lru_cache(maxsize=4096)
def parse_cron(line: str) -> croniter:
    """The result is shared, and a croniter moves as it is used: iterate over a copy."""
    if _RANDOM_FIELD.search(line):
        raise ValueError(f"the cron line {line!r} has a random field, so its past ticks cannot be known")
    try:
        parsed = croniter(_PRESETS.get(line, line), datetime(1970, 1, 1), max_years_between_matches=130)
        parsed.get_next()
    except CroniterBadDateError:
        raise ValueError(f"the cron line {line!r} never fires") from None
    except ValueError:
        raise ValueError(f"{line!r} is not a valid cron line") from None
    return parsed


class Period(Model):
    """A length of time."""

    months: Count = 0
    """Calendar months."""
    days: Count = 0
    """Days."""
    seconds: Seconds = 0
    """Seconds."""


class AssetCondition(Model):
    """Met once an asset, or all or any of several conditions, have had an update since the last run."""

    name: str | None = None
    """The name of an asset or an alias."""
    uri: str | None = None
    """The URI of an asset."""
    all: list[AssetCondition] = []
    """Conditions that must all be met."""
    any: list[AssetCondition] = []
    """Conditions of which one must be met."""


class Schedule(Model):
    """At most one of cron, every, once, continuous and events. With none and no assets, runs are manual."""

    cron: str | None = None
    """A cron line, or a preset such as @daily."""
    more_crons: list[str] = []
    """Further cron lines whose ticks also start a run."""
    every: Period | None = None
    """The time between runs."""
    once: bool = False
    """Run once, for the start date."""
    continuous: bool = False
    """Start a run whenever the last one has ended."""
    events: list[AwareDatetime] | None = None
    """The times to run at."""
    restrict_to_events: bool = False
    """Give a manual run the interval of the latest event."""
    assets: AssetCondition | None = None
    """Also run when assets are updated."""
    asset_run_type: Literal["asset_triggered", "dataset_triggered"] = "asset_triggered"
    """The type, and the prefix of the id, of a run that assets start."""
    time_zone: str = "UTC"
    """The zone that cron lines are read in: an IANA name, or an offset such as +09:00."""
    start_date: AwareDatetime | None = None
    """No run has an earlier logical date."""
    start_days_ago: int | None = Field(default=None, ge=-100_000, le=100_000)
    """In place of startDate: midnight this many days before the operator first saw the Workflow."""
    start_offset_seconds: Seconds = 0
    """Added to that midnight."""
    start_moves: bool = False
    """The start date differs at each compile, so the first one seen is kept, and it never holds the schedule."""
    end_date: AwareDatetime | None = None
    """No run has a later logical date."""
    catchup: bool = False
    """Run every missed interval, not only the latest."""
    intervals: Literal["Instant", "Elapsed"] = "Instant"
    """Instant: a run is for its tick. Elapsed: a run is for the time since the tick before, its logical date."""
    lookback: Period | None = None
    """With Instant: the data interval starts this long before the tick."""
    run_immediately_seconds: Seconds | None = None
    """With Instant and no start date: the first run is for a past tick only if that is at most this old."""
    run_id_from: Literal["RunAfter", "LogicalDate"] = "RunAfter"
    """Which time a scheduled run's id holds."""

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        parse_zone(name)
        return name

    @model_validator(mode="after")
    def _is_one_schedule(self) -> Self:
        if sum(map(bool, (self.cron, self.every, self.once, self.continuous, self.events is not None))) > 1:
            raise ValueError("give only one of cron, every, once, continuous and events")
        if self.every and not (self.every.months or self.every.days or self.every.seconds >= 0.001):
            raise ValueError("every must be at least a millisecond")
        if self.more_crons and not self.cron:
            raise ValueError("moreCrons needs cron")
        for line in (self.cron, *self.more_crons) if self.cron is not None else ():
            parse_cron(line)
        return self

    def summary(self) -> str:
        """In a few words."""
        parts = [line for line in (self.cron, *self.more_crons[:3]) if line]
        if every := self.every:
            lengths = ((every.months, "mo"), (every.days, "d"), (every.seconds, "s"))
            parts.append("every " + " ".join(f"{count:.10g}{unit}" for count, unit in lengths if count))
        parts += [word for word in ("once", "continuous", "events", "assets") if getattr(self, word)]
        return ", ".join(parts) or "manual"
