"""Every `airflow.*` name that DAG files can import, under its paths of Airflow 1.10, 2 and 3.

A row is a module of the SDK, names in it, and the modules that offer them. `Old=New` offers a name under
another. In a path, `airflow.` is left out, and `std.` stands for both `airflow.` and
`airflow.providers.standard.`. A path's parents exist by themselves.
"""

from importlib import import_module
from typing import Any

from dagpod.sdk.airflow_paths.packages import FAMILIES, package_of

# Providers choose their code by it. From 3.3 on they count on a store for a task's state, which dagpod lacks.
AIRFLOW_VERSION = "3.2.2"

_EXCEPTIONS = """AirflowException AirflowSkipException AirflowFailException AirflowSensorTimeout AirflowTaskTimeout
    AirflowTaskTerminated AirflowRescheduleException AirflowNotFoundException AirflowBadRequest AirflowConfigException
    AirflowPluginException AirflowOptionalProviderFeatureException AirflowProviderDeprecationWarning AirflowRuntimeError
    AirflowDagCycleException AirflowTimetableInvalid DuplicateTaskIdFound ParamValidationError TaskDeferred
    TaskDeferralError TaskDeferralTimeout DagNotFound DagRunNotFound DagRunAlreadyExists TaskNotFound XComNotFound
    UnmappableXComTypePushed XComForMappingNotPushed RemovedInAirflow3Warning"""
_EXTERNAL_FAILURES = "DuplicateStateError ExternalDagFailedError ExternalTaskFailedError ExternalTaskGroupFailedError"
_TRIGGER_TIMETABLES = "CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable"
_INTERVAL_TIMETABLES = "CronDataIntervalTimetable DeltaDataIntervalTimetable"
_PYTHON = "std.operators.python operators.python_operator"

ROWS = [
    # The graph.
    ("dag", "DAG", ". models models.dag sdk sdk.definitions.dag"),
    ("baseoperator", "BaseOperator", "models models.baseoperator operators sdk sdk.bases.operator"),
    ("baseoperator", "Operator=BaseOperator", "models models.operator sdk.types"),
    ("mapping", "MappedOperator", "models models.mappedoperator sdk.definitions.mappedoperator"),
    ("default_args", "apply_defaults", "utils.decorators"),
    ("wiring", "chain chain_linear cross_downstream", "models.baseoperator utils.helpers sdk sdk.bases.operator"),
    ("wiring", "Label EdgeModifier=Label", "utils.edgemodifier sdk sdk.definitions.edges"),
    ("taskgroup", "TaskGroup", "utils.task_group sdk sdk.definitions.taskgroup"),
    ("xcom_arg", "XComArg", ". models.xcom_arg sdk sdk.definitions.xcom_arg"),
    ("xcom_arg", "PlainXComArg", "models.xcom_arg sdk.definitions.xcom_arg"),
    ("params", "Param ParamsDict DagParam", "models models.param sdk sdk.definitions.param"),
    ("rules", "TriggerRule", "utils.trigger_rule task.trigger_rule sdk"),
    ("rules", "WeightRule", "utils.weight_rule task.weight_rule sdk"),
    ("loading", "get_parsing_context", "utils.dag_parsing_context sdk sdk.definitions.context"),
    ("dates", "days_ago", "utils.dates"),
    ("sentinel", "NOTSET ArgNotSet", "utils.types sdk.definitions._internal.types"),
    ("exceptions", _EXCEPTIONS, "exceptions sdk.exceptions"),
    ("exceptions", "AirflowException", "."),
    ("logging_mixin", "LoggingMixin", "utils.log.logging_mixin"),
    ("airflow_paths.table", "__version__=AIRFLOW_VERSION", "."),
    ("airflow_paths.table", "version=AIRFLOW_VERSION", "version"),
    # Decorators.
    ("decorators", "dag task task_group setup teardown", "decorators sdk sdk.definitions.decorators"),
    ("decorators", "dag", "models.dag sdk.definitions.dag"),
    ("decorators", "task", "operators.python"),
    ("decorators.collection", "context_wrapper", "decorators.setup_teardown sdk.definitions.decorators.setup_teardown"),
    ("decorators.assets", "asset", "sdk sdk.definitions.asset.decorators"),
    (
        "decorators.base",
        "DecoratedOperator TaskDecorator task_decorator_factory get_unique_task_id",
        "decorators.base sdk.bases.decorator",
    ),
    # Schedules.
    ("assets", "Asset AssetAlias AssetAll AssetAny Dataset", "sdk sdk.definitions.asset"),
    ("assets", "Asset Dataset", "."),
    ("assets", "Dataset DatasetAlias=AssetAlias DatasetAll=AssetAll DatasetAny=AssetAny", "datasets"),
    ("assets", "Metadata", "datasets.metadata sdk sdk.definitions.asset.metadata"),
    ("timetables", "Timetable DataInterval", "timetables.base"),
    ("timetables", "NullTimetable OnceTimetable ContinuousTimetable", "timetables.simple"),
    ("timetables", _TRIGGER_TIMETABLES, "timetables.trigger sdk sdk.definitions.timetables.trigger"),
    ("timetables", _INTERVAL_TIMETABLES, "timetables.interval sdk sdk.definitions.timetables.interval"),
    ("timetables", "EventsTimetable", "timetables.events sdk sdk.definitions.timetables.events"),
    ("timetables", "AssetOrTimeSchedule", "timetables.assets sdk sdk.definitions.timetables.assets"),
    ("timetables", "DatasetOrTimeSchedule", "timetables.datasets"),
    ("deadlines", "DeadlineAlert DeadlineReference", "sdk sdk.definitions.deadline"),
    (
        "deadlines",
        "AsyncCallback=Callback SyncCallback=Callback",
        "sdk sdk.definitions.deadline sdk.definitions.callback",
    ),
    # Operators.
    ("operators.bash", "BashOperator", "std.operators.bash operators.bash_operator operators"),
    ("operators.empty", "EmptyOperator", "std.operators.empty"),
    ("operators.empty", "DummyOperator=EmptyOperator EmptyOperator", "operators.dummy operators.dummy_operator"),
    ("operators.empty", "DummyOperator=EmptyOperator", "operators"),
    ("operators.python", "PythonOperator BranchPythonOperator ShortCircuitOperator", f"{_PYTHON} operators"),
    ("operators.virtualenv", "PythonVirtualenvOperator ExternalPythonOperator", _PYTHON),
    ("operators.virtualenv", "BranchPythonVirtualenvOperator BranchExternalPythonOperator", "std.operators.python"),
    ("operators.branch", "BaseBranchOperator BranchMixIn", "std.operators.branch operators.branch_operator sdk"),
    ("operators.branch", "SkipMixin", "models models.skipmixin providers.standard.utils.skipmixin sdk"),
    ("operators.calendar", "BranchDateTimeOperator", "std.operators.datetime"),
    ("operators.calendar", "BranchDayOfWeekOperator", "std.operators.weekday"),
    ("operators.latest_only", "LatestOnlyOperator", "std.operators.latest_only operators.latest_only_operator"),
    ("operators.trigger_dagrun", "TriggerDagRunOperator", "std.operators.trigger_dagrun operators.dagrun_operator"),
    ("operators.email", "EmailOperator", "operators.email operators.email_operator"),
    # Sensors.
    (
        "sensors.base",
        "BaseSensorOperator PokeReturnValue poke_mode_only",
        "sensors.base sensors.base_sensor_operator operators.sensors sensors sdk sdk.bases.sensor",
    ),
    ("sensors.python", "PythonSensor", "std.sensors.python contrib.sensors.python_sensor"),
    ("sensors.bash", "BashSensor", "std.sensors.bash contrib.sensors.bash_sensor"),
    ("sensors.filesystem", "FileSensor", "std.sensors.filesystem contrib.sensors.file_sensor"),
    ("sensors.time", "TimeSensor TimeSensorAsync", "sensors.time_sensor providers.standard.sensors.time"),
    (
        "sensors.time",
        "TimeDeltaSensor TimeDeltaSensorAsync WaitSensor",
        "std.sensors.time_delta sensors.time_delta_sensor",
    ),
    ("sensors.time", "TimeSensor TimeDeltaSensor", "operators.sensors sensors"),
    ("sensors.time", "DateTimeSensor DateTimeSensorAsync", "std.sensors.date_time sensors.date_time_sensor"),
    ("sensors.time", "DayOfWeekSensor", "std.sensors.weekday contrib.sensors.weekday_sensor"),
    (
        "sensors.external_task",
        "ExternalTaskSensor ExternalTaskMarker",
        "std.sensors.external_task sensors.external_task_sensor operators.sensors sensors",
    ),
    # What a running task uses.
    ("runtime.variable", "Variable", "models models.variable sdk sdk.definitions.variable"),
    ("runtime.connection", "Connection", "models models.connection sdk sdk.definitions.connection"),
    ("runtime.hooks", "BaseHook", "hooks.base hooks.base_hook sdk sdk.bases.hook"),
    ("runtime.hooks", "FSHook", "std.hooks.filesystem contrib.hooks.fs_hook"),
    ("runtime.hooks", "SubprocessHook SubprocessResult", "std.hooks.subprocess"),
    ("runtime.notifier", "BaseNotifier", "notifications.basenotifier sdk sdk.bases.notifier"),
    ("runtime.triggers", "BaseTrigger BaseEventTrigger TriggerEvent StartTriggerArgs", "triggers.base"),
    ("runtime.triggers", "DateTimeTrigger TimeDeltaTrigger", "std.triggers.temporal"),
    ("runtime.triggers", "FileTrigger", "std.triggers.file"),
    ("runtime.weekday", "WeekDay", "std.utils.weekday contrib.utils.weekday"),
    ("runtime.context", "Context", "utils.context sdk sdk.definitions.context"),
    ("runtime.context", "get_current_context", "std.operators.python sdk sdk.definitions.context"),
    ("runtime.context", "context_merge", "utils.context"),
    ("runtime.context", "context_to_airflow_vars", "utils.operator_helpers sdk.execution_time.context"),
    ("runtime.callables", "KeywordParameters determine_kwargs make_kwargs_callable", "utils.operator_helpers"),
    ("runtime.instance", "TaskInstance", "models models.taskinstance sdk"),
    ("runtime.instance", "TaskInstanceKey", "models.taskinstance models.taskinstancekey"),
    ("runtime.dagrun", "DagRun", "models models.dagrun"),
    ("runtime.xcom", "XCom", "models models.xcom sdk.execution_time.xcom"),
    ("runtime.xcom", "XCOM_RETURN_KEY", "models.xcom utils.xcom"),
    ("runtime.states", "State", "utils.state"),
    ("runtime.states", "TaskInstanceState DagRunState", "utils.state sdk"),
    ("runtime.states", "DagRunType", "utils.types"),
    ("runtime.masking", "mask_secret redact", "utils.log.secrets_masker sdk.log sdk.execution_time.secrets_masker"),
    ("plugins", "AirflowPlugin", "plugins_manager"),
    ("runtime.triggers", "TaskSuccessEvent TaskFailedEvent TaskSkippedEvent", "triggers.base"),
    ("configuration", "conf", "configuration sdk sdk.configuration"),
    ("runtime.email", "send_email", "utils.email"),
    ("runtime.storage", "ObjectStoragePath", "io.path sdk sdk.io"),
    ("runtime.templates", "literal", "utils.template sdk sdk.definitions.template"),
    # What providers use besides.
    ("exceptions", "AirflowException AirflowConfigException", "configuration"),
    ("exceptions", _EXTERNAL_FAILURES, "providers.standard.exceptions"),
    ("sentinel", "SET_DURING_EXECUTION", "utils.types sdk.definitions._internal.types"),
    ("decorators.base", "TaskDecorator", "decorators"),
    ("runtime.context", "AIRFLOW_VAR_NAME_FORMAT_MAPPING", "utils.operator_helpers sdk.execution_time.context"),
    ("runtime.instance", "RuntimeTaskInstance=TaskInstance", "sdk.execution_time.task_runner"),
    ("runtime.instance", "RuntimeTaskInstanceProtocol=TaskInstance TaskInstanceKey", "sdk.types"),
    ("runtime.email", "send_email_smtp=send_email get_email_address_list", "utils.email"),
    ("providers.manager", "ProvidersManager", "providers_manager"),
    ("providers.asynchronous", "BaseAsyncOperator", "sdk sdk.bases.operator"),
    ("providers.script", "write_python_script", "std.utils.python_virtualenv"),
    ("providers.settings", "AIRFLOW_HOME DAGS_FOLDER PLUGINS_FOLDER TIMEZONE pod_mutation_hook", "settings"),
    ("providers.settings", "AIRFLOW_HOME get get_airflow_home", "configuration"),
    ("providers.settings", "DagStateChangeCallback=Callback", "models.dag"),
    ("providers.settings", "TaskStateChangeCallback=Callback", "models.baseoperator models.abstractoperator"),
    ("providers.unobserved", "BaseOperatorLink", "models models.baseoperator models.baseoperatorlink sdk"),
    ("providers.unobserved", "NoOpCollector get_hook_lineage_collector=NoOpCollector", "lineage.hook sdk.lineage"),
    ("providers.unobserved", "Stats", "stats sdk.observability.stats"),
    ("providers.helpers", "as_flattened_list as_tuple at_most_one chunks convert_camel_to_snake", "utils.helpers"),
    ("providers.helpers", "exactly_one is_container merge_dicts prune_dict validate_key", "utils.helpers"),
    ("providers.helpers", "import_string iter_namespace qualname", "utils.module_loading sdk.module_loading"),
    ("providers.helpers", "get_components replace_hostname_pattern", "security.utils"),
    ("providers.helpers", "get_kerberos_principal renew_from_kt", "security.kerberos"),
    ("providers.helpers", "is_arg_set", "sdk.definitions._internal.types"),
    ("providers.helpers", "is_async_callable", "sdk.bases.decorator"),
    ("providers.helpers", "is_venv_installed", "operators.python"),
    ("providers.helpers", "md5", "utils.hashlib_wrapper"),
    ("providers.helpers", "patch_environ", "utils.process_utils"),
    ("providers.helpers", "timeout", "utils.timeout sdk.execution_time.timeout"),
    ("providers.helpers", "get_random_string to_boolean", "utils.strings"),
    ("providers.settings", "MAX_XCOM_SIZE", "models.xcom"),
    ("providers.libraries", "cache cached_property", "compat.functools"),
    ("providers.libraries", "getuser", "utils.platform"),
    ("providers.libraries", "TemporaryDirectory", "utils.file"),
]

# Paths that offer all that a module of the SDK has.
WHOLE_MODULES = {
    "airflow.utils.timezone": "runtime.timezone",
    "airflow.sdk.timezone": "runtime.timezone",
    "airflow.macros": "runtime.macros",
    "airflow.sdk.macros": "runtime.macros",
    "airflow.sdk.execution_time.macros": "runtime.macros",
    "airflow.typing_compat": "providers.libraries:typing",
    "airflow.utils.yaml": "providers.libraries:yaml",
}

_ONLY_3 = (
    "airflow.sdk.",
    "airflow.providers.standard.",
    "airflow.timetables.assets.",
    "airflow.task.",
    "airflow.Asset",
)
_ONLY_2 = (
    *("airflow.contrib.", "airflow.operators.dummy.", "airflow.operators.sensors.", "airflow.hooks.base_hook."),
    *("airflow.utils.dates.days_ago", "airflow.utils.decorators.apply_defaults"),
)

# What to do without a name, by the start of its path. The first that matches counts.
_DATABASE = "tasks have no access to the database: use the task's context, Variable or Connection"
_INSTEAD = {
    "airflow.timetables.base": "a custom timetable cannot run: use a cron, delta or events timetable",
    "airflow.sdk.AssetWatcher": "use a sensor, or a task with the asset among its outlets",
    "airflow.providers.standard.operators.hitl": "wait with a sensor, on a Variable that a person sets",
    "airflow.utils.session": _DATABASE,
    "airflow.utils.db": _DATABASE,
    "airflow.www": "there is no Airflow web server to extend",
    "airflow.contrib": "import today's class from its provider package",
}


def _build() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {path: {} for path in WHOLE_MODULES}
    found |= {f"airflow.providers.{family}": {} for family in FAMILIES}
    for module, names, paths in ROWS:
        targets = {name.partition("=")[0]: f"{module}:{name.rpartition('=')[2]}" for name in names.split()}
        for path in paths.split():
            for root in ("airflow", "airflow.providers.standard") if path.startswith("std.") else ("airflow",):
                found.setdefault(f"{root}.{path.removeprefix('std.')}".rstrip("."), {}).update(targets)
    for path in list(found):
        while path := path.rpartition(".")[0]:
            found.setdefault(path, {})
    return found


modules = _build()

# What `dagpod.sdk` itself offers.
own_names = {"ContainerOperator": "operators.container:ContainerOperator"} | {
    name: target
    for path, names in modules.items()
    if path.startswith("airflow.providers.standard.") or path in ("airflow.sdk", "airflow.operators.email")
    for name, target in names.items()
}


def load(target: str) -> Any:
    """`module:name` or `module`, below `dagpod.sdk`."""
    module, _, name = target.partition(":")
    loaded = import_module(f"dagpod.sdk.{module}")
    return getattr(loaded, name) if name else loaded


def only_version(path: str, name: str) -> int | None:
    """The version of Airflow that has this name at this path, if the other lacks it."""
    full = f"{path}.{name}"
    if full.startswith(_ONLY_3):
        return 3
    is_from_1_10 = path.endswith(("_operator", "_sensor")) and path != "airflow.sensors.time_sensor"
    return 2 if is_from_1_10 or path == "airflow.operators" or full.startswith(_ONLY_2) else None


def advice(missing: str) -> str:
    """Says that a name or a module is missing, and what to use."""
    parent, _, name = missing.rpartition(".")
    for start, instead in _INSTEAD.items():
        if missing.startswith(start):
            return f"dagpod has no {missing}: {instead}"
    if (package := package_of(missing)) and not package.endswith("-standard"):
        if package_of(parent) == package:
            return f"{package} has no {missing}"
        return (
            f"{missing} is not installed: add {package} to your requirements.txt, "
            "and install that with `dagpod pip install -r requirements.txt`"
        )
    if homes := [path for path, names in modules.items() if name in names]:
        home = min(homes, key=lambda path: (only_version(path, name) is not None, len(path)))
        return f"dagpod has no {missing}: import {name} from {home}"
    from difflib import get_close_matches

    siblings = [*modules.get(parent, ()), *(p.rpartition(".")[2] for p in modules if p.rpartition(".")[0] == parent)]
    for close in get_close_matches(name, siblings, n=1, cutoff=0.8):
        return f"dagpod has no {missing}: did you mean {parent}.{close}?"
    return f"dagpod has no {missing}: docs/compatibility.md lists what it has, and what to use for the rest"
