"""A DAG as the spec of a Workflow: plain JSON, the same for the same files, with what is a default left out."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dagpod.compiler.pod_operators import lacking_account
from dagpod.compiler.pods import pod_settings
from dagpod.compiler.schedule import is_by_time, schedule_spec, start_of
from dagpod.compiler.source import CLOCK, comes_from
from dagpod.compiler.tasks import SECRET_ADVICE, graph_fields
from dagpod.compiler.values import Json, as_json, holds_secret, seconds, without_defaults
from dagpod.compiler.version import version_of
from dagpod.sdk.arguments import refuse
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import DefinitionError, ParamValidationError
from dagpod.sdk.loading import read_settings
from dagpod.sdk.sentinel import NOTSET

_OUTSIDE = CLOCK | {"Variable", "environ", "getenv", "get_connection", "Connection", "days_ago"}
_WORKSPACE_KEYS = ("size", "path", "storageClassName", "accessMode")
_CALLBACKS = {
    "success": "on_success_callback",
    "failure": "on_failure_callback",
    "deadline": "deadline_alert",
    "sla_miss": "sla_miss_callback",
}
_DEFAULTS = {
    "tags": [],
    "schedule": {},
    "defaultTimeZone": "UTC",
    "startPaused": False,
    "maxActiveRuns": 16,
    "maxActiveTasks": 16,
    "maxActiveTasksScope": "Dag",
    "maxConsecutiveFailures": 0,
    "deadlineFrom": "Queued",
    "failFast": False,
    "params": {},
    "callbacks": [],
}


def workflow_spec(
    dag: DAG,
    *,
    file: Path,
    root: Path,
    airflow_version: int | None,
    defaults: Mapping[str, Any],
    warn: Callable[[str], None],
) -> Json:
    """Call it in the process that imported `file`. It raises DefinitionError for a DAG that cannot run."""
    by_time = is_by_time(dag)
    needs_no_start = by_time and dag.schedule is not NOTSET and start_of(dag) is None
    version = airflow_version or version_of(dag, root, by_time=by_time, only_3_schedules_it=needs_no_start)
    schedule = schedule_spec(dag, version)
    if schedule and dag.schedule is not NOTSET:
        _check_defaults(dag)
    paused = dag.is_paused_upon_creation
    fields = {
        "dagId": dag.dag_id,
        "displayName": None if dag.dag_display_name == dag.dag_id else dag.dag_display_name,
        "description": dag.description or None,
        "doc": _doc(dag),
        "tags": sorted(set(map(str, dag.tags))),
        "airflowVersion": version,
        "schedule": schedule,
        "defaultTimeZone": defaults.get("time_zone", "UTC"),
        "startPaused": bool(defaults.get("start_paused") if paused is None else paused),
        "maxActiveRuns": dag.max_active_runs,
        "maxActiveTasks": dag.max_active_tasks,
        "maxActiveTasksScope": "Dag" if version == 2 else "Run",
        "maxConsecutiveFailures": dag.max_consecutive_failed_dag_runs,
        "runTimeoutSeconds": seconds(dag.dagrun_timeout),
        "deadlineSeconds": seconds(dag.deadline),
        "deadlineFrom": dag.deadline_alert and dag.deadline_alert.reference,
        "failFast": bool(dag.fail_fast),
        "params": {name: _param(dag, name) for name in sorted(dag.params)},
        "callbacks": [event for event, attribute in _CALLBACKS.items() if getattr(dag, attribute)],
        "pod": pod_settings(dag.pod_settings, {}),
        "workspace": _workspace(dag.workspace),
    }
    for field, value in (("pod", fields["pod"]), ("schedule", schedule.get("assets"))):
        if value and holds_secret(value, str(file)):
            raise DefinitionError(f"the {field} of DAG {dag.dag_id!r} {SECRET_ADVICE}")
    graph = graph_fields(dag, str(file), version, warn)
    if warning := lacking_account(dag, read_settings(root).get("pod", {})):
        warn(warning)
    if schedule.get("startMoves"):
        warn(f"DAG {dag.dag_id!r}: start_date is read from the clock, so its Workflow differs at each compile")
    return without_defaults(fields | graph, _DEFAULTS)


def _check_defaults(dag: DAG) -> None:
    try:
        dag.params.validate()
    except ParamValidationError as error:
        raise DefinitionError(
            f"DAG {dag.dag_id!r} has a schedule, so each param needs a valid default. {error}"
        ) from None


def _param(dag: DAG, name: str) -> Json:
    param = dag.params.get_param(name)
    try:
        rules = as_json(param.schema)
    except TypeError, ValueError:
        raise DefinitionError(f"the schema of the param {name!r} is not JSON") from None
    fields = {"required": param.value is NOTSET, "description": param.description, "rules": rules}
    if param.value is not NOTSET:
        if _is_publishable(dag, name):
            fields["default"] = as_json(param.value)
        elif rules:
            # The Pod finds the default in the file, and checks it there.
            fields["rules"] = {"anyOf": [rules, {"type": "null"}]}
    return without_defaults(fields, {"required": False, "rules": {}})


def _is_publishable(dag: DAG, name: str) -> bool:
    """Whether a param's default is JSON that is the same at each import, and no secret."""
    try:
        value = as_json(dag.params[name])
    except TypeError, ValueError:
        return False
    return not comes_from(dag.made_by, "params", _OUTSIDE, name) and not holds_secret(value, dag.fileloc)


def _doc(dag: DAG) -> str | None:
    """As in Airflow, a doc_md that ends in .md names a file."""
    if dag.doc_md and dag.doc_md.endswith(".md") and "\n" not in dag.doc_md and len(dag.doc_md) < 255:
        path = Path(dag.folder, dag.doc_md)
        if path.is_file():
            return path.read_text("utf-8-sig")
    return dag.doc_md or None


def _workspace(given: bool | str | Mapping[str, Any]) -> Json | None:
    if isinstance(given, Mapping):
        refuse("workspace=", {key: None for key in given if key not in _WORKSPACE_KEYS}, {}, _WORKSPACE_KEYS)
        return dict(given)
    return {"size": given} if isinstance(given, str) else {"size": "1Gi"} if given else None
