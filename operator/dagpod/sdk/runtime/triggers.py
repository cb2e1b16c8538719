"""What a deferred task waits for. The operator keeps a wait on time; any other trigger runs in the task's Pod."""

import glob
import os
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.runtime import timezone


class TriggerEvent:
    def __init__(self, payload: Any) -> None:
        self.payload = payload

    def __repr__(self) -> str:
        return f"TriggerEvent<{self.payload!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TriggerEvent) and self.payload == other.payload


class BaseTaskEndEvent(TriggerEvent):
    """Ends the task without calling it again."""

    outcome: str

    def __init__(self, *, xcoms: dict[str, Any] | None = None) -> None:
        super().__init__(self.outcome)
        self.xcoms = xcoms or {}


class TaskSuccessEvent(BaseTaskEndEvent):
    outcome = "success"


class TaskFailedEvent(BaseTaskEndEvent):
    outcome = "failed"


class TaskSkippedEvent(BaseTaskEndEvent):
    outcome = "skipped"


class StartTriggerArgs:
    """Declared by operators that can skip `execute`. Here `execute` always runs, and defers by itself."""

    def __init__(
        self,
        trigger_cls: str,
        next_method: str,
        trigger_kwargs: dict[str, Any] | None = None,
        next_kwargs: dict[str, Any] | None = None,
        timeout: timedelta | None = None,
    ) -> None:
        self.trigger_cls = trigger_cls
        self.next_method = next_method
        self.trigger_kwargs = trigger_kwargs
        self.next_kwargs = next_kwargs
        self.timeout = timeout


class BaseTrigger(LoggingMixin):
    task_instance: Any = None
    trigger_id: int | None = None

    def __init__(self, **kwargs: Any) -> None:
        super().__init__()

    def run(self) -> AsyncIterator[TriggerEvent]:
        raise NotImplementedError(f"{type(self).__name__} has no run method")

    async def cleanup(self) -> None:
        """Called when `run` is over, however it ended."""


class BaseEventTrigger(BaseTrigger):
    pass


class DateTimeTrigger(BaseTrigger):
    def __init__(self, moment: datetime, *, end_from_trigger: bool = False) -> None:
        super().__init__()
        if not isinstance(moment, datetime):
            raise TypeError(f"moment must be a datetime, but is {moment!r}")
        if moment.tzinfo is None:
            raise ValueError(f"moment must have a time zone, but is {moment}")
        self.moment: datetime = timezone.convert_to_utc(moment)
        self.end_from_trigger = end_from_trigger

    def event(self) -> TriggerEvent:
        return TaskSuccessEvent() if self.end_from_trigger else TriggerEvent(self.moment)

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await _sleep((self.moment - timezone.utcnow()).total_seconds())
        yield self.event()


class TimeDeltaTrigger(DateTimeTrigger):
    def __init__(self, delta: timedelta, *, end_from_trigger: bool = False) -> None:
        super().__init__(timezone.utcnow() + delta, end_from_trigger=end_from_trigger)


class FileTrigger(BaseTrigger):
    def __init__(self, filepath: str, recursive: bool = False, poke_interval: float = 5.0) -> None:
        super().__init__()
        self.filepath = filepath
        self.recursive = recursive
        self.poke_interval = poke_interval

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while not file_exists(self.filepath, self.recursive):
            await _sleep(self.poke_interval)
        yield TriggerEvent(True)


def file_exists(pattern: str, recursive: bool) -> bool:
    """Whether the pattern matches a file, or a folder with a file somewhere in it."""
    matches = glob.iglob(pattern, recursive=recursive)  # noqa: PTH207 - the pattern may be absolute.
    return any(Path(path).is_file() or any(files for _, _, files in os.walk(path)) for path in matches)


async def _sleep(seconds: float) -> None:
    import asyncio  # Slow to import, and every sensor imports this module.

    await asyncio.sleep(seconds)
