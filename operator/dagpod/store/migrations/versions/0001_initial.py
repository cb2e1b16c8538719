"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "asset_event",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("uri", sa.Text(), nullable=False),
        sa.Column("extra", sa.JSON(), nullable=False),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.Column("alias", sa.Text()),
        sa.Column("source_dag_id", sa.Text()),
        sa.Column("source_run_id", sa.Text()),
        sa.Column("source_task_id", sa.Text()),
        sa.Column("source_map_index", sa.Integer()),
        sa.Column("data_interval_start", sa.DateTime(timezone=True)),
        sa.Column("data_interval_end", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id", name=op.f("asset_event_pkey")),
    )
    op.create_index(op.f("asset_event_name_idx"), "asset_event", ["name"], postgresql_using="hash")
    op.create_table(
        "audit_event",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.Column("dag_id", sa.Text()),
        sa.Column("run_id", sa.Text()),
        sa.Column("task_id", sa.Text()),
        sa.Column("extra", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("audit_event_pkey")),
    )
    op.create_index(op.f("audit_event_namespace_dag_id_id_idx"), "audit_event", ["namespace", "dag_id", "id"])
    op.create_index(op.f("audit_event_namespace_id_idx"), "audit_event", ["namespace", "id"])
    op.create_table(
        "code_chunk",
        sa.Column("namespace", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Column("parts", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "digest", name=op.f("code_chunk_pkey")),
    )
    op.create_table(
        "dag_source",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("pod_uid", sa.Text()),
        sa.Column("plan", sa.Text()),
        sa.Column("fetched", sa.JSON()),
        sa.Column("pod_table", sa.JSON()),
        sa.Column("compiled", sa.JSON()),
        sa.Column("fingerprint", sa.Text()),
        sa.Column("held", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name=op.f("dag_source_pkey")),
        sa.UniqueConstraint("namespace", "name", name=op.f("dag_source_namespace_name_key")),
    )
    op.create_table(
        "import_error",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("stacktrace", sa.Text(), nullable=False),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("import_error_pkey")),
        sa.UniqueConstraint("namespace", "source", "filename", name=op.f("import_error_namespace_source_filename_key")),
    )
    op.create_table(
        "lease",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("lease_pkey")),
        sa.UniqueConstraint("epoch", name=op.f("lease_epoch_key")),
    )
    op.create_table(
        "pool",
        sa.Column("namespace", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("slots", sa.Integer(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.PrimaryKeyConstraint("namespace", "name", name=op.f("pool_pkey")),
    )
    op.create_table(
        "variable",
        sa.Column("namespace", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.PrimaryKeyConstraint("namespace", "key", name=op.f("variable_pkey")),
    )
    op.create_table(
        "workflow_version",
        sa.Column("digest", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("bundle", sa.Text()),
        sa.Column("graph", sa.Text()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("workflow_version_pkey")),
    )
    op.create_table(
        "workflow",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("is_paused", sa.Boolean(), nullable=False),
        sa.Column("suspended", sa.Boolean(), nullable=False),
        sa.Column("hold_reason", sa.Text()),
        sa.Column("hold_message", sa.Text()),
        sa.Column("confirmed_epoch", sa.BigInteger()),
        sa.Column("unplanned", sa.Boolean(), nullable=False),
        sa.Column("first_seen", sa.DateTime(timezone=True), nullable=False),
        sa.Column("start_date", sa.DateTime(timezone=True)),
        sa.Column("unpaused_at", sa.DateTime(timezone=True)),
        sa.Column("last_logical_date", sa.DateTime(timezone=True)),
        sa.Column("last_interval_start", sa.DateTime(timezone=True)),
        sa.Column("last_interval_end", sa.DateTime(timezone=True)),
        sa.Column("next_logical_date", sa.DateTime(timezone=True)),
        sa.Column("next_run_after", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["version"], ["workflow_version.digest"], name=op.f("workflow_version_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("workflow_pkey")),
        sa.UniqueConstraint("namespace", "dag_id", name=op.f("workflow_namespace_dag_id_key")),
    )
    op.create_index(
        "workflow_name_key", "workflow", ["namespace", "name"], unique=True, postgresql_where=sa.text("NOT deleted")
    )
    op.create_index(op.f("workflow_version_idx"), "workflow", ["version"])
    op.create_table(
        "asset_subscription",
        sa.Column("workflow_id", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("asset_subscription_workflow_id_fkey"), ondelete="CASCADE"
        ),
    )
    op.create_index(op.f("asset_subscription_key_idx"), "asset_subscription", ["key"], postgresql_using="hash")
    op.create_index(op.f("asset_subscription_workflow_id_idx"), "asset_subscription", ["workflow_id"])
    op.create_table(
        "backfill",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("workflow_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("reprocess", sa.Text(), nullable=False),
        sa.Column("max_active_runs", sa.Integer(), nullable=False),
        sa.Column("conf", sa.JSON(), nullable=False),
        sa.Column("dry_run", sa.Boolean(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("start_date", sa.DateTime(timezone=True), nullable=False),
        sa.Column("end_date", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("backfill_workflow_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("backfill_pkey")),
        sa.UniqueConstraint("uid", name=op.f("backfill_uid_key")),
    )
    op.create_index(op.f("backfill_workflow_id_idx"), "backfill", ["workflow_id"])
    op.create_table(
        "backfill_item",
        sa.Column("backfill_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("logical_date", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data_interval_start", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data_interval_end", sa.DateTime(timezone=True), nullable=False),
        sa.Column("run_after", sa.DateTime(timezone=True), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("action", sa.Text()),
        sa.CheckConstraint("action IN ('create', 'redo', 'keep')", name=op.f("backfill_item_action_check")),
        sa.ForeignKeyConstraint(
            ["backfill_id"], ["backfill.id"], name=op.f("backfill_item_backfill_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("backfill_id", "position", name=op.f("backfill_item_pkey")),
    )
    op.create_table(
        "dag_run",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("workflow_id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("run_type", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("message", sa.Text()),
        sa.Column("logical_date", sa.DateTime(timezone=True), nullable=False),
        sa.Column("execution_date", sa.DateTime(timezone=True), sa.Computed("logical_date", persisted=True)),
        sa.Column("data_interval_start", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data_interval_end", sa.DateTime(timezone=True), nullable=False),
        sa.Column("run_after", sa.DateTime(timezone=True), nullable=False),
        sa.Column("queued_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("start_date", sa.DateTime(timezone=True)),
        sa.Column("end_date", sa.DateTime(timezone=True)),
        sa.Column("conf", sa.JSON(), nullable=False),
        sa.Column("triggered_by", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("backfill_id", sa.BigInteger()),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("object_state", sa.Text(), nullable=False),
        sa.Column("object_uid", sa.Text()),
        sa.Column("object_is_ours", sa.Boolean(), nullable=False),
        sa.CheckConstraint(
            "(end_date IS NULL) = (state IN ('queued', 'running'))", name=op.f("dag_run_end_date_check")
        ),
        sa.CheckConstraint("object_state IN ('wanted', 'present', 'gone')", name=op.f("dag_run_object_state_check")),
        sa.CheckConstraint("state IN ('queued', 'running', 'success', 'failed')", name=op.f("dag_run_state_check")),
        sa.ForeignKeyConstraint(
            ["backfill_id"], ["backfill.id"], name=op.f("dag_run_backfill_id_fkey"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["version"], ["workflow_version.digest"], name=op.f("dag_run_version_fkey")),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("dag_run_workflow_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("dag_run_pkey")),
        sa.UniqueConstraint("workflow_id", "logical_date", name=op.f("dag_run_workflow_id_logical_date_key")),
        sa.UniqueConstraint("workflow_id", "run_id", name=op.f("dag_run_workflow_id_run_id_key")),
    )
    op.create_index("dag_run_active_idx", "dag_run", ["workflow_id"], postgresql_where=sa.text("active"))
    op.create_index(
        "dag_run_backfill_idx", "dag_run", ["backfill_id"], postgresql_where=sa.text("backfill_id IS NOT NULL")
    )
    op.create_index(op.f("dag_run_namespace_name_idx"), "dag_run", ["namespace", "name"])
    op.create_index(
        "dag_run_object_idx",
        "dag_run",
        ["object_state", "end_date"],
        postgresql_where=sa.text("object_state <> 'gone'"),
    )
    op.create_index(
        "dag_run_request_idx", "dag_run", ["request_id"], postgresql_where=sa.text("request_id IS NOT NULL")
    )
    op.create_index("dag_run_unfinished_idx", "dag_run", ["workflow_id"], postgresql_where=sa.text("end_date IS NULL"))
    op.create_index(op.f("dag_run_version_idx"), "dag_run", ["version"])
    op.create_table(
        "asset_delivery",
        sa.Column("workflow_id", sa.BigInteger(), nullable=False),
        sa.Column("asset_event_id", sa.BigInteger(), nullable=False),
        sa.Column("dag_run_id", sa.BigInteger()),
        sa.ForeignKeyConstraint(
            ["asset_event_id"], ["asset_event.id"], name=op.f("asset_delivery_asset_event_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["dag_run_id"], ["dag_run.id"], name=op.f("asset_delivery_dag_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workflow_id"], ["workflow.id"], name=op.f("asset_delivery_workflow_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workflow_id", "asset_event_id", name=op.f("asset_delivery_pkey")),
    )
    op.create_index(op.f("asset_delivery_asset_event_id_idx"), "asset_delivery", ["asset_event_id"])
    op.create_index(op.f("asset_delivery_dag_run_id_idx"), "asset_delivery", ["dag_run_id"])
    op.create_table(
        "launch",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("dag_run_id", sa.BigInteger(), nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=False),
        sa.Column("map_index", sa.Integer(), nullable=False),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("ahead", sa.Boolean(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("pod_name", sa.Text(), nullable=False),
        sa.Column("pod_uid", sa.Text()),
        sa.Column("secret_hash", sa.Text()),
        sa.Column("stop_reason", sa.Text()),
        sa.Column("outcome", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("message", sa.Text()),
        sa.Column("cause", sa.Text()),
        sa.Column("result", sa.JSON()),
        sa.Column("reported", sa.Boolean()),
        sa.Column("log_size", sa.BigInteger(), nullable=False),
        sa.Column("log_deleted", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("queued_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("claimed_at", sa.DateTime(timezone=True)),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.CheckConstraint("(outcome IS NULL) = (state <> 'ended')", name=op.f("launch_outcome_check")),
        sa.CheckConstraint("state <> 'running' OR pod_uid IS NOT NULL", name=op.f("launch_claim_check")),
        sa.CheckConstraint("state IN ('waiting', 'queued', 'running', 'ended')", name=op.f("launch_state_check")),
        sa.ForeignKeyConstraint(
            ["dag_run_id"], ["dag_run.id"], name=op.f("launch_dag_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("launch_pkey")),
        sa.UniqueConstraint("namespace", "pod_name", name=op.f("launch_namespace_pod_name_key")),
    )
    op.create_index(op.f("launch_dag_run_id_task_id_map_index_idx"), "launch", ["dag_run_id", "task_id", "map_index"])
    op.create_index(
        "launch_log_idx",
        "launch",
        ["ended_at", "log_size"],
        postgresql_where=sa.text("log_size > 0 AND NOT log_deleted"),
    )
    op.create_index(
        "launch_one_per_instance",
        "launch",
        ["dag_run_id", "task_id", "map_index"],
        unique=True,
        postgresql_where=sa.text("NOT settled AND NOT ahead AND purpose = 'task'"),
    )
    op.create_index("launch_open_idx", "launch", ["dag_run_id", "state"], postgresql_where=sa.text("NOT settled"))
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("dag_run_id", sa.BigInteger()),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("recipients", sa.JSON(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("message", sa.Text()),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("sent_to", sa.JSON(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("next_attempt_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["dag_run_id"], ["dag_run.id"], name=op.f("outbox_dag_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("outbox_pkey")),
    )
    op.create_index(op.f("outbox_dag_run_id_idx"), "outbox", ["dag_run_id"])
    op.create_index(op.f("outbox_next_attempt_at_idx"), "outbox", ["next_attempt_at"])
    op.create_table(
        "task_instance",
        sa.Column("dag_run_id", sa.BigInteger(), nullable=False),
        sa.Column("task_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("map_index", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("operator", sa.Text()),
        sa.Column("pool", sa.Text()),
        sa.Column("map_label", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("message", sa.Text()),
        sa.Column("try_number", sa.Integer(), nullable=False),
        sa.Column("max_tries", sa.Integer(), nullable=False),
        sa.Column("continuing", sa.Boolean(), nullable=False),
        sa.Column("resumes", sa.Integer(), nullable=False),
        sa.Column("losses", sa.Integer(), nullable=False),
        sa.Column("first_start_date", sa.DateTime(timezone=True)),
        sa.Column("start_date", sa.DateTime(timezone=True)),
        sa.Column("end_date", sa.DateTime(timezone=True)),
        sa.Column("not_before", sa.DateTime(timezone=True)),
        sa.Column("duration", sa.Float(), sa.Computed("extract(epoch from end_date - start_date)", persisted=True)),
        sa.Column("length", sa.Integer()),
        sa.Column("skips", sa.JSON()),
        sa.CheckConstraint(
            "state IN ('scheduled', 'queued', 'running', 'restarting', 'up_for_retry', 'up_for_reschedule', 'deferred', 'success', 'failed', 'skipped', 'upstream_failed', 'removed')",
            name=op.f("task_instance_state_check"),
        ),
        sa.ForeignKeyConstraint(
            ["dag_run_id"], ["dag_run.id"], name=op.f("task_instance_dag_run_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dag_run_id", "task_id", "map_index", name=op.f("task_instance_pkey")),
    )
    op.create_index(op.f("task_instance_start_date_idx"), "task_instance", ["start_date"])
    op.create_index(
        "task_instance_state_idx", "task_instance", ["state"], postgresql_where=sa.text("state <> 'success'")
    )
    op.create_table(
        "xcom",
        sa.Column("dag_run_id", sa.BigInteger(), nullable=False),
        sa.Column("task_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("map_index", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.Column("timestamp", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["dag_run_id"], ["dag_run.id"], name=op.f("xcom_dag_run_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("dag_run_id", "task_id", "map_index", "key", name=op.f("xcom_pkey")),
    )
    op.create_table(
        "xcom_slice",
        sa.Column("dag_run_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("task_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("map_index", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dag_run_id", "task_id", "map_index", "key"],
            ["xcom.dag_run_id", "xcom.task_id", "xcom.map_index", "xcom.key"],
            name=op.f("xcom_slice_dag_run_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("dag_run_id", "task_id", "map_index", "key", "number", name=op.f("xcom_slice_pkey")),
    )
    op.create_table(
        "log_chunk",
        sa.Column("launch_id", sa.BigInteger(), nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["launch_id"], ["launch.id"], name=op.f("log_chunk_launch_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("launch_id", "start", name=op.f("log_chunk_pkey")),
    )
