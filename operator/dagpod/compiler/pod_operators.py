"""A KubernetesPodOperator calls the API server from its task's Pod, which has no token unless it names an account."""

from collections.abc import Mapping
from typing import Any

from dagpod.compiler.pods import pod_settings
from dagpod.sdk.dag import DAG

_ACCOUNT = "dagpod-pod-operator"
_BASE = "airflow.providers.cncf.kubernetes.operators.pod"
# These sign in to a cloud's cluster by themselves.
_OWN_CREDENTIALS = ("airflow.providers.google.", "airflow.providers.amazon.")


def lacking_account(dag: DAG, folder_pod: Mapping[str, Any]) -> str | None:
    """A warning and no error, since the chart may name an account for every task."""
    if folder_pod.get("serviceAccountName") or (dag.pod_settings or {}).get("serviceAccountName"):
        return None
    lacking = [task.task_id for task in dag.tasks if _uses_own_account(task) and not _names_account(task)]
    if not lacking:
        return None
    others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
    return (
        f"DAG {dag.dag_id!r}: no service account lets the task {lacking[0]!r}{others} start Pods. "
        f"Install the chart with tasks.kubernetesPodOperator=true, and pass pod={{'serviceAccountName': {_ACCOUNT!r}}} "
        "to the task or the DAG, or set serviceAccountName under [pod] in dagpod.toml"
    )


def _names_account(task: Any) -> bool:
    return bool((pod_settings(task.pod_settings, task.executor_config) or {}).get("serviceAccountName"))


def _uses_own_account(task: Any) -> bool:
    modules = [base.__module__ for base in (task.operator_class if task.is_mapped else type(task)).__mro__]
    if _BASE not in modules or any(module.startswith(_OWN_CREDENTIALS) for module in modules):
        return False
    given = task.partial_kwargs if task.is_mapped else vars(task)
    return not given.get("config_file") and given.get("kubernetes_conn_id") in (None, "kubernetes_default")
