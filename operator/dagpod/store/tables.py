"""The schema. `dag_run`, `task_instance` and `import_error` keep Airflow's column names.

To avoid deadlocks, a transaction locks rows in the order workflow, dag_run, launch, task_instance.
After a change here, add a migration: a test holds the two together.
"""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from dagpod.model.states import RunState, TaskState
from dagpod.store.columns import Duration, Json, Key, Prose, Time

metadata = sa.MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
        "ck": "%(table_name)s_%(constraint_name)s_check",
    }
)


def _id() -> sa.Column[Any]:
    return sa.Column("id", Key, primary_key=True)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, default: object = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, default=default)


def _optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _child_of(table: str, **options: Any) -> sa.Column[Any]:
    options = {"nullable": False} | options
    return sa.Column(f"{table}_id", Key, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _one_of(column: str, values: Iterable[str]) -> sa.CheckConstraint:
    return sa.CheckConstraint(f"{column} IN ({', '.join(f"'{value}'" for value in values)})", column)


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


lease = Table(
    "lease",
    metadata,
    _key("id", Integer),
    sa.Column("epoch", Key, nullable=False, unique=True),  # Unique, so that a takeover waits for FOR KEY SHARE.
    _required("holder", Text),
    _required("expires_at", Time),
)

code_chunk = Table(
    "code_chunk",
    metadata,
    _key("namespace", Text),
    _key("digest", Text),
    _required("data", LargeBinary),
    _required("parts", Json),
    _required("created_at", Time),
)

workflow_version = Table(
    "workflow_version",
    metadata,
    _key("digest", Text),
    _required("namespace", Text),
    _required("spec", Text),
    _required("summary", Json),
    *_optional(Text, "bundle", "graph"),
    _required("created_at", Time),
)

workflow = Table(
    "workflow",
    metadata,
    _id(),
    _required("namespace", Text),
    _required("dag_id", Text),
    _required("name", Text),
    sa.Column("version", Text, sa.ForeignKey("workflow_version.digest"), nullable=False, index=True),
    _required("deleted", Boolean, False),
    _required("is_paused", Boolean, False),
    _required("suspended", Boolean, False),
    sa.Column("hold_reason", Text),
    sa.Column("hold_message", Prose),
    sa.Column("confirmed_epoch", Key),  # The lease under which its object's status was last compared with this row.
    _required("unplanned", Boolean, True),  # It has changed since the scheduler last looked.
    _required("first_seen", Time),
    *_optional(Time, "start_date", "unpaused_at"),
    # The schedule's cursor: the last tick that was run or skipped. Then the tick after it.
    *_optional(Time, "last_logical_date", "last_interval_start", "last_interval_end"),
    *_optional(Time, "next_logical_date", "next_run_after"),
    UniqueConstraint("namespace", "dag_id"),
    _partial("workflow_name_key", "namespace", "name", where="NOT deleted", unique=True),
)

backfill = Table(
    "backfill",
    metadata,
    _id(),
    _child_of("workflow", index=True),
    _required("name", Text),
    sa.Column("uid", Text, nullable=False, unique=True),
    _required("reprocess", Text),
    _required("max_active_runs", Integer),
    _required("conf", Json),
    _required("dry_run", Boolean),
    _required("cancelled", Boolean, False),
    _required("start_date", Time),
    sa.Column("end_date", Time),
)

dag_run = Table(
    "dag_run",
    metadata,
    _id(),
    _child_of("workflow"),
    _required("namespace", Text),
    _required("dag_id", Text),
    _required("run_id", Text),
    _required("run_type", Text),
    sa.Column("version", Text, sa.ForeignKey("workflow_version.digest"), nullable=False, index=True),
    _required("state", Text),
    sa.Column("reason", Text),
    sa.Column("message", Prose),
    _required("logical_date", Time),
    sa.Column("execution_date", Time, sa.Computed("logical_date", persisted=True)),
    _required("data_interval_start", Time),
    _required("data_interval_end", Time),
    _required("run_after", Time),
    _required("queued_at", Time),
    *_optional(Time, "start_date", "end_date"),
    _required("conf", Json),
    *_optional(Text, "triggered_by", "request_id", "note"),
    sa.Column("backfill_id", Key, sa.ForeignKey("backfill.id", ondelete="SET NULL")),
    _required("active", Boolean, False),  # The scheduler has work here: it is running, or a process of it is.
    _required("revision", Integer, 0),  # Raised by anyone but the scheduler who changes its instances.
    _required("name", Text),  # Of its DagRun object.
    _required("object_state", Text),
    sa.Column("object_uid", Text),
    _required("object_is_ours", Boolean),
    _one_of("state", RunState),
    _one_of("object_state", ("wanted", "present", "gone")),
    sa.CheckConstraint("(end_date IS NULL) = (state IN ('queued', 'running'))", "end_date"),
    UniqueConstraint("workflow_id", "run_id"),
    UniqueConstraint("workflow_id", "logical_date"),
    Index(None, "namespace", "name"),
    _partial("dag_run_unfinished_idx", "workflow_id", where="end_date IS NULL"),
    _partial("dag_run_active_idx", "workflow_id", where="active"),
    _partial("dag_run_object_idx", "object_state", "end_date", where="object_state <> 'gone'"),
    _partial("dag_run_request_idx", "request_id", where="request_id IS NOT NULL"),
    _partial("dag_run_backfill_idx", "backfill_id", where="backfill_id IS NOT NULL"),
)

backfill_item = Table(
    "backfill_item",
    metadata,
    _child_of("backfill", primary_key=True),
    _key("position", Integer),
    _required("logical_date", Time),
    _required("data_interval_start", Time),
    _required("data_interval_end", Time),
    _required("run_after", Time),
    _required("run_id", Text),
    sa.Column("action", Text),  # NULL until its turn comes.
    _one_of("action", ("create", "redo", "keep")),
)

task_instance = Table(
    "task_instance",
    metadata,
    _child_of("dag_run", primary_key=True),
    _key("task_id", Text),
    _key("map_index", Integer),
    _required("dag_id", Text),
    _required("run_id", Text),
    *_optional(Text, "state", "reason", "operator", "pool", "map_label", "note"),
    sa.Column("message", Prose),
    _required("try_number", Integer),
    _required("max_tries", Integer),
    _required("continuing", Boolean, False),
    _required("resumes", Integer, 0),
    _required("losses", Integer, 0),
    *_optional(Time, "first_start_date", "start_date", "end_date", "not_before"),
    sa.Column("duration", sa.Float, sa.Computed(Duration(), persisted=True)),
    sa.Column("length", Integer),
    sa.Column("skips", Json),
    _one_of("state", TaskState),
    # For lists over all runs.
    Index(None, "start_date"),
    _partial("task_instance_state_idx", "state", where="state <> 'success'"),
)

# One process: a try, a later poke of one, or a callback. `waiting` is a Pod started ahead of its task.
launch = Table(
    "launch",
    metadata,
    _id(),
    _child_of("dag_run"),
    _required("namespace", Text),
    _required("purpose", Text),
    _required("task_id", Text),  # Empty for a DAG's callback.
    _required("map_index", Integer),
    _required("try_number", Integer),
    _required("state", Text),
    _required("ahead", Boolean, False),  # It has not been given its task.
    _required("settled", Boolean, False),  # The scheduler has acted on its end.
    _required("pod_name", Text),
    *_optional(Text, "pod_uid", "secret_hash", "stop_reason", "outcome", "reason"),
    sa.Column("message", Prose),
    sa.Column("cause", Prose),  # For a callback.
    sa.Column("result", Json),
    sa.Column("reported", Boolean),  # The result came from the runner, which has then run the callbacks.
    _required("log_size", Key, 0),
    sa.Column("log_deleted", Boolean, nullable=False, server_default=sa.false()),
    _required("queued_at", Time),
    *_optional(Time, "claimed_at", "ended_at"),
    _one_of("state", ("waiting", "queued", "running", "ended")),
    sa.CheckConstraint("(outcome IS NULL) = (state <> 'ended')", "outcome"),
    sa.CheckConstraint("state <> 'running' OR pod_uid IS NOT NULL", "claim"),
    UniqueConstraint("namespace", "pod_name"),
    Index(None, "dag_run_id", "task_id", "map_index"),
    _partial("launch_log_idx", "ended_at", "log_size", where="log_size > 0 AND NOT log_deleted"),
    _partial("launch_open_idx", "dag_run_id", "state", where="NOT settled"),
    _partial(
        "launch_one_per_instance",
        *("dag_run_id", "task_id", "map_index"),
        where="NOT settled AND NOT ahead AND purpose = 'task'",
        unique=True,
    ),
)

log_chunk = Table(
    "log_chunk",
    metadata,
    _child_of("launch", primary_key=True),
    _key("start", Key),
    _required("data", LargeBinary),
)

xcom = Table(
    "xcom",
    metadata,
    _child_of("dag_run", primary_key=True),
    _key("task_id", Text),
    _key("map_index", Integer),
    _key("key", Text),
    _required("value", LargeBinary),  # JSON text, or nothing if that is large and so in xcom_slice.
    _required("timestamp", Time),
)

xcom_slice = Table(
    "xcom_slice",
    metadata,
    _key("dag_run_id", Key),
    _key("task_id", Text),
    _key("map_index", Integer),
    _key("key", Text),
    _key("number", Integer),
    _required("data", LargeBinary),
    sa.ForeignKeyConstraint(xcom.primary_key.columns.keys(), list(xcom.primary_key), ondelete="CASCADE"),
)

variable = Table(
    "variable",
    metadata,
    _key("namespace", Text),
    _key("key", Text),
    _required("value", Text),
    sa.Column("description", Text),
)

pool = Table(
    "pool",
    metadata,
    _key("namespace", Text),
    _key("name", Text),
    _required("slots", Integer),
    sa.Column("description", Text),
)

asset_event = Table(
    "asset_event",
    metadata,
    _id(),
    _required("namespace", Text),
    _required("name", Text),
    _required("uri", Text),
    _required("extra", Json),
    _required("timestamp", Time),
    *_optional(Text, "alias", "source_dag_id", "source_run_id", "source_task_id"),
    sa.Column("source_map_index", Integer),
    *_optional(Time, "data_interval_start", "data_interval_end"),
    Index(None, "name", postgresql_using="hash"),
)

asset_subscription = Table(
    "asset_subscription",
    metadata,
    _child_of("workflow", index=True),
    _required("key", Text),
    Index(None, "key", postgresql_using="hash"),
)

# An event that waits for a Workflow or, once it has a run, that started it.
asset_delivery = Table(
    "asset_delivery",
    metadata,
    _child_of("workflow", primary_key=True),
    _child_of("asset_event", primary_key=True, index=True),
    _child_of("dag_run", nullable=True, index=True),
)

dag_source = Table(
    "dag_source",
    metadata,
    _id(),
    _required("namespace", Text),
    _required("name", Text),
    _required("request", Text, ""),  # The latest to look now.
    *_optional(Text, "pod_uid", "plan"),  # The Pod that may report, and what it was made from.
    *_optional(Json, "fetched", "pod_table", "compiled"),  # What it reported.
    sa.Column("fingerprint", Text),  # Of `compiled`.
    sa.Column("held", Json),  # Workflows that only a confirmation may prune.
    UniqueConstraint("namespace", "name"),
)

outbox = Table(
    "outbox",
    metadata,
    _id(),
    _child_of("dag_run", nullable=True, index=True),
    _required("kind", Text),
    _required("recipients", Json, []),
    _required("details", Json, {}),
    sa.Column("message", Prose),
    _required("due_at", Time),
    _required("sent_to", Json, []),
    _required("attempts", Integer, 0),
    sa.Column("next_attempt_at", Time, nullable=False, index=True),
)

import_error = Table(
    "import_error",
    metadata,
    _id(),
    _required("namespace", Text),
    _required("source", Text),
    _required("filename", Text),
    _required("stacktrace", Prose),
    _required("timestamp", Time),
    UniqueConstraint("namespace", "source", "filename"),
)

audit_event = Table(
    "audit_event",
    metadata,
    _id(),
    _required("namespace", Text),
    _required("owner", Text),
    _required("event", Text),
    _required("timestamp", Time),
    *_optional(Text, "dag_id", "run_id", "task_id"),
    _required("extra", Json),
    Index(None, "namespace", "id"),
    Index(None, "namespace", "dag_id", "id"),
)
