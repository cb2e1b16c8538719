"""`dagpod why`."""

from argparse import Namespace

from dagpod.cli.client import Client, Json, connect
from dagpod.cli.options import cluster, command, option, output
from dagpod.cli.show import printable, show
from dagpod.cli.source import DAG_ID
from dagpod.cli.subjects import MAP_INDEX, RUN_OR_LATEST, TASK_ID, find_run

_FORMATS = output("text", "json", "yaml")


@command(
    DAG_ID,
    option("run_name", nargs="?", metavar="RUN", help="a run id, a logical date, or `latest`"),
    option("task_id", nargs="?", metavar="TASK_ID"),
    MAP_INDEX,
    cluster,
    _FORMATS,
)
def why(args: Namespace) -> None:
    """Say why a DAG, a run or a task is not running or has failed, and what to do next."""
    api = connect(args)
    run_id = None if args.run_name is None else find_run(api, args.dag_id, args.run_name)["dag_run_id"]
    answer = ask(api, args.dag_id, run_id, args.task_id, args.map_index)
    if args.output == "text":
        print(describe(answer))
    else:
        show(answer, args.output)


failed_deps = command(DAG_ID, TASK_ID, RUN_OR_LATEST, MAP_INDEX, cluster, _FORMATS)(why.run)


def ask(api: Client, dag_id: str, run_id: str | None, task_id: str | None = None, map_index: int | None = None) -> Json:
    answer: Json = api.get(t"/api/dagpod/dags/{dag_id}/why", run_id=run_id, task_id=task_id, map_index=map_index)
    return answer


def describe(answer: Json) -> str:
    lines = answer["sentence"].splitlines()
    if answer["log_tail"]:
        lines += ["", *(f"  | {line.expandtabs()}" for line in answer["log_tail"]), ""]
    if answer["next_step"]:
        lines.append(answer["next_step"])
    return "\n".join(map(printable, lines))
