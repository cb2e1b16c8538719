"""Backfills."""

from typing import Annotated, Literal

from pydantic import AwareDatetime

from dagpod.model.base import Json
from dagpod.model.resources import BackfillSpec
from dagpod.model.states import RunState
from dagpod.server.auth import Visitor
from dagpod.server.operations import backfills
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body, InPath, collection
from dagpod.server.rest.v2.shapes import pick
from dagpod.store import lists
from dagpod.store.columns import Record
from dagpod.store.search import Search

router = routing.router("/api/v2/backfills")
_BACKFILLS, _backfills = routing.searching(lists.BACKFILLS)


class NewBackfill(Body):
    dag_id: str
    from_date: AwareDatetime
    to_date: AwareDatetime
    run_backwards: bool = False
    dag_run_conf: Json | None = None
    reprocess_behavior: Literal["none", "failed", "completed"] = "none"
    max_active_runs: int = 10
    run_on_latest_version: Literal[True] | None = None

    def spec(self) -> BackfillSpec:
        dates = {"workflow": self.dag_id, "from": self.from_date, "to": self.to_date, "reverse": self.run_backwards}
        runs = {"reprocess": self.reprocess_behavior.title(), "maxActiveRuns": self.max_active_runs}
        return BackfillSpec.model_validate(dates | runs | {"conf": self.dag_run_conf or {}})


def backfill(row: Record) -> Json:
    return {
        **pick(row, "id name dag_id max_active_runs cancelled"),
        "dag_display_name": row.dag_id,
        "from_date": row.first,
        "to_date": row.last,
        "dag_run_conf": row.conf,
        "reprocess_behavior": row.reprocess.lower(),
        "is_paused": False,
        "created_at": row.start_date,
        "updated_at": row.end_date or row.start_date,
        "completed_at": row.end_date,
    }


@router.get("", openapi_extra=_BACKFILLS)
def list_backfills(visit: Visitor, search: Annotated[Search, _backfills]) -> Json:
    return collection("backfills", backfills.search(visit, search), backfill)


@router.post("")
def create_backfill(visit: Visitor, body: NewBackfill) -> Json:
    return backfill(backfills.create(visit, body.spec()))


@router.post("/dry_run")
def create_backfill_dry_run(visit: Visitor, body: NewBackfill) -> Json:
    return collection("backfills", backfills.preview(visit, body.spec()), lambda date: {"logical_date": date})


@router.get("/{backfill_id}")
def get_backfill(visit: Visitor, backfill_id: InPath) -> Json:
    row, progress = backfills.get(visit, backfill_id)
    actions = [action for _, action in progress.dates]
    return backfill(row) | {
        "total": len(actions) - actions.count("keep"),
        "pending": progress.runs[RunState.QUEUED] + actions.count(None),
        "running": progress.runs[RunState.RUNNING],
        "succeeded": progress.runs[RunState.SUCCESS],
        "failed": progress.runs[RunState.FAILED],
    }


@router.put("/{backfill_id}/cancel")
def cancel_backfill(visit: Visitor, backfill_id: InPath) -> Json:
    return backfill(backfills.cancel(visit, backfill_id))
