"""Applies the retention settings, one short transaction at a time, so that scheduling never waits for it."""

from datetime import datetime, timedelta

from dagpod.model.operations import Retention
from dagpod.scheduler import metrics
from dagpod.scheduler.scheduler import Begin
from dagpod.store import outbox, retention
from dagpod.wire import limits

_HEADROOM = 0.9  # Logs are cut to this share of their budget, so that the alert does not come at every sweep.


def sweep(begin: Begin, settings: Retention, now: datetime) -> bool:
    """One batch of each kind. True if there may be more."""
    more = False
    for delete, days in (
        (retention.delete_logs, settings.log_days),
        (retention.delete_xcoms, settings.xcom_days),
        (retention.delete_runs, settings.run_days),
        (retention.delete_asset_events, settings.run_days),
        (retention.delete_audit_events, settings.audit_days),
        (retention.delete_versions, settings.code_days),
        (retention.delete_code, settings.code_days),
    ):
        with begin() as connection:
            more |= bool(delete(connection, now - timedelta(days=days)))
    return more


def keep_log_budget(begin: Begin, settings: Retention, now: datetime) -> None:
    budget = settings.log_mebibytes * limits.MIB
    with begin() as connection:
        size = before = retention.log_bytes(connection)
    while before > budget and size > budget * _HEADROOM:
        with begin() as connection:
            freed = retention.delete_logs(connection, now, size - int(budget * _HEADROOM))
            if freed and size == before:
                message = f"They passed {settings.log_mebibytes:,} MiB, so the oldest are being deleted early"
                outbox.add(connection, "LogBudgetExceeded", None, now, message=message)
        if not freed:
            break
        size -= freed
    metrics.LOG_BUDGET_USED.set(size / budget)
