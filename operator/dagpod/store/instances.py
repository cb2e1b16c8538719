"""Between a run's rows and the engine's `Run`. The caller holds the lock on the run's row."""

import dataclasses
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.engine.board import Changes
from dagpod.engine.run import Run
from dagpod.model.instance import Instance
from dagpod.model.states import TaskState
from dagpod.store import hints, launches, versions
from dagpod.store.columns import Record, Time
from dagpod.store.hints import Topic
from dagpod.store.tables import task_instance

_c = task_instance.c
_FIELDS = [field.name for field in dataclasses.fields(Instance) if field.name != "busy"]
_ONE = launches.of_instance(task_instance)
# The claim sets start_date. An instance that ends without one started as it ended.
_UPDATE = task_instance.update().where(_ONE)
_MOVE = _UPDATE.values(start_date=sa.func.coalesce(_c.start_date, sa.bindparam("ended", type_=Time)))
_RESET = _UPDATE.values(start_date=None, first_start_date=None, map_label=None)


def load(connection: sa.Connection, row: Record, now: datetime) -> Run:
    query = sa.select(*(_c[name] for name in _FIELDS)).where(_c.dag_run_id == row.id)
    busy = {
        (launch.task_id, launch.map_index)
        for launch in launches.unsettled(connection, row.id)
        if launches.is_try(launch)
    }
    loaded = [Instance(*values) for values in connection.execute(query.order_by(_c.task_id, _c.map_index))]
    for instance in loaded:
        instance.state = instance.state and TaskState(instance.state)
        instance.busy = (instance.task_id, instance.map_index) in busy
    return Run(versions.load(connection, row.version), row.logical_date, loaded, now)


def save(connection: sa.Connection, row: Record, run: Run) -> Changes:
    changes = run.board.take_changes()

    def key(instance: Instance) -> dict[str, Any]:
        return {"run": row.id, "task": instance.task_id, "index": instance.map_index}

    def columns(instance: Instance) -> dict[str, Any]:
        return {name: getattr(instance, name) for name in _FIELDS[2:]}

    def new_row(instance: Instance) -> dict[str, Any]:
        task = run.dag.tasks[instance.task_id]
        names = {"dag_run_id": row.id, "dag_id": row.dag_id, "run_id": row.run_id, "task_id": task.id}
        details = {"operator": task.operator or task.kind, "pool": task.pool, "start_date": instance.end_date}
        return names | details | {"map_index": instance.map_index} | columns(instance)

    for instance, reason in changes.stopped.items():
        launches.stop_try(connection, row.id, instance, reason)
    moved = [instance for instance in changes.moved if instance not in changes.added]
    for statement, rows in (
        (task_instance.delete().where(_ONE), map(key, changes.deleted)),
        (task_instance.insert(), map(new_row, changes.added)),
        (_RESET, map(key, changes.reset)),
        (_MOVE, (key(instance) | columns(instance) | {"ended": instance.end_date} for instance in moved)),
    ):
        if parameters := list(rows):
            connection.execute(statement, parameters)
            hints.send(connection, row.id, Topic.RUN_STATUS)
    return changes
