"""The operator's settings for alerts and retention."""

from typing import Literal

from pydantic import SecretStr

from dagpod.model.base import Model, Positive

type AlertKind = Literal["TaskFailed", "TaskRetrying", "RunFailed", "SlaMissed", "DeadlineMissed", "LogBudgetExceeded"]


class Smtp(Model):
    host: str = ""
    """With none, no mail is sent."""
    port: int = 587
    security: Literal["STARTTLS", "TLS", "None"] = "STARTTLS"
    sender: str = "dagpod@localhost"
    user: str = ""
    password: SecretStr = SecretStr("")


class Webhook(Model):
    name: str
    url: SecretStr
    events: tuple[AlertKind, ...] = ("RunFailed", "SlaMissed", "DeadlineMissed", "LogBudgetExceeded")
    namespaces: tuple[str, ...] = ()
    """With none, all of them, and the operator's own alerts."""


class Alerting(Model):
    smtp: Smtp = Smtp()
    webhooks: tuple[Webhook, ...] = ()
    ui_url: str = ""
    """Where people reach the web UI, for links."""


class Retention(Model):
    run_days: Positive = 180
    """With their task instances, and asset events."""
    xcom_days: Positive = 90
    log_days: Positive = 30
    log_mebibytes: Positive = 4096
    """Past this the oldest logs go first, since a full disk would stop scheduling."""
    code_days: Positive = 30
    """For versions and code that nothing refers to."""
    audit_days: Positive = 365
