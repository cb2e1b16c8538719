"""Every reason that a condition, a run or a try can give. docs/reasons.md explains each."""

from enum import StrEnum


class Reason(StrEnum):
    # A Workflow
    READY = "Ready"
    INVALID_SPEC = "InvalidSpec"
    CODE_MISSING = "CodeMissing"
    DUPLICATE_DAG_ID = "DuplicateDagId"
    OVERRIDE_REFUSED = "OverrideRefused"

    # Its schedule
    ACTIVE = "Active"
    PAUSED = "Paused"
    SUSPENDED = "Suspended"
    BACKLOG_HELD = "BacklogHeld"
    INTERVALS_CHANGED = "IntervalsChanged"
    DATABASE_BEHIND = "DatabaseBehind"
    TOO_MANY_FAILURES = "TooManyFailures"
    DRAINING = "Draining"
    NO_MAIL_SERVER = "NoMailServer"

    # A run
    QUEUED = "Queued"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    TASK_FAILED = "TaskFailed"
    DEADLOCKED = "Deadlocked"
    RUN_TIMED_OUT = "RunTimedOut"
    CANCELLED = "Cancelled"
    MARKED = "Marked"
    WORKFLOW_NOT_FOUND = "WorkflowNotFound"
    DUPLICATE_RUN = "DuplicateRun"
    INVALID_CONF = "InvalidConf"
    IMPORTED = "Imported"
    IMPORTED_UNDATED = "ImportedUndated"
    UNFINISHED_IN_AIRFLOW = "UnfinishedInAirflow"

    # A DagBundle, a Pool, a Backfill
    DIGEST_MISMATCH = "DigestMismatch"
    DUPLICATE_POOL = "DuplicatePool"
    DRY_RUN = "DryRun"
    RUN_FAILED = "RunFailed"

    # A DagSource
    SYNCING = "Syncing"
    SYNCER_UNAVAILABLE = "SyncerUnavailable"
    GIT_FAILED = "GitFailed"
    INVALID_FOLDER = "InvalidFolder"
    PRUNE_HELD = "PruneHeld"
    IMPORT_FAILED = "ImportFailed"

    # A task instance that waits, or that ended without a try
    WAITING_FOR_UPSTREAM = "WaitingForUpstream"
    WAITING_FOR_PAST = "WaitingForPast"
    WAITING_FOR_SLOT = "WaitingForSlot"
    TRIGGER_RULE = "TriggerRule"
    BRANCH_NOT_TAKEN = "BranchNotTaken"
    NOTHING_TO_MAP = "NothingToMap"
    TOO_MANY_INSTANCES = "TooManyInstances"
    FAIL_FAST = "FailFast"

    # A try
    STARTING = "Starting"
    ERROR = "Error"
    TIMED_OUT = "TimedOut"
    TERMINATED = "Terminated"
    CLEARED = "Cleared"
    NOT_NEEDED = "NotNeeded"
    OUT_OF_MEMORY = "OutOfMemory"
    EVICTED = "Evicted"
    POD_DELETED = "PodDeleted"
    NODE_LOST = "NodeLost"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_UNAVAILABLE = "ImageUnavailable"
    CONFIG_UNAVAILABLE = "ConfigUnavailable"
    QUOTA_EXCEEDED = "QuotaExceeded"
    POD_REJECTED = "PodRejected"
    START_TIMED_OUT = "StartTimedOut"
    NO_RESULT = "NoResult"
