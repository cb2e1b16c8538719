"""Sensors that wait for a time. Deferred, they hold no Pod."""

import datetime as dt
import time
from typing import Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.triggers import DateTimeTrigger
from dagpod.sdk.runtime.weekday import WeekDay
from dagpod.sdk.sensors.base import BaseSensorOperator


class _MomentSensor(BaseSensorOperator):
    always_defers = False

    def __init__(
        self,
        *,
        deferrable: bool = False,
        end_from_trigger: bool = False,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,  # Only for a task that starts from its trigger.
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.deferrable = deferrable or self.always_defers
        self.end_from_trigger, self.start_from_trigger = end_from_trigger, start_from_trigger

    def moment(self, context: Any) -> dt.datetime:
        raise NotImplementedError

    def deferral_timeout(self) -> float | None:
        return None

    def poke(self, context: Any) -> bool:
        say(f"Waiting for {(moment := self.moment(context))}")
        return timezone.utcnow() > moment

    def execute(self, context: Any) -> Any:
        if not self.deferrable:
            return super().execute(context)
        trigger = DateTimeTrigger(self.moment(context), end_from_trigger=self.end_from_trigger)
        return self.defer(trigger=trigger, method_name="execute_complete", timeout=self.deferral_timeout())

    def execute_complete(self, context: Any, event: Any = None) -> None:
        say("The time has come")


class TimeSensor(_MomentSensor):
    """Waits for a time of day, in the DAG's zone, on the day that the task started."""

    def __init__(self, *, target_time: dt.time, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(target_time, dt.time):
            raise DefinitionError(f"target_time must be a datetime.time, not {target_time!r}")
        self.target_time = target_time

    def moment(self, context: Any) -> dt.datetime:
        zone = self.dag.timezone
        started = dt.datetime.fromisoformat(session.current().assignment["first_start_date"])
        return dt.datetime.combine(started.astimezone(zone), self.target_time, self.target_time.tzinfo or zone)


class TimeSensorAsync(TimeSensor):
    always_defers = True


class TimeDeltaSensor(_MomentSensor):
    """Waits until this long after the end of the run's data interval."""

    def __init__(self, *, delta: dt.timedelta, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.delta = delta

    def moment(self, context: Any) -> dt.datetime:
        end: dt.datetime = context["data_interval_end"]
        return end + self.delta

    def deferral_timeout(self) -> float:
        return self.timeout

    def execute(self, context: Any) -> Any:
        if self.deferrable and timezone.utcnow() > self.moment(context):
            return True  # Airflow pushes this when there is nothing to wait for.
        return super().execute(context)


class TimeDeltaSensorAsync(TimeDeltaSensor):
    always_defers = True


class DateTimeSensor(_MomentSensor):
    template_fields = ("target_time",)

    def __init__(self, *, target_time: str | dt.datetime, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_time = target_time

    def moment(self, context: Any) -> dt.datetime:
        return dt.datetime.fromisoformat(timezone.to_wire(self.target_time))


class DateTimeSensorAsync(DateTimeSensor):
    always_defers = True


class WaitSensor(_MomentSensor):
    """Waits for a timedelta, or a number of minutes."""

    template_fields = ("time_to_wait",)

    def __init__(self, *, time_to_wait: dt.timedelta | int | str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.time_to_wait = time_to_wait

    def moment(self, context: Any) -> dt.datetime:
        wait = self.time_to_wait
        return timezone.utcnow() + (wait if isinstance(wait, dt.timedelta) else dt.timedelta(minutes=int(wait)))

    def execute(self, context: Any) -> None:
        if self.deferrable:
            super().execute(context)
        time.sleep(max((self.moment(context) - timezone.utcnow()).total_seconds(), 0))


class DayOfWeekSensor(BaseSensorOperator):
    """Waits until today in UTC, or the logical date, is one of some days."""

    def __init__(
        self, *, week_day: Any, use_task_logical_date: bool = False, use_task_execution_day: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.week_day, self._days = week_day, WeekDay.validate_week_day(week_day)
        self.use_task_logical_date = use_task_logical_date or use_task_execution_day

    def poke(self, context: Any) -> bool:
        return (context["logical_date"] if self.use_task_logical_date else timezone.utcnow()).isoweekday() in self._days
