"""What the web UI's pages show at a glance. Each query reads a bounded number of runs, however long the history."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from dagpod.model.base import Json
from dagpod.model.states import FAILURES, RunState
from dagpod.store.columns import Record
from dagpod.store.tables import dag_run, launch, task_instance, workflow, workflow_version

type Counts = dict[str, dict[str, int]]  # By state, then by task id.

_run, _instance, _launch = dag_run.c, task_instance.c, launch.c
RUN_BRIEF = (_run.run_id, _run.run_type, _run.state, _run.logical_date, _run.start_date, _run.end_date)


def dags(connection: sa.Connection, namespace: str) -> Sequence[Record]:
    """Each Workflow with its `summary`, whether its last finished run `failed`, and whether one is `running`."""
    own = _run.workflow_id == workflow.c.id
    last = sa.select(_run.state).where(own, _run.end_date.is_not(None)).order_by(_run.logical_date.desc()).limit(1)
    query = sa.select(
        workflow,
        workflow_version.c.summary,
        (last.scalar_subquery() == RunState.FAILED).label("failed"),
        sa.exists().where(own, _run.end_date.is_(None)).label("running"),
    )
    query = query.join_from(workflow, workflow_version).where(workflow.c.namespace == namespace, ~workflow.c.deleted)
    return connection.execute(query.order_by(sa.func.lower(workflow.c.dag_id), workflow.c.id)).all()


def summary(connection: sa.Connection, row: Record) -> Json:
    query = sa.select(workflow_version.c.summary).where(workflow_version.c.digest == row.version)
    return dict(connection.execute(query).scalar_one())


def has_version(connection: sa.Connection, row: Record, version: str) -> bool:
    """Whether a Workflow is at that version, or has a run that is."""
    used = sa.exists().where(_run.workflow_id == row.id, _run.version == version)
    return version == row.version or bool(connection.scalar(sa.select(used)))


def recent_runs(connection: sa.Connection, workflow_ids: list[int], count: int) -> Sequence[Record]:
    """The last few of each Workflow, oldest first."""
    own = sa.select(_run.workflow_id, *RUN_BRIEF).where(_run.workflow_id == workflow.c.id)
    last = own.order_by(_run.logical_date.desc()).limit(count).lateral()
    query = sa.select(last).join_from(workflow, last, sa.true()).where(workflow.c.id.in_(workflow_ids))
    return connection.execute(query.order_by(last.c.logical_date)).all()


def page_of_runs(
    connection: sa.Connection, workflow_id: int, state: RunState | None, offset: int, limit: int
) -> Sequence[Record]:
    """Latest first."""
    query = sa.select(_run.id, _run.version, *RUN_BRIEF).where(_run.workflow_id == workflow_id)
    query = query.where(_run.state == state) if state else query
    return connection.execute(query.order_by(_run.logical_date.desc()).offset(offset).limit(limit)).all()


def instance_counts(connection: sa.Connection, run_pks: list[int]) -> dict[int, Counts]:
    """For each run. Postgres folds the rows, as a grid can stand for a quarter of a million of them."""
    keys = (_instance.dag_run_id, _instance.state, _instance.task_id)
    cells = sa.select(*keys, sa.func.count().label("size")).where(_instance.dag_run_id.in_(run_pks)).group_by(*keys)
    c = cells.subquery().c
    query = sa.select(c.dag_run_id, c.state, sa.func.json_object_agg(c.task_id, c.size))
    counts: dict[int, Counts] = defaultdict(dict)
    for run_pk, state, tasks in connection.execute(query.group_by(c.dag_run_id, c.state)):
        counts[run_pk][state or "none"] = tasks
    return counts


def task_spans(connection: sa.Connection, run_pk: int) -> Sequence[Record]:
    """When each task began and ended, over all its instances."""
    began, ended = sa.func.min(_instance.start_date), sa.func.max(_instance.end_date)
    query = sa.select(_instance.task_id, began.label("start_date"), ended.label("end_date"))
    return connection.execute(query.where(_instance.dag_run_id == run_pk).group_by(_instance.task_id)).all()


def instances(
    connection: sa.Connection, run_pk: int, task_id: str | None = None, offset: int = 0, limit: int | None = None
) -> Sequence[Record]:
    """Failed ones first."""
    names = ("task_id", "map_index", "map_label", "state", "try_number", "start_date", "end_date")
    query = sa.select(*(_instance[name] for name in names)).where(_instance.dag_run_id == run_pk)
    query = query if task_id is None else query.where(_instance.task_id == task_id)
    query = query.order_by(_instance.state.in_(FAILURES).is_not(True), _instance.map_index)
    return connection.execute(query.offset(offset).limit(limit)).all()


def launch_times(connection: sa.Connection, run_pk: int) -> Sequence[Record]:
    """Of the processes that were given a task, in order."""
    names = ("task_id", "map_index", "try_number", "outcome", "queued_at", "claimed_at", "ended_at")
    query = sa.select(*(_launch[name] for name in names)).where(_launch.dag_run_id == run_pk)
    return connection.execute(query.where(_launch.purpose == "task", ~_launch.ahead).order_by(_launch.id)).all()
