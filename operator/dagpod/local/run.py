"""One run of one DAG, from compiled manifests to its outcome."""

import base64
import json
import sys
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from dagpod.engine.selection import Selection
from dagpod.local.site import site
from dagpod.model.base import Json, explain
from dagpod.model.dag import Dag
from dagpod.model.errors import NotFound, Refused
from dagpod.model.instance import UNMAPPED
from dagpod.model.states import TaskState
from dagpod.model.task import Length
from dagpod.model.workflow import WorkflowSpec
from dagpod.store import actions, backlog, code, history, pools, runs, versions, workflows, xcoms
from dagpod.store import variables as stored_variables
from dagpod.store.columns import Record

_NAMESPACE = "default"


def run_dag(
    manifests: list[Json],
    dag_id: str,
    *,
    logical_date: datetime | None,
    conf: Json,
    variables: dict[str, str],
    connections: dict[str, str],
    only_task: str | None = None,
    map_index: int = UNMAPPED,
) -> Json:
    """Also waits for the runs that it triggers. `only_task` runs once, whatever its upstreams and its retries."""
    now = datetime.now(UTC)
    with site(connections) as (database, scheduler):
        with database.begin() as connection:
            _install(connection, manifests, now)
            for key, value in variables.items():
                stored_variables.put(connection, _NAMESPACE, key, value)
            workflow = workflows.find(connection, _NAMESPACE, dag_id)
            if only_task:
                alone = _isolate(versions.load(connection, workflow.version), only_task, map_index)
                workflow = workflows.register(connection, _NAMESPACE, workflow.name, alone, now)
            run = runs.trigger(connection, workflow, now, logical_date=logical_date, conf=conf, run_after=now)
            if map_index > 0:
                actions.mark(connection, run.id, Selection(map_indexes=range(map_index)), TaskState.SKIPPED, now)
        announced: set[tuple[str, int, int]] = set()
        while True:
            scheduler.work()
            with database.begin() as connection:
                if scheduler.agenda.is_empty() and not backlog.active_runs(connection):
                    return _outcome(connection, runs.get(connection, run.id))
                for row in history.find_instances(connection, run.id, state=TaskState.UP_FOR_RETRY):
                    if (row.task_id, row.map_index, row.try_number) not in announced:
                        announced.add((row.task_id, row.map_index, row.try_number))
                        wait = (row.not_before - row.end_date).total_seconds()
                        print(f"{row.task_id} failed. Its next try starts in {wait:g} s", file=sys.stderr)
            scheduler.rest()


def _install(connection: sa.Connection, manifests: list[Json], now: datetime) -> None:
    for spec in (manifest["spec"] for manifest in manifests if manifest["kind"] == "DagBundle"):
        code.add(connection, _NAMESPACE, base64.b64decode(spec.get("data", "")), spec.get("parts", []), now)
    for manifest in (manifest for manifest in manifests if manifest["kind"] == "Workflow"):
        name = manifest["metadata"]["name"]
        try:
            dag = versions.resolve(connection, _NAMESPACE, name, WorkflowSpec.model_validate(manifest["spec"]))
        except ValidationError as error:
            raise Refused(f"{name}: {explain(error)}") from None
        workflows.register(connection, _NAMESPACE, name, dag, now)
        for pool in {task.pool for task in dag.tasks.values()}:
            pools.put(connection, _NAMESPACE, pool, -1)


def _isolate(dag: Dag, task_id: str, map_index: int) -> Dag:
    if task_id not in dag.tasks:
        raise NotFound(f"{dag.spec.dag_id} has no task {task_id!r}")
    if (task_id in dag.length) != (map_index != UNMAPPED):
        raise Refused(
            f"{task_id} is mapped, so it needs --map-index" if map_index == UNMAPPED else f"{task_id} is not mapped"
        )
    alone: dict[str, Any] = {
        "after": [],
        "setups": [],
        "group": None,
        "retries": 0,
        "start_date": None,
        "end_date": None,
    }
    alone["expand"] = None if map_index == UNMAPPED else Length(count=map_index + 1)
    task = dag.tasks[task_id].model_copy(update=alone)
    return Dag(dag.spec.model_copy(update={"tasks": [task], "groups": [], "callbacks": []}))


def _outcome(connection: sa.Connection, run: Record) -> Json:
    pushed: dict[tuple[str, int], Json] = {}
    for row in xcoms.find(connection, run, {}):
        pushed.setdefault((row.task_id, row.map_index), {})[row.key] = json.loads(b"".join(row.slices))
    columns = ("task_id", "map_index", "state", "try_number", "reason", "message")
    return {
        "run_id": run.run_id,
        "state": run.state,
        "data_interval_start": run.data_interval_start.isoformat(),
        "data_interval_end": run.data_interval_end.isoformat(),
        "task_instances": [
            {name: getattr(row, name) for name in columns} | {"xcom": pushed.get((row.task_id, row.map_index), {})}
            for row in history.find_instances(connection, run.id)
        ],
        "variables": stored_variables.get_all(connection, _NAMESPACE),
    }
