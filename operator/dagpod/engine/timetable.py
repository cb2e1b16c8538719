"""Which runs a schedule makes, and the data interval of each. All times are aware and in UTC.

Airflow works out the next run once and stores it. Here it is worked out again at every look, so
the answer must not depend on how late the look comes: a run that has become due stays the next
one until it is made or, without catchup, until the run after it is due as well.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dagpod.engine.ticks import MOMENT, Cron, Events, Every, NoTick, Ticks, length
from dagpod.model.schedule import Schedule
from dagpod.model.states import RunType

# The calendar's end, in the year 9999, ends a schedule like any other.
_NO_MORE = (NoTick, OverflowError, ValueError)


@dataclass(frozen=True)
class Interval:
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Tick:
    """A scheduled run."""

    logical_date: datetime
    interval: Interval
    run_after: datetime
    run_id: str


def start_of(schedule: Schedule, first_seen: datetime) -> datetime | None:
    if schedule.start_days_ago is None:
        return schedule.start_date and schedule.start_date.astimezone(UTC)
    midnight = first_seen.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return midnight + timedelta(days=-schedule.start_days_ago, seconds=schedule.start_offset_seconds)


def meaning(schedule: Schedule) -> str:
    """Differs between two schedules only if a logical date stands for other data in each."""
    if back := schedule.lookback:
        return f"{schedule.intervals}-{back.months}m{back.days * 86_400 + back.seconds:.0f}s"
    return schedule.intervals


class Timetable:
    """`first_seen` is when scheduling began. It fixes the first run where that depends on the clock."""

    def __init__(self, schedule: Schedule, start: datetime | None, first_seen: datetime | None = None) -> None:
        self._schedule = schedule
        self._start = start and start.astimezone(UTC)
        self._first_seen = first_seen and first_seen.astimezone(UTC)
        self._periodic = bool(schedule.cron or schedule.every)
        self._elapsed = self._periodic and schedule.intervals == "Elapsed"
        self._lookback = length(schedule.lookback if self._periodic and not self._elapsed else None)
        self._ticks: Ticks
        if schedule.cron:
            self._ticks = Cron([schedule.cron, *schedule.more_crons], schedule.time_zone)
        elif schedule.every:
            self._ticks = Every(schedule.every)
        elif schedule.once:
            self._ticks = Events([only] if (only := start or first_seen) else [])
        else:
            self._ticks = Events(schedule.events or [])

    def next(self, last: Interval | None, now: datetime) -> Tick | None:
        """The run after the one that covered `last`. It may be overdue, or not due yet."""
        now = now.astimezone(UTC)
        began = self._first_seen or now
        if self._schedule.once:
            return None if last else self._unless_ended(self._start or began)
        if self._schedule.continuous:
            return self._continue(last, now)
        try:
            point = self._after(last) if last else self._first(began)
            if not self._schedule.catchup:
                point = self._skip_missed(point, now)
            return self._unless_ended(point)
        except _NO_MORE:
            return None

    def manual(self, logical_date: datetime) -> Interval:
        """The data interval of a run that someone starts."""
        time = logical_date.astimezone(UTC)
        with suppress(*_NO_MORE):
            if self._elapsed:
                end = self._ticks.floor(time)
                return Interval(self._ticks.before(end), end)
            if self._schedule.restrict_to_events and self._schedule.events:
                time = self._ticks.floor(max(time, min(self._schedule.events)))
            return Interval(time - self._lookback, time)
        return Interval(time, time)

    def between(self, first: datetime, last: datetime) -> Iterator[Tick]:
        """Every run with a logical date in the range, whatever catchup and the start and end dates say."""
        with suppress(*_NO_MORE):
            point = self._ticks.ceiling(first.astimezone(UTC) + self._lookback)
            while (tick := self._tick(point)).logical_date <= last:
                yield tick
                point = self._ticks.after(point)

    def last_before(self, time: datetime) -> Tick | None:
        """The latest run between the start and end dates whose logical date is not after the time."""
        with suppress(*_NO_MORE):
            limit = min(time + self._lookback, self._schedule.end_date or time + self._lookback).astimezone(UTC)
            if self._start and limit < self._start:
                return None
            point = self._ticks.floor(limit)
            if isinstance(self._ticks, Every) and (origin := self._first(self._first_seen or limit)) <= limit:
                point = self._ticks.counted(origin, limit)
            if not self._start or point >= self._start:
                return self._tick(point)
        return None

    def neighbours(self, logical_date: datetime) -> tuple[datetime | None, datetime | None]:
        """The logical dates of the runs before and after."""
        previous = following = None
        if self._periodic:
            point = logical_date.astimezone(UTC) + self._lookback
            with suppress(*_NO_MORE):
                previous = self._ticks.before(point) - self._lookback
            with suppress(*_NO_MORE):
                following = self._ticks.after(point) - self._lookback
        return previous, following

    # A run is known by its point: the tick that opens its interval if Elapsed, else the one that starts it.

    def _tick(self, point: datetime) -> Tick:
        if self._elapsed:
            return self._covering(point, self._ticks.after(point))
        return self._covering(point - self._lookback, point)

    def _covering(self, start: datetime, end: datetime) -> Tick:
        named = start if self._schedule.run_id_from == "LogicalDate" else end
        return Tick(start, Interval(start, end), end, f"{RunType.SCHEDULED}__{named.isoformat()}")

    def _unless_ended(self, point: datetime) -> Tick | None:
        return None if self._schedule.end_date and point > self._schedule.end_date else self._tick(point)

    def _not_before_start(self, point: datetime) -> datetime:
        return self._ticks.ceiling(self._start) if self._start and point < self._start else point

    def _first(self, began: datetime) -> datetime:
        ticks = self._ticks
        if self._schedule.catchup and self._start:
            return ticks.ceiling(self._start)
        if isinstance(ticks, Events):
            since = datetime.fromtimestamp(0, UTC) if self._schedule.catchup else began
            return self._not_before_start(ticks.ceiling(since))
        try:
            latest = self._latest_due(began)
        except NoTick:
            return self._not_before_start(ticks.ceiling(began))
        if self._start or self._elapsed:
            return self._not_before_start(latest)
        coming, seconds = ticks.ceiling(began), self._schedule.run_immediately_seconds
        grace = max((coming - latest) / 10, timedelta(minutes=5)) if seconds is None else timedelta(seconds=seconds)
        return latest if began - latest <= grace else coming

    def _after(self, last: Interval) -> datetime:
        end = last.end.astimezone(UTC)
        if not self._elapsed:
            return self._not_before_start(self._ticks.after(end))
        # After a change of schedule the last interval may end between ticks. Logical dates still only grow.
        point = self._ticks.floor(end)
        return self._not_before_start(point if point > last.start else self._ticks.after(point))

    def _latest_due(self, now: datetime) -> datetime:
        ticks = self._ticks
        if not self._elapsed:
            return ticks.floor(now)
        return ticks.before(ticks.rounded(now) if isinstance(ticks, Every) else ticks.floor(now))

    def _skip_missed(self, point: datetime, now: datetime) -> datetime:
        with suppress(NoTick):
            if point <= now and self._tick(self._ticks.after(point)).run_after <= now:
                return max(point, self._latest_due(now))
        return point

    def _continue(self, last: Interval | None, now: datetime) -> Tick | None:
        start = max(last.end, last.start + MOMENT).astimezone(UTC) if last else self._start or now
        end = max(start, now)
        return None if self._schedule.end_date and end > self._schedule.end_date else self._covering(start, end)
