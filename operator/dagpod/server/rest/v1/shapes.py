"""Airflow 2's JSON, from Airflow 3's."""

from collections.abc import Callable

from dagpod.model.base import Json
from dagpod.model.dag import Dag
from dagpod.model.states import RunType
from dagpod.server.operations import dags
from dagpod.server.rest.v2 import shapes
from dagpod.server.rest.v2.shapes import nulls, pick

# Airflow's client wants a number in each.
_RELATIVE = "years leapdays hours minutes microseconds year month day hour minute second microsecond"


def each(answer: Json, name: str, shape: Callable[[Json], Json], rename: str | None = None) -> Json:
    """A collection, with another shape for its entries."""
    return {rename or name: [*map(shape, answer[name])], "total_entries": answer["total_entries"]}


def dag(listed: dags.Listed) -> Json:
    new = shapes.dag(listed)
    return {
        **pick(new, "dag_id dag_display_name description fileloc is_paused owners last_parsed_time last_expired"),
        **pick(new, "has_import_errors has_task_concurrency_limits timetable_description"),
        **pick(new, "max_active_runs max_active_tasks max_consecutive_failed_dag_runs"),
        **pick(new, "next_dagrun_data_interval_start next_dagrun_data_interval_end file_token"),
        **nulls("last_pickled pickle_id root_dag_id scheduler_lock"),
        "is_active": not new["is_stale"],
        "is_subdag": False,
        "default_view": "grid",
        "tags": [{"name": tag["name"]} for tag in new["tags"]],
        "next_dagrun": new["next_dagrun_logical_date"],
        "next_dagrun_create_after": new["next_dagrun_run_after"],
        "schedule_interval": _schedule(listed.row.summary),
    }


def dag_details(listed: dags.Listed, graph: Dag) -> Json:
    new = shapes.dag_details(listed, graph)
    return {
        **dag(listed),
        **pick(new, "catchup concurrency doc_md start_date end_date is_paused_upon_creation last_parsed params"),
        **pick(new, "render_template_as_native_obj template_search_path timezone"),
        "dag_run_timeout": shapes.delta(graph.spec.run_timeout_seconds),
        "dataset_expression": new["asset_expression"],
        "orientation": "LR",
    }


def task(new: Json) -> Json:
    colours = {"ui_color": "#fff", "ui_fgcolor": "#000"}
    return new | colours | {"retry_exponential_backoff": bool(new["retry_exponential_backoff"]), "executor": None}


def run(new: Json) -> Json:
    return {
        **pick(new, "dag_id dag_run_id state logical_date data_interval_start data_interval_end"),
        **pick(new, "start_date end_date conf note last_scheduling_decision"),
        "execution_date": new["logical_date"],
        "external_trigger": new["run_type"] == RunType.MANUAL,
        "run_type": RunType.DATASET_TRIGGERED if new["run_type"] == RunType.ASSET_TRIGGERED else new["run_type"],
    }


def reference(new: Json) -> Json:
    return pick(new, "dag_id dag_run_id task_id") | {"execution_date": new["logical_date"]}


def instance(new: Json) -> Json:
    return {
        **reference(new),
        **pick(new, "task_display_name map_index state try_number max_tries start_date end_date duration"),
        **pick(new, "hostname operator pool pool_slots priority_weight queue queued_when pid executor"),
        **pick(new, "executor_config rendered_fields rendered_map_index trigger triggerer_job note"),
        "unixname": "",
        "sla_miss": None,
    }


def xcom(new: Json) -> Json:
    return pick(new, "dag_id task_id map_index key timestamp") | {"execution_date": new["logical_date"]}


def dataset(new: Json) -> Json:
    return pick(new, "id uri extra created_at updated_at producing_tasks") | {"consuming_dags": new["scheduled_dags"]}


def dataset_event(new: Json) -> Json:
    fields = pick(new, "id extra timestamp source_dag_id source_run_id source_task_id source_map_index")
    started = [without(run, "triggering") for run in new["created_dagruns"]]
    return fields | {"dataset_id": new["asset_id"], "dataset_uri": new["uri"], "created_dagruns": started}


def without(new: Json, names: str) -> Json:
    return {name: value for name, value in new.items() if name not in names.split()}


def _schedule(summary: Json) -> Json | None:
    every = summary["every"]
    if every and every["months"]:
        lengths = dict.fromkeys(_RELATIVE.split(), 0) | every | {"seconds": int(every["seconds"])}
        return {"__type": "RelativeDelta", **lengths}
    if every:
        return shapes.delta(every["days"] * 86_400 + every["seconds"])
    words = {"manual": None, "once": "@once", "continuous": "@continuous", "assets": "Dataset"}
    text = summary["cron"] or words.get(summary["schedule"], summary["schedule"])
    return {"__type": "CronExpression", "value": text} if text else None
