"""From what people type to the run, the time or the tasks that they mean."""

from argparse import ArgumentTypeError
from datetime import UTC, datetime
from http import HTTPStatus
from string.templatelib import Template

from dagpod.cli import options
from dagpod.cli.client import Client, Json, Refusal
from dagpod.cli.options import Failure, option
from dagpod.cli.show import columns

_WHAT_RUN_IS = "a run id, a logical date, or `latest`"

TASK_ID = option("task_id", metavar="TASK_ID")
RUN = option("run_name", metavar="RUN", help=_WHAT_RUN_IS)
RUN_OR_LATEST = option("run_name", nargs="?", default="latest", metavar="RUN", help=f"{_WHAT_RUN_IS} (the default)")
MAP_INDEX = option("--map-index", type=int, metavar="N", help="which instance of a mapped task")
START = option("-s", "--start-date", type=options.time, metavar="TIME", help="the first logical date")
END = option("-e", "--end-date", type=options.time, metavar="TIME", help="the last logical date")


def dag_path(dag_id: str) -> Template:
    return t"/api/v2/dags/{dag_id}"


def run_path(run: Json) -> Template:
    return dag_path(run["dag_id"]) + t"/dagRuns/{run['dag_run_id']}"


def aware(api: Client, dag_id: str | None, time: datetime | None) -> datetime | None:
    """A time with no offset is in the default zone of the DAG's folder, as it is in Airflow and in `dags test`."""
    if time is None or time.tzinfo:
        return time
    if dag_id is None:
        return time.replace(tzinfo=UTC)

    from dagpod.model.schedule import parse_zone

    return time.replace(tzinfo=parse_zone(api.get(dag_path(dag_id) + t"/details")["default_timezone"]))


def find_run(api: Client, dag_id: str, name: str) -> Json:
    """A run's id comes first, even one that reads as a date or is `latest`."""
    runs = dag_path(dag_id) + t"/dagRuns"
    try:
        run: Json = api.get(runs + t"/{name}")
    except Refusal as refusal:
        if refusal.status != HTTPStatus.NOT_FOUND:
            raise
        date = None if name == "latest" else aware(api, dag_id, _date(name, refusal))
        found = api.get(runs, logical_date=date, order_by="-logical_date", limit=1)["dag_runs"]
        if not found:
            dated = f" with the logical date {date.isoformat()}" if date else "s"
            raise Failure(f"{dag_id} has no run{dated}. See `dagpod dags list-runs {dag_id}`") from None
        run = found[0]
    return run


def instance_name(instance: Json) -> str:
    index = instance["map_index"]
    return f"{instance['task_id']}[{index}]" if index >= 0 else str(instance["task_id"])


def rows(instances: list[Json], fields: str) -> list[Json]:
    """For a table of task instances."""
    shown = [each | {"state": each["state"] or "none", "run_id": each["dag_run_id"]} for each in instances]
    return [{"task": instance_name(each)} | row for each, row in zip(shown, columns(shown, fields), strict=True)]


def _date(text: str, otherwise: Refusal) -> datetime:
    try:
        return options.time(text)
    except ArgumentTypeError:
        raise otherwise from None
