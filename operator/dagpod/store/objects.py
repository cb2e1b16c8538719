"""What the keeper of Kubernetes objects asks: which rows have or want an object, and what its status should say."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from dagpod.model.reasons import Reason
from dagpod.model.resources import LISTED
from dagpod.model.states import FINISHED, LAUNCHED, TaskState
from dagpod.store import versions
from dagpod.store.columns import Record
from dagpod.store.tables import backfill, code_chunk, dag_run, launch, task_instance, workflow

_run, _task = dag_run.c, task_instance.c
_HAS_OBJECT = _run.object_state != "gone"

_NAMED = dag_run.select().where(_run.namespace == sa.bindparam("namespace"), _run.name == sa.bindparam("name"))
_OF_RUN = _task.dag_run_id == sa.bindparam("run")
_COUNTS = sa.select(_task.state, sa.func.count()).where(_OF_RUN).group_by(_task.state)
_NOTES = (
    sa.select(_task.task_id, _task.map_index, _task.try_number, _task.reason, _task.message)
    .where(_OF_RUN, _task.reason.is_not(None))
    .limit(LISTED)
)
_FAILED = _task.state.in_([TaskState.FAILED, TaskState.UP_FOR_RETRY])
_FAILURES = _NOTES.where(_FAILED).order_by(_task.end_date, _task.task_id, _task.map_index)
_UNDECIDED = sa.func.coalesce(_task.state, "").not_in([*FINISHED, TaskState.UP_FOR_RETRY])
_WAITING = _NOTES.where(_UNDECIDED).order_by(_task.reason == Reason.WAITING_FOR_SLOT, _task.task_id, _task.map_index)


@dataclass(frozen=True, slots=True)
class Tally:
    """A run's task instances, in a size that does not grow with their number."""

    counts: dict[str | None, int]
    failures: list[Record]
    waiting: list[Record]


def has_chunk(connection: sa.Connection, namespace: str, digest: str) -> bool:
    stored = sa.exists().where(code_chunk.c.namespace == namespace, code_chunk.c.digest == digest)
    return bool(connection.scalar(sa.select(stored)))


def workflow_names(connection: sa.Connection, workflow_id: int | None = None) -> list[Record]:
    """The namespace and name of each Workflow that is in force, or of just one."""
    query = sa.select(workflow.c.namespace, workflow.c.name).where(~workflow.c.deleted)
    return list(connection.execute(query if workflow_id is None else query.where(workflow.c.id == workflow_id)))


def latest_run(connection: sa.Connection, workflow_id: int) -> Record | None:
    query = sa.select(_run.run_id, _run.state).where(_run.workflow_id == workflow_id)
    return connection.execute(query.order_by(_run.logical_date.desc()).limit(1)).first()


def active_runs(connection: sa.Connection, workflow_id: int) -> int:
    query = sa.select(sa.func.count()).where(_run.workflow_id == workflow_id, _run.end_date.is_(None))
    return connection.execute(query).scalar_one()


def runs_named(connection: sa.Connection, namespace: str, name: str) -> list[Record]:
    """Over time one name may have served several runs."""
    return list(connection.execute(_NAMED, {"namespace": namespace, "name": name}))


def runs_with_objects(connection: sa.Connection, run_pk: int | None = None) -> list[Record]:
    """All runs that have or want an object, or just one."""
    query = sa.select(_run.namespace, _run.name, _run.end_date, _run.backfill_id).where(_HAS_OBJECT)
    return list(connection.execute(query if run_pk is None else query.where(_run.id == run_pk)))


def tally(connection: sa.Connection, run_pk: int) -> Tally:
    run = {"run": run_pk}
    counts = dict(connection.execute(_COUNTS, run).all())
    failed = counts.keys() & {TaskState.FAILED, TaskState.UP_FOR_RETRY}
    return Tally(
        counts,
        list(connection.execute(_FAILURES, run)) if failed else [],
        list(connection.execute(_WAITING, run)) if counts.keys() - FINISHED else [],
    )


def retire_runs(connection: sa.Connection, keep: int, spare_after: datetime, ended_before: datetime) -> list[Record]:
    """Give up our objects of runs that ended too long ago, or are not among their Workflow's last `keep`."""
    rank = sa.func.row_number().over(partition_by=_run.workflow_id, order_by=_run.end_date.desc()).label("rank")
    ours = (_HAS_OBJECT, _run.object_is_ours, _run.end_date.is_not(None))
    ranked = sa.select(_run.id, rank).where(*ours).subquery()
    surplus = _run.id.in_(sa.select(ranked.c.id).where(ranked.c.rank > keep)) & (_run.end_date < spare_after)
    # Skipping locked rows keeps this from deadlocking with whoever locks several runs in another order.
    chosen = sa.select(_run.id).where(*ours, surplus | (_run.end_date < ended_before))
    chosen = chosen.limit(1000).with_for_update(key_share=True, skip_locked=True)
    retire = dag_run.update().where(_run.id.in_(chosen)).values(object_state="gone")
    return list(connection.execute(retire.returning(_run.namespace, _run.name)))


def runs_in_use(connection: sa.Connection, run_pks: Collection[int]) -> set[int]:
    """Those that still have an object, or a process."""
    return set(connection.scalars(sa.select(_run.id).where(_run.id.in_(run_pks), _HAS_OBJECT | _run.active)))


def backfills(connection: sa.Connection, backfill_id: int | None = None) -> list[Record]:
    """All that have not ended, or just one, each with its namespace."""
    query = sa.select(backfill, workflow.c.namespace).join_from(backfill, workflow)
    which = backfill.c.end_date.is_(None) if backfill_id is None else backfill.c.id == backfill_id
    return list(connection.execute(query.where(which)))


def pool_use(connection: sa.Connection, namespace: str, pools: Collection[str]) -> tuple[Counter[str], Counter[str]]:
    """By pool: the slots that are held, and the instances that wait for one."""
    used, waiting = Counter[str](), Counter[str]()
    for pool, state, count, slots in pool_demand(connection, namespace, pools):
        used[pool] += slots if state in LAUNCHED else 0
        waiting[pool] += count if state == TaskState.SCHEDULED else 0
    return used, waiting


def pool_demand(
    connection: sa.Connection, namespace: str, pools: Collection[str]
) -> Iterator[tuple[str, str, int, int]]:
    """For each task that has or wants slots: its pool, a state, and the instances in that state and their slots."""
    group = (_run.version, _task.task_id, _task.pool, _task.state)
    query = sa.select(*group, sa.func.count()).join_from(dag_run, task_instance).group_by(*group)
    query = query.where(_run.active, _run.namespace == namespace, _task.pool.in_(pools))
    for version, task_id, pool, state, count in connection.execute(
        query.where(_task.state.in_([*LAUNCHED, TaskState.SCHEDULED, TaskState.DEFERRED]))
    ).all():
        if task := versions.load(connection, version).tasks.get(task_id):
            yield pool, state, count, count * task.pool_slots


def unclaim(connection: sa.Connection, launch_id: int) -> None:
    """Take back a claim that was made on behalf of a container which then never started."""
    connection.execute(
        launch.update().where(launch.c.id == launch_id, launch.c.state != "ended").values(claimed_at=None)
    )


def launches_of_pods(connection: sa.Connection, launch_ids: Collection[int]) -> dict[tuple[str, str], Record]:
    """By namespace and Pod name: when each launch ended, and whether its run still has an object."""
    query = sa.select(
        launch.c.namespace, launch.c.pod_name, launch.c.ended_at, launch.c.ahead, dag_run.c.object_state
    ).join_from(launch, dag_run)
    return {(row.namespace, row.pod_name): row for row in connection.execute(query.where(launch.c.id.in_(launch_ids)))}
