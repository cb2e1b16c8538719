"""Airflow 1.10's REST API. Its GET that pauses a DAG is left out, since a link could make a browser send it."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from pydantic import AfterValidator, model_validator

from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.instance import UNMAPPED
from dagpod.server.auth import Visitor
from dagpod.server.operations import dags, instances, runs
from dagpod.server.rest import routing
from dagpod.server.rest.routing import Body
from dagpod.server.rest.v2 import shapes
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Search

router = routing.router("/api/experimental")
_MOST_RUNS = 10_000

Date = Annotated[datetime, AfterValidator(lambda date: date if date.tzinfo else date.replace(tzinfo=UTC))]


class NewRun(Body):
    run_id: str | None = None
    conf: Json | str | None = None
    execution_date: Date | None = None
    replace_microseconds: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _whatever_its_content_type(cls, body: Any) -> Any:
        """Scripts for Airflow 1.10 could leave curl's default."""
        return json.loads(body) if isinstance(body, bytes) else body


@router.get("/test")
def test(visit: Visitor) -> Json:
    return {"status": "OK"}


@router.get("/dags/{dag_id}/dag_runs")
def dag_runs(visit: Visitor, dag_id: str, state: str | None = None) -> list[Json]:
    """Oldest first. If there are very many, the latest."""
    wanted = Search((Filter("state", [state.lower()]),) if state else (), ["-logical_date"], _MOST_RUNS)
    return [_run(run.row) for run in reversed(runs.search(visit, dag_id, wanted).items)]


@router.post("/dags/{dag_id}/dag_runs")
def trigger_dag(visit: Visitor, dag_id: str, body: NewRun) -> Json:
    date = body.execution_date or visit.now
    whole_seconds = body.execution_date is None if body.replace_microseconds is None else body.replace_microseconds
    date = date.replace(microsecond=0) if whole_seconds else date
    row = runs.trigger(visit, dag_id, run_id=body.run_id, logical_date=date, conf=_conf(body.conf)).row
    message = f"Created <DagRun {row.dag_id} @ {row.logical_date}: {row.run_id}, externally triggered: True>"
    return {"execution_date": row.logical_date, "message": message, "run_id": row.run_id}


@router.get("/dags/{dag_id}/dag_runs/{execution_date}")
def dag_run_status(visit: Visitor, dag_id: str, execution_date: Date) -> Json:
    return {"state": runs.at(visit, dag_id, execution_date).row.state}


@router.get("/dags/{dag_id}/dag_runs/{execution_date}/tasks/{task_id}")
def task_instance_info(visit: Visitor, dag_id: str, execution_date: Date, task_id: str) -> Json:
    run_id = runs.at(visit, dag_id, execution_date).row.run_id
    found = shapes.instance(instances.get(visit, dag_id, run_id, task_id, UNMAPPED))
    return {name: str(value) for name, value in (found | {"execution_date": found["logical_date"]}).items()}


@router.get("/dags/{dag_id}/paused")
def dag_is_paused(visit: Visitor, dag_id: str) -> Json:
    return {"is_paused": dags.get(visit, dag_id).is_paused}


def _conf(given: Json | str | None) -> Json | None:
    try:
        conf = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError) as error:
        raise Refused(f"conf is not JSON: {error}") from None
    if not isinstance(conf, dict | None):
        raise Refused("conf must be a JSON object")
    return conf


def _run(row: Record) -> Json:
    url = f"/ui/#/{row.namespace}/dags/{quote(row.dag_id, safe='')}/grid?{urlencode({'run': row.run_id})}"
    return shapes.pick(row, "id dag_id run_id state execution_date start_date") | {"dag_run_url": url}
