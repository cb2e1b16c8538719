"""The answers that the pages draw from. They are the UI's own, and may change with any release."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic_core import to_json

from dagpod.model.base import Json
from dagpod.model.errors import NotFound
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState
from dagpod.server.auth import Visitor
from dagpod.server.operations import dags, runs
from dagpod.server.ui import structure, timeline
from dagpod.store import overview, versions, workflows
from dagpod.store.columns import Record

_RECENT_RUNS = 12
_FILTERS: dict[str, Callable[[Record], bool]] = {
    "all": lambda _: True,
    "failed": lambda row: bool(row.failed),
    "running": lambda row: bool(row.running),
    "paused": lambda row: workflows.schedule_condition(row)[0] != Reason.ACTIVE,
}

Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]
Limit = Annotated[int, Query(ge=1, le=100)]


def _may_read(visit: Visitor) -> None:
    visit.require("list", "workflows")
    visit.require("list", "dagruns")


def _workflow(visit: Visitor, dag_id: str) -> Record:
    return dags.find(visit, dag_id)


Workflow = Annotated[Record, Depends(_workflow)]


def _run(visit: Visitor, dag_id: str, run_id: str) -> Record:
    return runs.find(visit, dag_id, run_id)


Run = Annotated[Record, Depends(_run)]

router = APIRouter(prefix="/ui/api", include_in_schema=False, dependencies=[Depends(_may_read)])


@router.get("/rights")
def rights(visit: Visitor) -> Response:
    """Only to grey out buttons: each action checks for itself."""
    wanted = {
        "pause": ("patch", "workflows"),
        "trigger": ("create", "dagruns"),
        "change": ("patch", "dagruns"),
        "backfill": ("create", "backfills"),
    }
    return _answer({name: visit.may(*permission) for name, permission in wanted.items()})


@router.get("/dags")
def dag_list(
    visit: Visitor,
    q: str = "",
    tag: str | None = None,
    show: Literal["all", "failed", "running", "paused"] = "all",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Response:
    rows = overview.dags(visit.connection, visit.namespace)
    found = [row for row in rows if (tag is None or tag in row.summary["tags"]) and _matches(row, q)]
    page = list(filter(_FILTERS[show], found))[offset : offset + limit]
    recent: dict[int, list[Json]] = defaultdict(list)
    for run in overview.recent_runs(visit.connection, [row.id for row in page], _RECENT_RUNS):
        recent[run.workflow_id].append(_brief(run))
    return _answer(
        {
            "dags": [_status(row, row.summary) | {"runs": recent[row.id]} for row in page],
            "counts": {name: sum(map(passes, found)) for name, passes in _FILTERS.items()},
            "tags": sorted({tag for row in rows for tag in row.summary["tags"]}),
        }
    )


@router.get("/dag")
def dag_status(visit: Visitor, workflow: Workflow) -> Response:
    latest = overview.page_of_runs(visit.connection, workflow.id, None, 0, 1)
    status = _status(workflow, overview.summary(visit.connection, workflow))
    return _answer(status | {"latest_run_id": latest[0].run_id if latest else None})


@router.get("/structure")
def dag_structure(visit: Visitor, workflow: Workflow, version: str) -> Response:
    if not overview.has_version(visit.connection, workflow, version):
        raise NotFound(f"{workflow.dag_id} has no such version")
    return _answer(structure.describe(versions.load(visit.connection, version)))


@router.get("/grid")
def grid(
    visit: Visitor, workflow: Workflow, state: RunState | None = None, offset: Offset = 0, limit: Limit = 25
) -> Response:
    rows = overview.page_of_runs(visit.connection, workflow.id, state, offset, limit + 1)
    counts = overview.instance_counts(visit.connection, [row.id for row in rows[:limit]])
    page = [_brief(row) | {"tasks": counts[row.id]} for row in reversed(rows[:limit])]
    return _answer({"runs": page, "has_older": len(rows) > limit})


@router.get("/run")
def run_status(visit: Visitor, run: Run) -> Response:
    counts = overview.instance_counts(visit.connection, [run.id])[run.id]
    spans = [row._asdict() for row in overview.task_spans(visit.connection, run.id)]
    return _answer(_brief(run) | {"version": run.version, "tasks": counts, "spans": spans})


@router.get("/gantt")
def gantt(visit: Visitor, run: Run) -> Response:
    dag = versions.load(visit.connection, run.version)
    instances, launches = overview.instances(visit.connection, run.id), overview.launch_times(visit.connection, run.id)
    rows = timeline.spans(dag, run.start_date, instances, launches)
    return _answer([[row.task_id, row.map_index, row.map_label, row.state, spans] for row, spans in rows])


@router.get("/instances")
def mapped_instances(visit: Visitor, run: Run, task_id: str, offset: Offset = 0, limit: Limit = 50) -> Response:
    return _answer([row._asdict() for row in overview.instances(visit.connection, run.id, task_id, offset, limit)])


def _answer(body: object) -> Response:
    """FastAPI's own encoder would take longer than the queries."""
    return Response(to_json(body), headers={"Cache-Control": "no-store"}, media_type="application/json")


def _matches(row: Record, search: str) -> bool:
    summary = row.summary
    texts = (row.dag_id, summary["display_name"], summary["description"], *summary["tags"], *summary["owners"])
    text = " ".join(filter(None, texts)).casefold()
    return all(word in text for word in search.casefold().split())


def _status(row: Record, summary: Json) -> Json:
    reason, message = workflows.schedule_condition(row)
    return {
        **{name: summary[name] for name in ("display_name", "description", "tags", "owners", "schedule", "file")},
        **{name: getattr(row, name) for name in ("dag_id", "name", "version", "deleted", "next_run_after")},
        "schedule_reason": reason,
        "schedule_message": message,
    }


def _brief(run: Record) -> dict[str, str | datetime | None]:
    return {column.name: getattr(run, column.name) for column in overview.RUN_BRIEF}
