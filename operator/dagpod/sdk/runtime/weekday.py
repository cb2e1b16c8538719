"""Days of the week, as the operators and sensors that take them accept them."""

from collections.abc import Iterable
from enum import IntEnum


class WeekDay(IntEnum):
    MONDAY = 1
    TUESDAY = 2
    WEDNESDAY = 3
    THURSDAY = 4
    FRIDAY = 5
    SATURDAY = 6
    SUNDAY = 7

    @classmethod
    def get_weekday_number(cls, week_day_str: str) -> WeekDay:
        if week_day_str.upper() not in cls.__members__:
            raise AttributeError(f"{week_day_str!r} is not a day of the week")
        return cls[week_day_str.upper()]

    @classmethod
    def validate_week_day(cls, week_day: str | WeekDay | Iterable[str | WeekDay]) -> set[WeekDay]:
        days = [week_day] if isinstance(week_day, str | int) else week_day
        return {cls.get_weekday_number(day) if isinstance(day, str) else cls(day) for day in days}
