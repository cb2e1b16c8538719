"""Rows as the task API's messages."""

from datetime import datetime

import sqlalchemy as sa

from dagpod.store import assets, history, launches, runs, versions
from dagpod.store.columns import Record
from dagpod.wire import messages

_NOT_FOR_RUNNERS = {"tasks", "groups", "task_defaults", "pod", "folder_pod"}


def time(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def run(row: Record) -> messages.Run:
    return {
        "dag_id": row.dag_id,
        "run_id": row.run_id,
        "run_type": row.run_type,
        "state": row.state,
        "logical_date": row.logical_date.isoformat(),
        "data_interval_start": row.data_interval_start.isoformat(),
        "data_interval_end": row.data_interval_end.isoformat(),
        "run_after": row.run_after.isoformat(),
        "start_date": time(row.start_date),
        "end_date": time(row.end_date),
        "conf": row.conf,
    }


def instance(row: Record) -> messages.Instance:
    return {
        "dag_id": row.dag_id,
        "run_id": row.run_id,
        "task_id": row.task_id,
        "map_index": row.map_index,
        "state": row.state,
        "try_number": row.try_number,
        "max_tries": row.max_tries,
        "start_date": time(row.start_date),
        "end_date": time(row.end_date),
    }


def asset_event(row: Record) -> messages.AssetEvent:
    return {
        **assets.as_update(row),
        "timestamp": row.timestamp.isoformat(),
        "source_dag_id": row.source_dag_id,
        "source_run_id": row.source_run_id,
        "source_task_id": row.source_task_id,
        "source_map_index": row.source_map_index,
    }


def assignment(connection: sa.Connection, launch: Record, credential: str, now: datetime) -> messages.Assignment:
    run_row = runs.get(connection, launch.dag_run_id)
    dag = versions.load(connection, run_row.version)
    task = dag.tasks.get(launch.task_id)
    own = history.find_instance(connection, launch) if task else None
    resumed = launches.last_resume(connection, launch) if own and own.resumes else None
    if launch.purpose == "task" and launch.state == "queued" and not (resumed and resumed.outcome == "deferred"):
        launches.forget_xcoms(connection, launch)
    mapped = launch.task_id in dag.length
    return {
        "credential": credential,
        "namespace": launch.namespace,
        "purpose": launch.purpose,
        "cause": launch.cause or "",
        "workflow": dag.spec.model_dump(mode="json", exclude=_NOT_FOR_RUNNERS),
        "task": task.model_dump(mode="json", exclude={"pod"}) if task else None,
        "run": run(run_row),
        "instance": {**instance(own), "try_number": launch.try_number} if own else None,
        "instance_count": history.count_instances(connection, run_row.id, launch.task_id) if mapped else 1,
        "first_start_date": ((own and own.first_start_date) or now).isoformat(),
        "resume": resumed.result.get("resume") if resumed else None,
        "launch_number": own.resumes + 1 if own else 1,
    }
