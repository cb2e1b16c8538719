"""Prometheus metrics. None is labelled by DAG or task, so their number does not grow with use."""

from prometheus_client import Counter, Gauge, Histogram

from dagpod.model.reasons import Reason
from dagpod.store.columns import Record

_SECONDS = (0.05, 0.25, 1, 2.5, 5, 15, 60, 300, 1800)

LEADING = Gauge("dagpod_leading", "1 on the replica that schedules")
SCHEDULE_LAG = Histogram(
    "dagpod_schedule_lag_seconds", "From a tick to the making of its run", ["namespace"], buckets=_SECONDS
)
QUEUE_TIME = Histogram(
    "dagpod_task_queue_seconds", "From a task's being ready to its getting a slot", ["namespace"], buckets=_SECONDS
)
POD_START = Histogram(
    "dagpod_pod_start_seconds", "From a task's getting a slot to its claim", ["namespace"], buckets=_SECONDS
)
TRIES = Counter("dagpod_tries", "Processes of tasks that have ended", ["namespace", "outcome", "reason"])
RUNS = Counter("dagpod_runs", "Runs that have ended", ["namespace", "state", "reason"])
ALERT_ERRORS = Counter("dagpod_alert_errors", "Attempts to send an alert that failed", ["channel"])
LOG_BUDGET_USED = Gauge("dagpod_log_budget_used_ratio", "The share of their budget that stored logs take")


def count_try(launch: Record) -> None:
    reason = launch.reason if launch.reason in Reason else ""  # A task can report any text.
    TRIES.labels(launch.namespace, launch.outcome, reason).inc()
    if launch.claimed_at:
        POD_START.labels(launch.namespace).observe((launch.claimed_at - launch.queued_at).total_seconds())
