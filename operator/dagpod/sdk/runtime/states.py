"""The states and run types that DAG files compare with. Each equals its string."""

from enum import StrEnum, auto


class TaskInstanceState(StrEnum):
    REMOVED = auto()
    SCHEDULED = auto()
    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    RESTARTING = auto()
    FAILED = auto()
    UP_FOR_RETRY = auto()
    UP_FOR_RESCHEDULE = auto()
    UPSTREAM_FAILED = auto()
    SKIPPED = auto()
    DEFERRED = auto()


class DagRunState(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    SUCCESS = auto()
    FAILED = auto()


class DagRunType(StrEnum):
    BACKFILL_JOB = "backfill"
    SCHEDULED = auto()
    MANUAL = auto()
    ASSET_TRIGGERED = auto()
    DATASET_TRIGGERED = auto()


class State:
    """The states of runs and of task instances under one name."""

    NONE = None
    REMOVED = TaskInstanceState.REMOVED
    SCHEDULED = TaskInstanceState.SCHEDULED
    QUEUED = TaskInstanceState.QUEUED
    RUNNING = TaskInstanceState.RUNNING
    SUCCESS = TaskInstanceState.SUCCESS
    RESTARTING = TaskInstanceState.RESTARTING
    FAILED = TaskInstanceState.FAILED
    UP_FOR_RETRY = TaskInstanceState.UP_FOR_RETRY
    UP_FOR_RESCHEDULE = TaskInstanceState.UP_FOR_RESCHEDULE
    UPSTREAM_FAILED = TaskInstanceState.UPSTREAM_FAILED
    SKIPPED = TaskInstanceState.SKIPPED
    DEFERRED = TaskInstanceState.DEFERRED

    task_states = (None, *TaskInstanceState)
    dag_states = tuple(DagRunState)
    failed_states = frozenset({FAILED, UPSTREAM_FAILED})
    success_states = frozenset({SUCCESS, SKIPPED})
    finished = failed_states | success_states | {REMOVED}
    unfinished = frozenset(task_states) - finished
    finished_dr_states = frozenset({DagRunState.SUCCESS, DagRunState.FAILED})
    unfinished_dr_states = frozenset(DagRunState) - finished_dr_states
