"""The loop that every sensor shares: poke, then sleep in the Pod or give the Pod up until the next poke."""

import time
from datetime import datetime, timedelta
from random import Random
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowRescheduleException,
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    DefinitionError,
    TaskDeferralTimeout,
)
from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.output import say

_WEEK = timedelta(days=7)
_MOST_DOUBLINGS = 40


class PokeReturnValue:
    def __init__(self, is_done: bool, xcom_value: Any = None) -> None:
        self.is_done = is_done
        self.xcom_value = xcom_value

    def __bool__(self) -> bool:
        return bool(self.is_done)


def _seconds(length: object, name: str) -> float:
    if not isinstance(length, timedelta | int | float) or timezone.to_seconds(length) < 0:
        raise DefinitionError(f"{name} must be a timedelta or a number of seconds, and not negative, but is {length!r}")
    return timezone.to_seconds(length)


class BaseSensorOperator(BaseOperator):
    """A subclass defines `poke`. A time-out is final: it is not retried."""

    valid_modes = ("poke", "reschedule")

    def __init__(
        self,
        *,
        poke_interval: timedelta | float = 60,
        timeout: timedelta | float | None = None,
        mode: str = "poke",
        soft_fail: bool = False,
        silent_fail: bool = False,
        never_fail: bool = False,
        exponential_backoff: bool = False,
        max_wait: timedelta | float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if mode not in self.valid_modes:
            raise DefinitionError(f"mode must be {' or '.join(self.valid_modes)}, not {mode!r}")
        if soft_fail and never_fail:
            raise DefinitionError("a sensor cannot have both soft_fail and never_fail")
        self.poke_interval = _seconds(poke_interval, "poke_interval")
        self.timeout = _seconds(_WEEK if timeout is None else timeout, "timeout")
        self.max_wait = None if max_wait is None else timedelta(seconds=_seconds(max_wait, "max_wait"))
        self.mode = mode
        self.soft_fail, self.silent_fail, self.never_fail = soft_fail, silent_fail, never_fail
        self.exponential_backoff = exponential_backoff

    @property
    def reschedule(self) -> bool:
        return self.mode == "reschedule"

    def poke(self, context: Any) -> bool | PokeReturnValue:
        raise NotImplementedError(f"{self.task_type} does not define poke()")

    def execute(self, context: Any) -> Any:
        started, pokes = timezone.utcnow(), 1
        if self.reschedule:
            assignment = session.current().assignment
            started, pokes = datetime.fromisoformat(assignment["first_start_date"]), assignment["launch_number"]
        while not (answer := self._poke_once(context)):
            elapsed = (timezone.utcnow() - started).total_seconds()
            if elapsed > self.timeout:
                error = AirflowSkipException if self.soft_fail else AirflowSensorTimeout
                raise error(f"The sensor has waited {elapsed:.0f} s, past its time-out of {self.timeout:g} s")
            pause = self.pause_after(pokes, elapsed)
            if self.reschedule:
                raise AirflowRescheduleException(timezone.utcnow() + timedelta(seconds=pause))
            time.sleep(pause)
            pokes += 1
        say("What the sensor waited for has happened")
        return answer.xcom_value if isinstance(answer, PokeReturnValue) else None

    def pause_after(self, pokes: int, elapsed: float) -> float:
        """With back-off: from half the interval, doubling, with jitter, and never far past the time-out."""
        if not self.exponential_backoff:
            return self.poke_interval
        least = max(self.poke_interval * 2.0 ** (min(pokes, _MOST_DOUBLINGS) - 2), 1)
        pause = min(least * (1 + Random(f"{self.dag_id} {self.task_id} {pokes}").random()), self.timeout - int(elapsed))
        return min(pause, self.max_wait.total_seconds()) if self.max_wait else pause

    def fail_after_deferral(self, error: AirflowException) -> None:
        """The runner calls this before it lets such an error end the task."""
        if self.soft_fail or self.never_fail:
            raise AirflowSkipException(str(error)) from error
        if isinstance(error, TaskDeferralTimeout):
            raise AirflowSensorTimeout(str(error)) from error

    def _poke_once(self, context: Any) -> bool | PokeReturnValue:
        try:
            return self.poke(context)
        except AirflowSkipException, AirflowRescheduleException:
            raise
        except (AirflowSensorTimeout, AirflowTaskTimeout, AirflowFailException) as error:
            if self.soft_fail or self.never_fail:
                raise AirflowSkipException(str(error)) from error
            raise
        except Exception as error:
            if self.silent_fail:
                self.log.exception("The poke failed, and counts as a no")
                return False
            if self.never_fail:
                raise AirflowSkipException(str(error)) from error
            raise


def poke_mode_only[T: type[BaseSensorOperator]](cls: T) -> T:
    """For a sensor that remembers things between pokes, which a new Pod would not."""
    cls.valid_modes = ("poke",)  # type: ignore[assignment]
    return cls
