"""`dagpod dags test` and `dagpod tasks test`: a run on this machine, with a process per task."""

from argparse import Namespace
from typing import Any

from dagpod.cli import source
from dagpod.cli.options import Failure, command, json_object, option, output, time
from dagpod.cli.show import say, show

_LOGICAL_DATE = option("logical_date", nargs="?", type=time, metavar="LOGICAL_DATE", help="default: now")


@command(
    source.DAG_ID,
    _LOGICAL_DATE,
    source.SUBDIR,
    option("-c", "--conf", type=json_object, default={}, metavar="JSON", help="the run's conf"),
    source.inputs,
    output(),
)
def test_dag(args: Namespace) -> int:
    """Run a DAG once on this machine. It needs no cluster, and the exit status is 0 only if the run succeeds."""
    result = _run(args)
    say(f"Run {result['run_id']} of {args.dag_id}: {result['state']}")
    return 0 if result["state"] == "success" else 1


@command(
    source.DAG_ID,
    option("task_id", metavar="TASK_ID"),
    _LOGICAL_DATE,
    source.SUBDIR,
    option(
        "-t",
        "-tp",
        "--task-params",
        "--task_params",
        dest="conf",
        type=json_object,
        default={},
        metavar="JSON",
        help="values for params",
    ),
    option("--map-index", type=int, default=-1, metavar="N", help="which instance of a mapped task"),
    source.inputs,
    output(),
)
def test_task(args: Namespace) -> int:
    """Run one task on this machine, whatever it depends on. The exit status is 0 if it succeeds or skips itself."""
    result = _run(args, args.task_id, args.map_index)
    states = {instance["state"] for instance in result["task_instances"] if instance["task_id"] == args.task_id}
    return 0 if states and states <= {"success", "skipped"} else 1


def _run(args: Namespace, only_task: str | None = None, map_index: int = -1) -> dict[str, Any]:
    compiled, dag = source.compile_dag(args)
    task_ids = [task["id"] for task in dag.spec.get("tasks", [])]
    if only_task is not None and only_task not in task_ids:
        raise Failure(f"{args.dag_id} has no task {only_task!r}{source.suggestion(only_task, task_ids)}")

    # Not before now: the compiler's forks are cheaper and safer in a small process with no threads.
    from dagpod.local.run import run_dag
    from dagpod.model.errors import Refused

    try:
        result = run_dag(
            compiled.manifests(),
            args.dag_id,
            logical_date=source.aware(args.logical_date, compiled),
            conf=args.conf,
            variables=compiled.inputs.variables,
            connections=compiled.inputs.connections,
            only_task=only_task,
            map_index=map_index,
        )
    except Refused as refusal:
        raise Failure(str(refusal)) from None
    columns = ("task_id", "map_index", "state", "try_number")
    show(result, args.output, [{key: instance[key] for key in columns} for instance in result["task_instances"]])
    return result
