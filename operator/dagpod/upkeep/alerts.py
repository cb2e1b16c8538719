"""What an alert says, and to whom."""

import json
from dataclasses import dataclass
from urllib.parse import quote, urlencode

import sqlalchemy as sa

from dagpod.model.base import Json
from dagpod.store import history, runs, versions
from dagpod.store.columns import Record
from dagpod.wire.messages import Purpose

_HEADLINES = {
    "TaskFailed": "{dag_id}.{task_id} failed",
    "TaskRetrying": "{dag_id}.{task_id} failed on try {try_number}, and will be retried",
    "RunFailed": "A run of {dag_id} failed",
    "SlaMissed": "{dag_id} missed an SLA of {seconds:g} s",
    "DeadlineMissed": "A run of {dag_id} has not ended within {seconds:g} s",
    "LogBudgetExceeded": "Task logs have passed their budget",
}
_NAMED_TASKS = 20


@dataclass(frozen=True, slots=True)
class Alert:
    id: str  # The same at each attempt, so that a receiver can tell a repeat.
    kind: str
    headline: str
    fields: Json
    recipients: list[str]
    callback: tuple[Purpose, str] | None = None  # The one in the DAG file, and what it is told.

    @property
    def text(self) -> str:
        return "\n".join([self.headline, "", *(f"{name}: {value}" for name, value in self.fields.items())])


def compose(connection: sa.Connection, row: Record, ui_url: str) -> Alert | None:
    """None for a deadline that was met."""
    fields: Json = {}
    recipients, message = row.recipients, row.message
    callback: tuple[Purpose, str] | None = None
    if row.dag_run_id:
        run = runs.get(connection, row.dag_run_id)
        fields = {"namespace": run.namespace, "dag_id": run.dag_id, "run_id": run.run_id}
        if row.kind in ("DeadlineMissed", "SlaMissed") and run.end_date and run.end_date <= row.due_at:
            return None
        if row.kind == "DeadlineMissed" and "deadline" in versions.load(connection, run.version).spec.callbacks:
            callback = "dag_deadline", row.due_at.isoformat()
        if row.kind == "SlaMissed":
            dag = versions.load(connection, run.version)
            ends = history.task_ends(connection, run.id)
            late = [task for task in dag.slas.get(row.details["seconds"], []) if _is_late(task.id, ends, row)]
            if not late:
                return None
            recipients = sorted({address for task in late if task.alerts for address in task.alerts.email})
            message = f"Not ended in time: {', '.join(task.id for task in late[:_NAMED_TASKS])}"
            if "sla_miss" in dag.spec.callbacks:
                callback = "dag_sla_miss", json.dumps([task.id for task in late])
        if ui_url:
            place = {"run": run.run_id} | ({"task": row.details["task_id"]} if "task_id" in row.details else {})
            page = f"{run.namespace}/dags/{quote(run.dag_id, safe='')}/grid?{urlencode(place)}"
            fields["link"] = f"{ui_url.rstrip('/')}/ui/#/{page}"
    fields |= row.details | ({"message": message} if message else {})
    alert_id = f"{row.id}.{row.due_at.timestamp():.0f}"
    return Alert(alert_id, row.kind, _HEADLINES[row.kind].format_map(fields), fields, recipients, callback)


def _is_late(task_id: str, ends: Json, row: Record) -> bool:
    """A run that has not started has no instances, and then every task is late."""
    end = ends.get(task_id, row.due_at if ends else None)
    return end is None or end > row.due_at
