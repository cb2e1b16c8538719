"""The instants at which a cron line, a period or a list of events fires. All times are aware and in UTC.

A cron line names wall-clock times, and daylight saving makes some of those missing or double. Each
is mapped to instants by one rule, whichever way the search runs, so no tick is lost or repeated:

- A time that the clocks skip fires as much later as they jumped: 02:30 becomes 03:30.
- A time that comes twice fires the second time, or both times if the line covers every hour.
"""

from bisect import bisect_right
from collections.abc import Iterable
from copy import copy
from datetime import UTC, datetime, timedelta
from typing import Protocol

from croniter import CroniterBadDateError, croniter
from dateutil.relativedelta import relativedelta

from dagpod.model.schedule import Period, parse_cron, parse_zone

MOMENT = timedelta(microseconds=1)
_LONGEST_JUMP = timedelta(hours=3)


class NoTick(Exception):
    """The ticks have run out in that direction."""


class Ticks(Protocol):
    def after(self, time: datetime) -> datetime: ...

    def before(self, time: datetime) -> datetime: ...

    def ceiling(self, time: datetime) -> datetime:
        """The first tick that is not before the time."""
        return self.after(time - MOMENT)

    def floor(self, time: datetime) -> datetime:
        """The last tick that is not after the time."""
        return self.before(time + MOMENT)


class Cron(Ticks):
    def __init__(self, lines: Iterable[str], zone: str) -> None:
        self._lines = [parse_cron(line) for line in lines]
        self._zone = parse_zone(zone)

    def after(self, time: datetime) -> datetime:
        if found := [tick for line in self._lines if (tick := self._after(copy(line), time))]:
            return min(found)
        raise NoTick

    def before(self, time: datetime) -> datetime:
        if found := [tick for line in self._lines if (tick := self._before(copy(line), time))]:
            return max(found)
        raise NoTick

    # Near a change of offset, wall-clock order is not the order of instants. So each search starts
    # a jump early, and goes on until no further wall-clock time could be nearer than the best one.

    def _after(self, line: croniter, time: datetime) -> datetime | None:
        line.set_current((time + min(self._offsets_near(time))).replace(tzinfo=None, microsecond=0))
        found: list[datetime] = []
        try:
            while True:
                wall = line.get_next(datetime)
                instants = self._instants(line, wall)
                found += [instant for instant in instants if instant > time]
                if found and wall.replace(tzinfo=UTC) - max(self._offsets_near(instants[0])) >= min(found):
                    return min(found)
        except CroniterBadDateError:
            return min(found, default=None)

    def _before(self, line: croniter, time: datetime) -> datetime | None:
        edge = time - MOMENT + max(self._offsets_near(time)) + timedelta(seconds=1)
        line.set_current(edge.replace(tzinfo=None, microsecond=0))
        found: list[datetime] = []
        try:
            while True:
                wall = line.get_prev(datetime)
                instants = self._instants(line, wall)
                found += [instant for instant in instants if instant < time]
                if found and wall.replace(tzinfo=UTC) - min(self._offsets_near(instants[0])) <= max(found):
                    return max(found)
        except CroniterBadDateError:
            return max(found, default=None)

    def _offsets_near(self, time: datetime) -> list[timedelta]:
        around = (time - _LONGEST_JUMP, time + _LONGEST_JUMP)
        return [moment.astimezone(self._zone).utcoffset() or timedelta() for moment in around]

    def _instants(self, line: croniter, wall: datetime) -> list[datetime]:
        first, second = (wall.replace(tzinfo=self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        return [first, second] if first < second and line.expanded[1] == ["*"] else [max(first, second)]


class Every(Ticks):
    """A period has no ticks of its own: it counts from any time it is given, in UTC."""

    def __init__(self, period: Period) -> None:
        self._months = period.months
        self._step = length(period)
        self._nominal = timedelta(days=30 * period.months + period.days, seconds=period.seconds)

    def after(self, time: datetime) -> datetime:
        return time + self._step

    def before(self, time: datetime) -> datetime:
        return time - self._step

    def ceiling(self, time: datetime) -> datetime:
        return time

    def floor(self, time: datetime) -> datetime:
        return time

    def rounded(self, time: datetime) -> datetime:
        """Down to a whole number of periods since 1970, a month counting as 30 days."""
        return time - (time - datetime.fromtimestamp(0, UTC)) % self._nominal

    def counted(self, origin: datetime, time: datetime) -> datetime:
        """The last tick that is not after the time, counting from an earlier one."""
        if not self._months:
            return time - (time - origin) % self._nominal
        while self.after(origin) <= time:  # Each short month moves the day, so there is no formula.
            origin = self.after(origin)
        return origin


class Events(Ticks):
    def __init__(self, times: Iterable[datetime]) -> None:
        self.times = sorted({time.astimezone(UTC) for time in times})

    def after(self, time: datetime) -> datetime:
        return self._at(bisect_right(self.times, time))

    def before(self, time: datetime) -> datetime:
        return self._at(bisect_right(self.times, time - MOMENT) - 1)

    def _at(self, index: int) -> datetime:
        if not 0 <= index < len(self.times):
            raise NoTick
        return self.times[index]


def length(period: Period | None) -> relativedelta | timedelta:
    if period is None:
        return timedelta()
    fixed = timedelta(days=period.days, seconds=period.seconds)
    return relativedelta(months=period.months) + fixed if period.months else fixed
