"""Names that import, and fail with the reason and the alternative when they are used.

Shared modules import Airflow's internals far more often than they use them, so the import must not stop a file.
Each name is listed: nothing stands in for one that is not. A stand-in can be subclassed and named in annotations.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from dagpod.sdk.exceptions import AirflowFailException


class Internal(NamedTuple):
    reason: str
    instead: str


class Unavailable(AirflowFailException):
    """No retry would help."""


_NO_DATABASE = "tasks have no access to the database"
_NO_MORE = "today's provider has dropped it"
_SESSIONS = Internal(_NO_DATABASE, "use DagRun.find, dag_run.get_task_instances, Variable, Connection or the REST API")
_DAGS = Internal(_NO_DATABASE, "use context['dag'] for this DAG, and the REST API for others")
_CONTROL = Internal(_NO_DATABASE, "use TriggerDagRunOperator or the REST API")
_WEB = Internal("there is no Airflow web server to extend", "use the REST API, or remove the plugin's pages")
_TRACES = Internal("dagpod emits no traces", "use the opentelemetry package itself")
_EXECUTORS = Internal("every task runs in a Pod, so there are no executors", "remove the executor argument")
_TIMETABLES = Internal("a custom timetable cannot run", "use a cron, delta or events timetable")
_RETRIES = Internal("retry policies are not supported", "use retries, and AirflowFailException for what must not retry")
_GOOGLE = "providers.google.cloud.operators"

# Names, the modules below `airflow.` that offer them, and why they fail.
ROWS = [
    ("create_session provide_session NEW_SESSION", "utils.session utils.db", _SESSIONS),
    ("merge_conn initdb resetdb upgradedb", "utils.db", _SESSIONS),
    ("Session engine SQL_ALCHEMY_CONN", "settings", _SESSIONS),
    ("Base", "models models.base", _SESSIONS),
    ("UtcDateTime", "utils.sqlalchemy", _SESSIONS),
    ("Log", "models models.log", _SESSIONS),
    ("Pool", "models models.pool", Internal(_NO_DATABASE, "apply a Pool resource")),
    ("SlaMiss", "models models.slamiss", _SESSIONS),
    ("TaskFail", "models models.taskfail", _SESSIONS),
    ("TaskReschedule", "models models.taskreschedule", _SESSIONS),
    ("RenderedTaskInstanceFields", "models models.renderedtifields", _SESSIONS),
    ("ImportError", "models models.errors", _SESSIONS),
    ("XComModel", "models.xcom", _SESSIONS),
    ("BaseJob", "jobs jobs.base_job", _SESSIONS),
    ("Job", "jobs.job", _SESSIONS),
    ("AssetModel AssetEvent expand_alias_to_assets", "models.asset", _SESSIONS),
    ("DatasetModel DatasetEvent", "models.dataset", _SESSIONS),
    ("DagBag", "models models.dagbag dag_processing.dagbag", _DAGS),
    ("DagModel DagTag", "models models.dag", _DAGS),
    ("SerializedDagModel", "models.serialized_dag", _DAGS),
    ("clear_task_instances", "models models.taskinstance", _CONTROL),
    ("trigger_dag", "api.common.trigger_dag api.common.experimental.trigger_dag", _CONTROL),
    ("delete_dag", "api.common.delete_dag api.common.experimental.delete_dag", _CONTROL),
    ("set_state", "api.common.mark_tasks api.common.experimental.mark_tasks", _CONTROL),
    ("Client", "api.client.local_client", _CONTROL),
    ("UIAlert get_sensitive_variables_fields should_hide_value_for_key wrapped_markdown", "www.utils", _WEB),
    ("csrf", "www.app", _WEB),
    ("has_access has_access_view", "www.auth", _WEB),
    ("AssetDetails AssetAliasDetails", "api_fastapi.auth.managers.models.resource_details", _WEB),
    ("Trace", "traces.tracer observability.trace sdk.observability.trace", _TRACES),
    ("get_otel_tracer get_otel_tracer_for_task", "traces.otel_tracer sdk.observability.traces.otel_tracer", _TRACES),
    ("LocalExecutor", "executors.local_executor", _EXECUTORS),
    ("SequentialExecutor", "executors.sequential_executor", _EXECUTORS),
    ("DagRunInfo TimeRestriction", "timetables.base", _TIMETABLES),
    ("RetryAction RetryDecision RetryPolicy RetryRule ExceptionRetryPolicy", "sdk.definitions.retry_policy", _RETRIES),
    (
        "SubDagOperator",
        "operators operators.subdag operators.subdag_operator",
        Internal("a DAG cannot hold another", "use a TaskGroup"),
    ),
    (
        "BigQueryCreateEmptyTableOperator BigQueryCreateExternalTableOperator",
        f"{_GOOGLE}.bigquery contrib.operators.bigquery_operator",
        Internal(_NO_MORE, "use BigQueryCreateTableOperator with a table_resource"),
    ),
    (
        " ".join(f"DataprocSubmit{kind}JobOperator" for kind in ("Hadoop", "Hive", "Pig", "PySpark", "Spark")),
        f"{_GOOGLE}.dataproc",
        Internal(_NO_MORE, "use DataprocSubmitJobOperator"),
    ),
    (
        " ".join(f"DataProc{kind}Operator" for kind in ("Hadoop", "Hive", "Pig", "PySpark", "Spark", "SparkSql")),
        "contrib.operators.dataproc_operator",
        Internal(_NO_MORE, "use DataprocSubmitJobOperator"),
    ),
    (
        "MySQLToS3Operator",
        "providers.amazon.aws.transfers.mysql_to_s3",
        Internal(_NO_MORE, "use SqlToS3Operator"),
    ),
    (
        "S3PrefixSensor",
        "providers.amazon.aws.sensors.s3 providers.amazon.aws.sensors.s3_prefix sensors.s3_prefix_sensor",
        Internal(_NO_MORE, "use S3KeySensor with wildcard_match=True"),
    ),
]

# By full name, such as `airflow.utils.session.create_session`.
NAMES = {
    f"airflow.{path}.{name}": internal
    for names, paths, internal in ROWS
    for path in paths.split()
    for name in names.split()
}


class _StandIn(type):
    _message: str

    def __call__(cls, *args: Any, **kwargs: Any) -> NoReturn:
        raise Unavailable(cls._message)

    def __getattr__(cls, name: str) -> NoReturn:
        # Python and its libraries probe a class for such names.
        raise AttributeError(name) if name.startswith("_") else Unavailable(cls._message)


def stand_in(full_name: str) -> Any:
    reason, instead = NAMES[full_name]
    path, _, name = full_name.rpartition(".")
    made = _StandIn(name, (), {"__module__": path, "_message": f"{full_name} cannot be used, as {reason}: {instead}"})
    if name != "provide_session":
        return made

    def provide_session(function: Callable[..., Any]) -> Callable[..., Any]:
        """It decorates at import, so it is the function that fails."""
        return functools.wraps(function)(lambda *args, **kwargs: made())

    return provide_session
