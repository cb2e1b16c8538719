"""A task that defers. A wait on time ends the process and holds no Pod; any other trigger runs here."""

import time
from datetime import UTC, datetime
from typing import Any

from dagpod.runner.outcomes import Asleep
from dagpod.sdk import exceptions
from dagpod.sdk.exceptions import TaskDeferred
from dagpod.sdk.runtime import serde
from dagpod.sdk.runtime.context import Context
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.triggers import BaseTaskEndEvent, DateTimeTrigger, TriggerEvent


class Deferrals:
    def __init__(self, task: Any, context: Context, deadline: float | None) -> None:
        self._task = task
        self._context = context
        self._deadline = deadline  # Of the whole try.

    def follow(self, deferred: TaskDeferred | None, resume: dict[str, Any] | None) -> Any:
        """What the task returns in the end, from a deferral made in this process or one that an earlier one left."""
        if deferred is None:
            state = serde.decode(resume)
            trigger = DateTimeTrigger(state["moment"], end_from_trigger=state["ends"])
            deferred = TaskDeferred(trigger=trigger, method_name=state["method"], kwargs=state["kwargs"])
            expires = state["expires"]
        else:
            expires = _expiry(deferred)
        while True:
            try:
                return self._continue(deferred, expires)
            except TaskDeferred as again:
                deferred, expires = again, _expiry(again)

    def _continue(self, deferred: TaskDeferred, expires: float | None) -> Any:
        try:
            try:
                event = self._wait(deferred, expires)
            except (exceptions.TaskDeferralTimeout, exceptions.TaskDeferralError) as error:
                failure = "Trigger timeout" if isinstance(error, exceptions.TaskDeferralTimeout) else "Trigger failure"
                return self._task.resume_execution("__fail__", {"error": failure, "cause": error}, self._context)
            if isinstance(event, BaseTaskEndEvent):
                return self._end(event)
            kwargs = {**(deferred.kwargs or {}), "event": event.payload}
            return self._task.resume_execution(deferred.method_name, kwargs, self._context)
        except exceptions.AirflowException as error:
            if hasattr(self._task, "fail_after_deferral"):
                self._task.fail_after_deferral(error)
            raise

    def _wait(self, deferred: TaskDeferred, expires: float | None) -> TriggerEvent:
        trigger = deferred.trigger
        if type(trigger).run is not DateTimeTrigger.run:
            import asyncio

            say(f"Waiting in this Pod for {type(trigger).__name__}")
            trigger.task_instance = self._context["ti"]
            return asyncio.run(_first_event(trigger, expires))
        moment, now = trigger.moment.timestamp(), time.time()
        if expires is not None and expires < moment and expires <= now:
            raise exceptions.TaskDeferralTimeout(f"The wait timed out before {trigger.moment}")
        if moment <= now:
            event: TriggerEvent = trigger.event()
            return event
        say(f"Deferred until {trigger.moment}")
        state = {
            "moment": trigger.moment,
            "ends": trigger.end_from_trigger,
            "method": deferred.method_name,
            "kwargs": deferred.kwargs,
            "expires": expires,
            "deadline": self._deadline,
        }
        wake = datetime.fromtimestamp(min(filter(None, (moment, expires, self._deadline))), UTC)
        raise Asleep({"outcome": "deferred", "resume_at": wake.isoformat(), "resume": serde.encode(state)})

    def _end(self, event: BaseTaskEndEvent) -> None:
        for key, value in event.xcoms.items():
            self._context["ti"].xcom_push(key, value)
        if event.outcome != "success":
            error = exceptions.AirflowSkipException if event.outcome == "skipped" else exceptions.AirflowException
            raise error(f"The trigger ended the task as {event.outcome}")


def _expiry(deferred: TaskDeferred) -> float | None:
    return None if deferred.timeout is None else time.time() + deferred.timeout.total_seconds()


async def _first_event(trigger: Any, expires: float | None) -> TriggerEvent:
    import asyncio

    name = type(trigger).__name__
    limit = asyncio.timeout(None if expires is None else expires - time.time())
    try:
        async with limit:
            event: TriggerEvent = await anext(trigger.run())
            return event
    except StopAsyncIteration:
        raise exceptions.TaskDeferralError(f"{name} ended without an event") from None
    except Exception as error:
        if limit.expired():
            raise exceptions.TaskDeferralTimeout(f"{name} did not fire in time") from None
        raise exceptions.TaskDeferralError(f"{name} failed: {error}") from error
    finally:
        await trigger.cleanup()
