"""Airflow's built-in timetables. They only hold their arguments: the operator works out the times.

The operator runs no user's Python, so the compiler refuses a subclass of any of these.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from dagpod.sdk.assets import AssetAll, BaseAsset


class DataInterval(NamedTuple):
    start: datetime
    end: datetime

    @classmethod
    def exact(cls, at: datetime) -> Self:
        return cls(at, at)


class Timetable:
    """The base of all timetables."""


class NullTimetable(Timetable):
    """Runs only when triggered."""


class OnceTimetable(Timetable):
    """Runs once."""


class ContinuousTimetable(Timetable):
    """Starts a run whenever the last has ended."""


class CronDataIntervalTimetable(Timetable):
    """A run at each tick, for the time since the tick before."""

    def __init__(self, cron: str, timezone: Any) -> None:
        self.crons, self.timezone = [cron], timezone


class DeltaDataIntervalTimetable(Timetable):
    """A run at the end of each period, for that period."""

    def __init__(self, delta: Any) -> None:
        self.delta = delta


class MultipleCronTriggerTimetable(Timetable):
    """A run at each tick of any of the lines, for that moment."""

    def __init__(
        self, *crons: str, timezone: Any, interval: Any = timedelta(), run_immediately: bool | timedelta = False
    ) -> None:
        self.crons, self.timezone = list(crons), timezone
        self.interval, self.run_immediately = interval, run_immediately


class CronTriggerTimetable(MultipleCronTriggerTimetable):
    """A run at each tick, for that moment."""

    def __init__(
        self, cron: str, *, timezone: Any, interval: Any = timedelta(), run_immediately: bool | timedelta = False
    ) -> None:
        super().__init__(cron, timezone=timezone, interval=interval, run_immediately=run_immediately)


class DeltaTriggerTimetable(Timetable):
    """A run after each period, for that moment."""

    def __init__(self, delta: Any, *, interval: Any = timedelta()) -> None:
        self.delta, self.interval = delta, interval


class EventsTimetable(Timetable):
    """A run at each of the given times. They are always sorted; `description` has no meaning here."""

    def __init__(
        self,
        event_dates: Iterable[datetime],
        restrict_to_events: bool = False,
        presorted: bool = False,
        description: str | None = None,
    ) -> None:
        self.event_dates, self.restrict_to_events = list(event_dates), restrict_to_events


class AssetOrTimeSchedule(Timetable):
    """Runs by a timetable, and also when assets are updated."""

    def __init__(self, *, timetable: Timetable, assets: BaseAsset | Iterable[BaseAsset]) -> None:
        self.timetable = timetable
        self.assets = assets if isinstance(assets, BaseAsset) else AssetAll(*assets)


class DatasetOrTimeSchedule(AssetOrTimeSchedule):
    def __init__(self, *, timetable: Timetable, datasets: BaseAsset | Iterable[BaseAsset]) -> None:
        super().__init__(timetable=timetable, assets=datasets)
