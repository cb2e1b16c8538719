"""What the end of a process means for its task instance."""

import math
import zlib
from datetime import datetime, timedelta

from dagpod.model.instance import Instance
from dagpod.model.states import TaskState
from dagpod.model.task import Task
from dagpod.wire.messages import Result

RELAUNCHES = 3  # For Pods that are lost before any of the user's code has run.


def state_after(task: Task, instance: Instance, result: Result, *, claimed: bool, now: datetime) -> TaskState:
    """The instance's next state. Its counters and its time to wake are updated to match."""
    instance.continuing = False
    match result["outcome"]:
        case "success":
            instance.length, instance.skips = result.get("length"), result.get("skip")
            return TaskState.SUCCESS
        case "skipped":
            return TaskState.SKIPPED
        case "reschedule" | "deferred" as outcome:
            instance.continuing = True
            instance.resumes += 1
            instance.not_before = datetime.fromisoformat(result["resume_at"])
            return TaskState.DEFERRED if outcome == "deferred" else TaskState.UP_FOR_RESCHEDULE
        case "lost" if not claimed and instance.losses < RELAUNCHES:
            instance.continuing = True
            instance.losses += 1
            return TaskState.SCHEDULED
        case "failed" | "lost" if instance.try_number <= instance.max_tries:
            instance.not_before = now + retry_delay(task, instance)
            return TaskState.UP_FOR_RETRY
        case _:
            return TaskState.FAILED


def retry_delay(task: Task, instance: Instance) -> timedelta:
    """With back-off, between one and two times the grown delay, so that tasks which failed together spread out."""
    seconds = task.retry_delay_seconds
    if task.retry_backoff > 1:
        grown = max(1, math.ceil(seconds * task.retry_backoff ** min(instance.try_number - 1, 64)))
        jitter = zlib.crc32(ascii((task.id, instance.map_index, instance.try_number)).encode()) % grown
        seconds = min(grown + jitter, task.max_retry_delay_seconds)
    return timedelta(seconds=seconds)
