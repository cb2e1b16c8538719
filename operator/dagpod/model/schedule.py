"""When a Workflow runs. What differs between Airflow 2 and 3 is stated here in plain fields."""

from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import croniter
from pydantic import AwareDatetime, Field, field_validator, model_validator

from dagpod.model.base import Count, Model, Seconds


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
    """With Instant and no catchup: the first run is for a past tick only if that is at most this old."""
    run_id_from: Literal["RunAfter", "LogicalDate"] = "RunAfter"
    """Which time a scheduled run's id holds."""

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise ValueError(f"there is no time zone {name!r}") from None
        return name

    @model_validator(mode="after")
    def _is_one_schedule(self) -> Self:
        if sum(map(bool, (self.cron, self.every, self.once, self.continuous, self.events is not None))) > 1:
            raise ValueError("give only one of cron, every, once, continuous and events")
        if self.every and not (self.every.months or self.every.days or self.every.seconds):
            raise ValueError("every must be longer than zero")
        for line in filter(None, (self.cron, *self.more_crons)):
            if not croniter.is_valid(line):
                raise ValueError(f"{line!r} is not a valid cron line")
        return self
