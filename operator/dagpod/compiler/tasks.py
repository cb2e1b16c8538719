"""A DAG's tasks and groups, as a Workflow lists them: in the order of their ids, with what they share said once."""

import json
import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime

from dagpod.compiler.kinds import Kinds
from dagpod.compiler.markers import marker_target
from dagpod.compiler.pods import pod_settings
from dagpod.compiler.relatives import Relatives
from dagpod.compiler.schedule import is_fixed
from dagpod.compiler.values import Json, holds_secret, instant, seconds, without_defaults
from dagpod.sdk.arguments import as_list, whole_number
from dagpod.sdk.assets import Asset
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.rules import TriggerRule
from dagpod.sdk.sensors.external_task import ExternalTaskMarker
from dagpod.sdk.taskgroup import TaskGroup

# The model's TaskSettings and their defaults. It cannot be imported here, so a test holds the two together.
SETTINGS: Json = {
    "kind": None,
    "operator": None,
    "owner": "airflow",
    "triggerRule": "all_success",
    "retries": 0,
    "retryDelaySeconds": 300,
    "retryBackoff": 1,
    "maxRetryDelaySeconds": 86_400,
    "timeoutSeconds": None,
    "dependsOnPast": False,
    "ignoreFirstDependsOnPast": True,
    "waitForDownstream": False,
    "waitForPastBeforeSkipping": False,
    "pool": "default_pool",
    "poolSlots": 1,
    "priority": 1,
    "maxActivePerDag": None,
    "maxActivePerRun": None,
    "startDate": None,
    "endDate": None,
    "params": {},
    "callbacks": [],
    "alerts": None,
    "pod": None,
}
SECRET_ADVICE = "would show a secret to all who can read the Workflow: give it to the Pod by envFrom or a secretKeyRef"


def graph_fields(dag: DAG, file: str, version: int, warn: Callable[[str], None]) -> Json:
    relatives, kinds = Relatives(dag), Kinds(dag, file)
    tasks = []
    for _, task in sorted(dag.task_dict.items()):
        try:
            _check_rule(task)
            entry = _place(task, relatives) | kinds.fields(task) | _settings(task, version, relatives)
            for field in ("container", "pod", "outlets"):
                if entry.get(field) and holds_secret(entry[field], file):
                    raise DefinitionError(f"its {field} {SECRET_ADVICE}")
        except DefinitionError as error:
            raise DefinitionError(f"task {task.task_id!r}: {error}", task.made_by.place) from None
        if isinstance(task, ExternalTaskMarker):
            entry["clears"] = marker_target(task)
            if not entry["clears"]:
                warn(
                    f"task {task.task_id!r}: clearing will not follow this marker, whose target is known only in a run"
                )
        tasks.append(entry)
    shared = _shared(tasks)
    return {
        "taskDefaults": shared or None,
        "tasks": [_own(entry, shared) for entry in tasks],
        "groups": [_group(group) for _, group in sorted(dag.task_group_dict.items())] or None,
    }


def _check_rule(task: BaseOperator) -> None:
    if task.is_teardown or task.trigger_rule == TriggerRule.ALL_SUCCESS:
        return
    if task.dag.fail_fast:
        raise DefinitionError("in a DAG with fail_fast, only the trigger rule all_success can be used")
    if any(upstream.is_setup for upstream in task.upstream_list):
        raise DefinitionError("it follows a setup task, so its trigger rule must be all_success")
    expansion = getattr(task.mapped_group or task, "expand_input", None)
    if task.trigger_rule == TriggerRule.ALWAYS and expansion and expansion.sources():
        raise DefinitionError("it is mapped over another task's output, so its trigger rule cannot be always")


def _place(task: BaseOperator, relatives: Relatives) -> Json:
    """The fields that are a task's own."""
    expansion = getattr(task, "expand_input", None)
    outlets = [
        without_defaults(outlet.condition(), {"uri": outlet.name})
        for outlet in task.outlets
        if isinstance(outlet, Asset)
    ]
    return {
        "id": task.task_id,
        "after": sorted(task.upstream_task_ids) or None,
        "labels": dict(sorted(task.dag.edge_labels.get(task.task_id, {}).items())) or None,
        "group": task.task_group and task.task_group.group_id,
        "expand": expansion and expansion.length(),
        "role": "setup" if task.is_setup else "teardown" if task.is_teardown else None,
        "setups": None if task.is_teardown else relatives.setups(task) or None,
        "failsRun": task.on_failure_fail_dagrun or None,
        "outlets": sorted(outlets, key=lambda outlet: outlet["name"]) or None,
        "displayName": None if task.task_display_name == task.task_id else task.task_display_name,
        "doc": task.doc_md or task.doc or task.doc_rst or task.doc_yaml or task.doc_json or None,
    }


def _settings(task: BaseOperator, version: int, relatives: Relatives) -> Json:
    def fixed(date: datetime | None, argument: str) -> str | None:
        return instant(date) if date and is_fixed(date, argument, task.dag, task) else None

    def limit(name: str) -> int | None:
        return None if getattr(task, name) is None else whole_number(getattr(task, name), name, least=1)

    backoff, ignore_first = task.retry_exponential_backoff, task.ignore_first_depends_on_past
    if ignore_first is None:
        ignore_first = version == 2 or not task.depends_on_past
    return {
        "operator": task.operator_name,
        "owner": task.owner,
        "triggerRule": str(task.trigger_rule),
        "retries": whole_number(task.retries or 0, "retries"),
        "retryDelaySeconds": seconds(task.retry_delay),
        "retryBackoff": 2 if backoff is True else max(backoff or 1, 1),
        "maxRetryDelaySeconds": seconds(task.max_retry_delay),
        "timeoutSeconds": seconds(task.execution_timeout),
        "dependsOnPast": bool(task.depends_on_past),
        "ignoreFirstDependsOnPast": bool(ignore_first),
        "waitForDownstream": bool(task.wait_for_downstream),
        "waitForPastBeforeSkipping": bool(task.wait_for_past_depends_before_skipping),
        "pool": task.pool,
        "poolSlots": task.pool_slots,
        "priority": relatives.priority(task),
        "maxActivePerDag": limit("max_active_tis_per_dag"),
        "maxActivePerRun": limit("max_active_tis_per_dagrun"),
        "startDate": fixed(task.start_date, "start_date"),
        "endDate": fixed(task.end_date, "end_date"),
        "callbacks": [event for event in ("failure", "retry") if getattr(task, f"on_{event}_callback")],
        "alerts": _alerts(task),
        "pod": pod_settings(task.pod_settings, task.executor_config),
    }


def _alerts(task: BaseOperator) -> Json | None:
    addresses = {address.strip() for text in as_list(task.email) for address in re.split("[,;]", text or "")} - {""}
    if task.sla is None and not addresses:
        return None
    fields = {
        "email": sorted(addresses),
        "onFailure": bool(task.email_on_failure),
        "onRetry": bool(task.email_on_retry),
        "slaSeconds": seconds(task.sla),
    }
    return without_defaults(fields, {"email": [], "onFailure": True, "onRetry": True})


def _shared(tasks: list[Json]) -> Json:
    """For each setting, the value that most tasks have, if that is not its default."""
    shared = {}
    for name, default in SETTINGS.items():
        # A bash or container field says the kind by itself.
        values = [_value(entry, name) for entry in tasks if name != "kind" or "kind" in entry]
        # Kubernetes drops a null, so a task could not use one to opt out.
        if len(values) > 1 and None not in values:
            text, count = Counter(map(json.dumps, values)).most_common(1)[0]
            if count > 1 and json.loads(text) != default:
                shared[name] = json.loads(text)
    return shared


def _own(entry: Json, shared: Json) -> Json:
    settings = {name: _value(entry, name) for name in SETTINGS}
    own = without_defaults(entry | settings, SETTINGS | shared)
    # True equals 1 in Python, but not in a template.
    if json.dumps(settings["params"]) != json.dumps(shared.get("params", {})):
        own["params"] = settings["params"]
    return own


def _value(entry: Json, name: str) -> object:
    return SETTINGS[name] if entry.get(name) is None else entry[name]


def _group(group: TaskGroup) -> Json:
    fields = {
        "id": group.group_id,
        "parent": group.parent_group and group.parent_group.group_id,
        "label": group.group_display_name or group.label,
        "tooltip": group.tooltip or group.doc_md or None,
        "expand": group.expand_input and group.expand_input.length(),
    }
    return without_defaults(fields, {"label": group.group_id})
