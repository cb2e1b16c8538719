"""Airflow 3's JSON. A field for something that dagpod does not have is null or empty."""

import uuid
from datetime import timedelta

from pydantic import TypeAdapter

from dagpod.model.base import Json
from dagpod.model.dag import Dag
from dagpod.model.states import RunType, TaskState
from dagpod.model.task import DEFAULT_POOL, Task
from dagpod.model.workflow import Param
from dagpod.server.operations import dags, instances, runs
from dagpod.store import workflows
from dagpod.store.columns import Record

_DURATION = TypeAdapter(timedelta)
_STARTERS = {RunType.SCHEDULED: "timetable", RunType.BACKFILL: "backfill", RunType.MANUAL: "rest_api"}
_OUTCOMES = {"success": TaskState.SUCCESS, "skipped": TaskState.SKIPPED}


def nulls(names: str) -> Json:
    return dict.fromkeys(names.split())


def pick(source: object, names: str) -> Json:
    return {name: source[name] if isinstance(source, dict) else getattr(source, name) for name in names.split()}


def delta(seconds: float | None) -> Json | None:
    if seconds is None:
        return None
    return {"__type": "TimeDelta", **pick(timedelta(seconds=seconds), "days seconds microseconds")}


def dag(listed: dags.Listed) -> Json:
    row, summary = listed.row, listed.row.summary
    names = {"dag_id": row.dag_id, "dag_display_name": summary["display_name"] or row.dag_id}
    reason, message = workflows.schedule_condition(row)
    periodic = bool(summary["cron"] or summary["every"])
    return {
        **names,
        **pick(summary, "description owners max_active_runs max_active_tasks"),
        **nulls("bundle_name bundle_version last_expired last_parse_duration allowed_run_types"),
        "is_paused": listed.is_paused,
        "is_stale": row.deleted,
        "schedule_reason": reason,
        "schedule_message": message,
        "fileloc": summary["file"] or "",
        "relative_fileloc": summary["file"],
        "file_token": row.name,
        "last_parsed_time": row.created_at,
        "has_import_errors": listed.has_import_errors,
        "has_task_concurrency_limits": summary["has_task_limits"],
        "max_consecutive_failed_dag_runs": summary["max_consecutive_failures"],
        "tags": [{"name": tag, **names} for tag in summary["tags"]],
        "timetable_summary": None if summary["schedule"] == "manual" else summary["schedule"],
        "timetable_description": summary["schedule"],
        "timetable_partitioned": False,
        "timetable_periodic": periodic,
        "is_backfillable": periodic,
        "next_dagrun_logical_date": row.next_logical_date,
        "next_dagrun_data_interval_start": row.next_logical_date,
        "next_dagrun_data_interval_end": row.next_run_after,
        "next_dagrun_run_after": row.next_run_after,
    }


def dag_details(listed: dags.Listed, graph: Dag) -> Json:
    spec = graph.spec
    timeout = spec.run_timeout_seconds
    return {
        **dag(listed),
        **pick(spec.schedule, "catchup end_date"),
        **nulls("default_args latest_dag_version owner_links template_search_path"),
        "start_date": listed.row.start_date,
        "timezone": spec.schedule.time_zone,
        "default_timezone": spec.default_time_zone,
        "concurrency": spec.max_active_tasks,
        "dag_run_timeout": timeout and _DURATION.dump_python(timedelta(seconds=timeout), mode="json"),
        "asset_expression": listed.row.summary["assets"],
        "doc_md": spec.doc,
        "is_paused_upon_creation": spec.start_paused,
        "params": {name: _param(param) for name, param in spec.params.items()},
        "render_template_as_native_obj": False,
        "last_parsed": listed.row.created_at,
    }


def task(graph: Dag, task: Task) -> Json:
    operator = task.operator or task.kind
    own = {name: Param(default=value) for name, value in task.params.items()}
    return {
        **pick(task, "owner trigger_rule retries pool pool_slots depends_on_past wait_for_downstream"),
        **pick(task, "start_date end_date"),
        **nulls("queue ui_color ui_fgcolor"),
        "task_id": task.id,
        "task_display_name": task.display_name or task.id,
        "operator_name": operator,
        "class_ref": {"class_name": operator, "module_path": "dagpod.sdk"},
        "downstream_task_ids": sorted(graph.downstream[task.id]),
        "is_mapped": task.id in graph.length,
        "execution_timeout": delta(task.timeout_seconds),
        "retry_delay": delta(task.retry_delay_seconds),
        "retry_exponential_backoff": task.retry_backoff if task.retry_backoff > 1 else 0,
        "priority_weight": task.priority,
        "weight_rule": "absolute",  # The compiler has applied the DAG's own rule.
        "params": {name: _param(param) for name, param in (graph.spec.params | own).items()},
        "doc_md": task.doc,
        "template_fields": [],
        "extra_links": [],
    }


def run(listed: runs.Listed) -> Json:
    row = listed.row
    return {
        **pick(row, "dag_id state logical_date data_interval_start data_interval_end run_after queued_at"),
        **pick(row, "start_date end_date conf note reason message"),
        **nulls("bundle_version last_scheduling_decision partition_key partition_date"),
        "dag_run_id": row.run_id,
        "dag_display_name": listed.summary["display_name"] or row.dag_id,
        "run_type": RunType.ASSET_TRIGGERED if row.run_type == RunType.DATASET_TRIGGERED else row.run_type,
        "duration": (row.end_date - row.start_date).total_seconds() if row.start_date and row.end_date else None,
        "triggered_by": "operator" if row.request_id else _STARTERS.get(row.run_type, "asset"),
        "triggering_user_name": row.triggered_by,
        "dag_versions": [],
    }


def display_names(row: Record, graph: Dag) -> Json:
    task = graph.tasks.get(row.task_id)
    return {
        "dag_display_name": graph.spec.display_name or row.dag_id,
        "task_display_name": (task and task.display_name) or row.task_id,
    }


def instance(listed: instances.Listed) -> Json:
    row, task = listed.row, listed.dag.tasks.get(listed.row.task_id)
    return {
        **pick(row, "dag_id task_id map_index state try_number max_tries operator logical_date run_after"),
        **pick(row, "start_date end_date duration note reason message"),
        **nulls("dag_version executor pid queue scheduled_when trigger triggerer_job unixname"),
        **display_names(row, listed.dag),
        **_processes(listed.tries().get(row.try_number, [])),
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((row.dag_run_id, row.task_id, row.map_index, row.try_number)))),
        "dag_run_id": row.run_id,
        "operator_name": row.operator,
        "pool": row.pool or DEFAULT_POOL,
        "pool_slots": task.pool_slots if task else 1,
        "priority_weight": task.priority if task else None,
        "rendered_map_index": row.map_label or (str(row.map_index) if row.map_index >= 0 else None),
        "executor_config": "{}",
    }


def tries(listed: instances.Listed) -> list[Json]:
    """Each try as it ended, and the present one as it is."""
    now, earlier = instance(listed), listed.tries()
    if is_present := now["state"] not in (None, TaskState.SCHEDULED) or listed.row.continuing:
        earlier.pop(now["try_number"], None)
    shown = []
    for number, processes in earlier.items():
        last = processes[-1]
        start, end = next((each.claimed_at for each in processes if each.claimed_at), None), last.ended_at
        times = {
            "start_date": start,
            "end_date": end,
            "duration": (end - start).total_seconds() if start and end else None,
        }
        ending = {"state": _OUTCOMES.get(last.outcome, TaskState.FAILED), **pick(last, "reason message")}
        shown.append(now | _processes(processes) | times | ending | {"try_number": number})
    return [*shown, now] if is_present else shown


def xcom(entry: instances.XCom) -> Json:
    fields = pick(entry.row, "dag_id run_id task_id map_index key timestamp logical_date run_after")
    return fields | display_names(entry.row, entry.dag)


def _processes(launches: list[Record]) -> Json:
    rendered = [launch.result["rendered"] for launch in launches if launch.result and "rendered" in launch.result]
    return {
        "hostname": launches[-1].pod_name if launches else "",
        "queued_when": launches[0].queued_at if launches else None,
        "rendered_fields": rendered[-1] if rendered else {},
    }


def _param(param: Param) -> Json:
    return {"value": param.default, "description": param.description, "schema": param.rules}
