"""What other runs mean for this one."""

from datetime import datetime

import sqlalchemy as sa

from dagpod.model.dag import Dag
from dagpod.model.reasons import Reason
from dagpod.model.states import FINISHED, RunState, RunType, TaskState
from dagpod.model.task import Task
from dagpod.store import launches
from dagpod.store.columns import Record
from dagpod.store.tables import dag_run, task_instance, workflow
from dagpod.wire.messages import RunQuery

_GOOD = {TaskState.SUCCESS, TaskState.SKIPPED, TaskState.REMOVED}
_MOST_RUNS = 10_000
_INSTANCE = task_instance.select().where(launches.of_instance(task_instance))


def previous_run(connection: sa.Connection, run: Record, *conditions: sa.ColumnElement[bool]) -> Record | None:
    query = dag_run.select().where(_before(run), *conditions)
    return connection.execute(query.order_by(dag_run.c.logical_date.desc()).limit(1)).first()


def previous_success(connection: sa.Connection, run: Record) -> Record | None:
    return previous_run(connection, run, dag_run.c.state == RunState.SUCCESS)


def usual_durations(connection: sa.Connection, run: Record) -> dict[str, float]:
    """The seconds that each task took in the last run that succeeded."""
    c, last = task_instance.c, previous_success(connection, run)
    query = sa.select(c.task_id, sa.func.max(c.duration)).where(c.dag_run_id == (last and last.id)).group_by(c.task_id)
    return {task_id: seconds or 0 for task_id, seconds in connection.execute(query)} if last else {}


def task_ends(connection: sa.Connection, run_pk: int) -> dict[str, datetime | None]:
    """When the last instance of each task ended, or None while one has not."""
    c = task_instance.c
    unfinished = sa.func.count().filter(c.state.is_(None) | c.state.not_in(FINISHED))
    query = sa.select(c.task_id, unfinished, sa.func.max(c.end_date)).where(c.dag_run_id == run_pk).group_by(c.task_id)
    return {task_id: None if waiting else end for task_id, waiting, end in connection.execute(query)}


def past_allows(connection: sa.Connection, run: Record, dag: Dag, task: Task) -> bool:
    """Whether `depends_on_past` and `wait_for_downstream` let a task of this run start."""
    catchup = dag.spec.schedule.catchup
    dated = dag_run.c.reason.is_distinct_from(Reason.IMPORTED_UNDATED)  # In Airflow such a run is nobody's past.
    previous = previous_run(connection, run, dated, *([dag_run.c.run_type != RunType.MANUAL] if catchup else []))
    if previous is None or previous.logical_date < (task.start_date or previous.logical_date):
        return True
    c = task_instance.c
    task_ids = [task.id, *(dag.downstream[task.id] if task.wait_for_downstream else ())]
    query = sa.select(c.task_id, c.state).distinct().where(c.dag_run_id == previous.id, c.task_id.in_(task_ids))
    found = connection.execute(query).all()
    if any(row.task_id == task.id for row in found):
        return all(row.state in _GOOD for row in found)
    if previous.end_date is None:
        return False  # A run gets its instances when it starts.
    ran_before = sa.exists().where(c.dag_run_id == dag_run.c.id, c.task_id == task.id, _before(run))
    return task.ignore_first_depends_on_past and not connection.scalar(sa.select(ran_before))


def failures_in_a_row(connection: sa.Connection, row: Record, count: int) -> bool:
    """Whether the last runs have all failed, the latest of them since someone last unpaused the DAG."""
    c = dag_run.c
    query = sa.select(c.state, c.end_date).where(c.workflow_id == row.id, c.end_date.is_not(None))
    last = connection.execute(query.order_by(c.logical_date.desc()).limit(count)).all()
    failed = [run.end_date for run in last if run.state == RunState.FAILED]
    return len(failed) == count and max(failed) > (row.unpaused_at or row.first_seen)


def find_runs(connection: sa.Connection, namespace: str, query: RunQuery) -> list[Record]:
    """Oldest first. If there are very many, the latest."""
    c = dag_run.c
    statement = dag_run.select().where(c.namespace == namespace)
    if "dag_ids" in query:
        statement = statement.where(c.workflow_id.in_(_workflow_ids(namespace, query["dag_ids"])))
    if "run_ids" in query:
        statement = statement.where(c.run_id.in_(query["run_ids"]))
    if "states" in query:
        statement = statement.where(c.state.in_(query["states"]))
    if "logical_dates" in query:
        statement = statement.where(c.logical_date.in_(map(datetime.fromisoformat, query["logical_dates"])))
    if "earliest" in query:
        statement = statement.where(c.logical_date >= datetime.fromisoformat(query["earliest"]))
    if "latest" in query:
        statement = statement.where(c.logical_date <= datetime.fromisoformat(query["latest"]))
    return list(connection.execute(statement.order_by(c.logical_date.desc()).limit(_MOST_RUNS)))[::-1]


def find_instances(
    connection: sa.Connection, run_pk: int, task_ids: list[str] | None = None, state: TaskState | None = None
) -> list[Record]:
    c = task_instance.c
    query = task_instance.select().where(c.dag_run_id == run_pk).order_by(c.task_id, c.map_index)
    if task_ids is not None:
        query = query.where(c.task_id.in_(task_ids))
    return list(connection.execute(query.where(c.state == state) if state else query))


def find_instance(connection: sa.Connection, launch: Record) -> Record:
    return connection.execute(_INSTANCE, launches.key_of(launch)).one()


def count_instances(connection: sa.Connection, run_pk: int, task_id: str) -> int:
    """Of a mapped task, whose indexes have no gaps. Each of its instances asks, so the rows are not counted."""
    c = task_instance.c
    present = c.state.is_distinct_from(TaskState.REMOVED)
    last = sa.select(c.map_index).where(c.dag_run_id == run_pk, c.task_id == task_id, present)
    return max(connection.scalar(last.order_by(c.map_index.desc()).limit(1)) or 0, 0) + 1


def _workflow_ids(namespace: str, dag_ids: list[str]) -> sa.Select[int]:
    return sa.select(workflow.c.id).where(workflow.c.namespace == namespace, workflow.c.dag_id.in_(dag_ids))


def _before(run: Record) -> sa.ColumnElement[bool]:
    return sa.and_(dag_run.c.workflow_id == run.workflow_id, dag_run.c.logical_date < run.logical_date)
