"""The operator's configuration: one file that the chart mounts, and the environment for what is secret."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import yaml
from pydantic import Field, SecretStr, model_validator
from sqlalchemy import make_url

from dagpod.model.base import Count, Model, Seconds
from dagpod.model.operations import Alerting, Retention
from dagpod.model.pod import PodSettings
from dagpod.wire import task_api

DEFAULT_FILE = "/etc/dagpod/config.yaml"
# What the API shows to anyone who may list Workflows. Other settings may hold secrets.
PUBLIC = {
    *("namespace", "watch_namespaces", "url", "port", "log_level", "images", "allow", "keep"),
    *("max_active_tasks", "lookahead_pods", "start_timeout_seconds", "start_grace_seconds"),
}


class Images(Model):
    """What a task runs in unless it names an image."""

    bash: str
    python: str


class Allow(Model):
    """What a Workflow may ask for beyond a Pod that meets the `restricted` level and has no API token."""

    service_accounts: list[str] = Field(default=[])
    """Service accounts that tasks may name. `*` stands for all."""
    unrestricted_pods: bool = False
    """Leave it to each namespace's own Pod Security level to judge a task's Pod."""


class Keep(Model):
    """How long and how many finished objects stay in Kubernetes. Their records stay in the database."""

    pod_seconds: Seconds = 3600
    pods: Count = 200
    """Over all namespaces."""
    run_seconds: Seconds = 7 * 86_400
    runs: Count = 20
    """For each Workflow."""


class Settings(Model):
    namespace: str
    """The operator's own."""
    database_url: SecretStr
    watch_namespaces: list[str] = Field(default=["default"], min_length=1)
    url: str
    """Where task Pods reach the operator."""
    port: int = 8080
    tls_port: int = 8443
    tls_folder: Path | None = None
    """Holds tls.crt, tls.key and, unless a public authority signed them, ca.crt."""
    metrics_port: int = 9090
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] = "json"
    images: Images
    pod: PodSettings = Field(default_factory=PodSettings)
    """For every task Pod, under the settings of its Workflow."""
    allow: Allow = Field(default_factory=Allow)
    max_active_tasks: Count = 128
    """Over all Workflows. With 0 the operator drains."""
    lookahead_pods: Count = 32
    """How many Pods may wait at once for a task that is not ready yet."""
    start_timeout_seconds: Seconds = 600
    """How long a Pod may take to be scheduled and started."""
    start_grace_seconds: Seconds = 30
    """How long an image, a Secret or a ConfigMap may be unavailable."""
    keep: Keep = Field(default_factory=Keep)
    retention: Retention = Retention()
    alerts: Alerting = Alerting()

    @model_validator(mode="after")
    def _does_not_watch_itself(self) -> Self:
        if self.namespace in self.watch_namespaces:
            raise ValueError(
                f"watchNamespaces holds the operator's own namespace {self.namespace!r}, "
                "where a task could mount the database's password"
            )
        return self

    @cached_property
    def address(self) -> dict[str, str]:
        """The environment by which a Pod reaches the operator, and knows it."""
        authority = self.tls_folder and self.tls_folder / "ca.crt"
        trust = {task_api.AUTHORITY_VARIABLE: authority.read_text()} if authority and authority.exists() else {}
        return {task_api.URL_VARIABLE: self.url, **trust}

    @property
    def audience(self) -> str:
        """Of task Pods' tokens. The API server does not accept it, and neither does another release."""
        return f"dagpod.dev/{self.namespace}"


def load(environ: Mapping[str, str]) -> Settings:
    url = make_url(environ["DAGPOD_DATABASE_URL"])
    if password := environ.get("DAGPOD_DATABASE_PASSWORD"):
        url = url.set(password=password)
    fields = yaml.safe_load(Path(environ.get("DAGPOD_CONFIG", DEFAULT_FILE)).read_text())
    if password := environ.get("DAGPOD_SMTP_PASSWORD"):
        fields["alerts"]["smtp"]["password"] = password
    for number, webhook in enumerate(fields.get("alerts", {}).get("webhooks", [])):
        webhook["url"] = environ[f"DAGPOD_WEBHOOK_{number}"].strip()
    secret_url = url.set(drivername="postgresql+psycopg2").render_as_string(hide_password=False)
    return Settings.model_validate({**fields, "namespace": environ["DAGPOD_NAMESPACE"], "databaseUrl": secret_url})
