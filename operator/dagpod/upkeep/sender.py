"""Empties the outbox. An alert goes at least once by each of its channels, which are tried apart for a day."""

import logging
from datetime import datetime, timedelta

from dagpod.model.operations import Alerting
from dagpod.scheduler import metrics
from dagpod.scheduler.scheduler import Begin
from dagpod.store import actions, outbox
from dagpod.upkeep.alerts import compose
from dagpod.upkeep.channels import channels_for

log = logging.getLogger(__name__)

_BATCH = 50
_MOST_ATTEMPTS = 150  # About a day.
_LONGEST_WAIT = 600


def send_due(begin: Begin, settings: Alerting, now: datetime) -> datetime | None:
    """Send a batch, outside any transaction. Returns when the next alert is due."""
    with begin() as connection:
        batch = [(row, compose(connection, row, settings.ui_url)) for row in outbox.due(connection, now, _BATCH)]
    down: set[str] = set()  # A server that does not answer is not waited for again in this batch.
    for row, alert in batch:
        channels, sent = channels_for(alert, settings) if alert else {}, list(row.sent_to)
        for name in sorted(channels.keys() - {*sent, *down}):
            try:
                channels[name]()
            except Exception as error:
                # The error's own text may hold the webhook's URL, which is a secret.
                cause = getattr(error, "smtp_error", None) or getattr(error, "reason", None) or type(error).__name__
                log.warning("Cannot send an alert by %s: %s", name, cause)
                metrics.ALERT_ERRORS.labels(name).inc()
                if isinstance(getattr(error, "reason", error), TimeoutError):
                    down.add(name)
            else:
                sent.append(name)
        with begin() as connection:
            if alert and alert.callback and not row.attempts:
                actions.call_back(connection, row.dag_run_id, *alert.callback, now)
            if channels.keys() <= set(sent) or row.attempts >= _MOST_ATTEMPTS:
                outbox.remove(connection, row)
            else:
                outbox.postpone(connection, row, sent, now + timedelta(seconds=min(5 * 2**row.attempts, _LONGEST_WAIT)))
    with begin() as connection:
        return outbox.next_time(connection)
