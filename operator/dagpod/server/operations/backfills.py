"""Backfills. Each has an object, as if someone had applied it, and is recorded before the request is answered."""

import uuid
from datetime import datetime

from dagpod.model.errors import Conflict, NotFound
from dagpod.model.resources import BackfillSpec
from dagpod.server.operations import dags
from dagpod.server.visit import Visit
from dagpod.store import backfills, lists
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Found, Search


def search(visit: Visit, wanted: Search) -> Found[Record]:
    visit.require("list", "backfills")
    return lists.backfills(visit.connection, visit.namespace, wanted)


def get(visit: Visit, backfill_id: int) -> tuple[Record, backfills.Progress]:
    visit.require("get", "backfills")
    row = _find(visit, backfill_id)
    return row, backfills.progress(visit.connection, row)


def preview(visit: Visit, spec: BackfillSpec) -> list[datetime]:
    """The logical dates that would run."""
    visit.require("create", "backfills")
    with visit.connection.begin_nested() as attempt:
        row = _record(visit, spec.model_copy(update={"dry_run": True}), "", str(uuid.uuid4()))
        dates = backfills.progress(visit.connection, row).dates
        attempt.rollback()
    return [date for date, action in dates if action != "keep"]


def create(visit: Visit, spec: BackfillSpec) -> Record:
    preview(visit, spec)  # So that a refusal leaves no object behind.
    row = _find(visit, _record(visit, spec, *visit.installation.objects.create_backfill(visit.namespace, spec)).id)
    visit.record("backfill", row.dag_id, **spec.model_dump(mode="json", include={"from_", "to", "reprocess"}))
    return row


def cancel(visit: Visit, backfill_id: int) -> Record:
    visit.require("patch", "backfills")
    row = _find(visit, backfill_id)
    if row.end_date:
        raise Conflict(f"the backfill {backfill_id} has already ended")
    backfills.cancel(visit.connection, row, visit.now)
    visit.record("cancel_backfill", row.dag_id, backfill=row.name)
    return _find(visit, backfill_id)


def _record(visit: Visit, spec: BackfillSpec, name: str, uid: str) -> Record:
    dag = dags.find(visit, spec.workflow, deleted_too=False)
    options = spec.model_dump(include={"reprocess", "max_active_runs", "reverse", "dry_run", "conf"}, by_alias=False)
    return backfills.create(
        visit.connection, dag, visit.now, name=name, uid=uid, first=spec.from_, last=spec.to, **options
    )


def _find(visit: Visit, backfill_id: int) -> Record:
    rows = lists.backfills(visit.connection, visit.namespace, Search((Filter("id", [backfill_id]),))).items
    if not rows:
        raise NotFound(f"there is no backfill {backfill_id}")
    return rows[0]
