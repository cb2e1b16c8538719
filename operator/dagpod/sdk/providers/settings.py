"""`airflow.settings`. The values that depend on the DAG folder are worked out when read."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dagpod.sdk.configuration import conf

AIRFLOW_HOME = os.environ.get("AIRFLOW_HOME") or str(Path.home() / "airflow")
MAX_XCOM_SIZE = 49344  # Airflow 2 had it, and some providers check a value against it.
Callback = Callable[[Any], None]
get = conf.get


def get_airflow_home() -> str:
    return AIRFLOW_HOME


def pod_mutation_hook(pod: object) -> None:
    """There are no cluster policies, so a KubernetesPodOperator's Pod stays as it was built."""


def __getattr__(name: str) -> Any:
    if name == "TIMEZONE":
        import pendulum

        return pendulum.timezone(conf.get("core", "default_timezone"))
    if name in ("DAGS_FOLDER", "PLUGINS_FOLDER"):
        return conf.get("core", name)
    raise AttributeError(name)
