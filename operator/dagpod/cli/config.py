"""`dagpod config`: the operator's settings, and where those of airflow.cfg went."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from dagpod.cli.client import Json, connect
from dagpod.cli.options import Failure, cluster, command, option, output
from dagpod.cli.show import say, show
from dagpod.cli.source import suggestion

_SAME = {"core.parallelism": "maxActiveTasks", "logging.logging_level": "logLevel"}
_FOLDER_DEFAULTS = {
    "core.default_timezone": "time_zone",
    "core.default_task_retries": "retries",
    "core.default_task_retry_delay": "retry_delay_seconds",
    "core.dags_are_paused_at_creation": "start_paused",
    "core.max_active_runs_per_dag": "max_active_runs",
    "core.max_active_tasks_per_dag": "max_active_tasks",
    "operators.default_owner": "owner",
    "scheduler.catchup_by_default": "catchup",
}
_REPLACED = {
    "core.executor": "each task instance runs in a Pod of its own",
    "logging.base_log_folder": "logs are in the database, and `dagpod tasks logs` prints them",
    **dict.fromkeys(("core.sql_alchemy_conn", "database.sql_alchemy_conn"), "the chart's values name the database"),
    **{name: f"it is `{key}` under [defaults] in the folder's dagpod.toml" for name, key in _FOLDER_DEFAULTS.items()},
}


@command(option("section", metavar="SECTION"), option("option", nargs="?", metavar="OPTION"), cluster)
def get_value(args: Namespace) -> None:
    """Print one of the settings that `dagpod config list` shows, or what stands for an option of airflow.cfg."""
    name = ".".join(filter(None, (args.section, args.option)))
    if name == "core.dags_folder":
        say("No folder is scanned: `dagpod apply PATH` or a DagSource delivers DAG files. `dags test` looks in:")
        print(Path("dags").absolute())
        return
    if name in _REPLACED:
        raise Failure(f"dagpod has no {name}: {_REPLACED[name]}")
    settings, name = dict(_flat(connect(args).get(t"/api/dagpod/settings"))), _SAME.get(name, name)
    if name not in settings:
        raise Failure(f"there is no setting {name}{suggestion(name, settings) or '. See `dagpod config list`'}")
    print(settings[name])


@command(cluster, output())
def list_settings(args: Namespace) -> None:
    """Show the operator's settings, which the chart's values set."""
    settings = connect(args).get(t"/api/dagpod/settings")
    show(settings, args.output, [{"setting": name, "value": value} for name, value in _flat(settings)])


def _flat(settings: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value if isinstance(value, str) else json.dumps(value)
