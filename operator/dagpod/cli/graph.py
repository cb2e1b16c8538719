"""`dagpod tasks list` and `dagpod dags show`: a DAG's tasks and edges, from the cluster or from its files."""

import subprocess
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from dagpod.cli import source
from dagpod.cli.client import Json, connect
from dagpod.cli.options import Failure, cluster, command, option, output
from dagpod.cli.show import printable, say, show
from dagpod.cli.subjects import dag_path


def _origin(parser: ArgumentParser) -> None:
    help = "read the DAG from these files, and not from the cluster"
    parser.add_argument("-S", "-sd", "--subdir", dest="path", type=Path, metavar="PATH", help=help)
    source.inputs(parser)
    cluster(parser)


@command(
    source.DAG_ID,
    option("-t", "--tree", action="store_true", help="show each task under those that it follows"),
    _origin,
    output("ids", "table", "json", "yaml"),
)
def list_tasks(args: Namespace) -> None:
    """List a DAG's tasks."""
    tasks = _tasks(args)
    if args.output == "ids":
        for line in _tree(tasks) if args.tree else (task["task_id"] for task in tasks):
            print(line)
    else:
        show(
            tasks,
            args.output,
            [task | {"downstream_task_ids": ",".join(task["downstream_task_ids"])} for task in tasks],
        )


@command(
    source.DAG_ID,
    option(
        "-s", "--save", type=Path, metavar="FILE", help="write a picture, such as dag.png or dag.svg, with Graphviz"
    ),
    _origin,
)
def show_dag(args: Namespace) -> None:
    """Print a DAG's graph in Graphviz's DOT language."""
    tasks = _tasks(args)
    lines = [f"digraph {_quoted(args.dag_id)} {{", f"\tgraph [label={_quoted(args.dag_id)} labelloc=t rankdir=LR]"]
    lines += [f"\t{_quoted(task['task_id'])} [shape=rectangle style=rounded]" for task in tasks]
    lines += [
        f"\t{_quoted(task['task_id'])} -> {_quoted(end)}" for task in tasks for end in task["downstream_task_ids"]
    ]
    text = "\n".join([*lines, "}"])
    if args.save is None:
        print(text)
        return
    try:
        drawing = ["dot", f"-T{args.save.suffix[1:].lower()}", f"-o{args.save}"]
        subprocess.run(drawing, input=text.encode(), check=True)
    except FileNotFoundError:
        raise Failure("--save needs the program `dot`, which comes with Graphviz") from None
    except subprocess.CalledProcessError:
        raise Failure(f"Graphviz did not write {args.save}") from None
    say(f"Wrote {args.save}.")


def _tasks(args: Namespace) -> list[Json]:
    """In the order of their ids."""
    if args.path is None:
        found = connect(args).get(dag_path(args.dag_id) + t"/tasks")["tasks"]
        return [{name: task[name] for name in ("task_id", "operator_name", "downstream_task_ids")} for task in found]
    _, compiled = source.compile_dag(args)

    from dagpod.model.dag import Dag
    from dagpod.model.workflow import WorkflowSpec

    dag = Dag(WorkflowSpec.model_validate(compiled.spec))
    return [
        {
            "task_id": key,
            "operator_name": task.operator or task.kind,
            "downstream_task_ids": sorted(dag.downstream[key]),
        }
        for key, task in sorted(dag.tasks.items())
    ]


def _tree(tasks: list[Json]) -> Iterator[str]:
    """What follows a task is shown once, or a graph with many joins would have exponentially many lines."""
    by_id = {task["task_id"]: task for task in tasks}
    followers = {end for task in tasks for end in task["downstream_task_ids"]}
    pending, seen = [(key, 0) for key in reversed(by_id) if key not in followers], set()
    while pending:
        key, depth = pending.pop()
        below = by_id[key]["downstream_task_ids"]
        line = printable(f"{'    ' * depth}<Task({by_id[key]['operator_name']}): {key}>")
        yield f"{line} (continues as above)" if key in seen and below else line
        if key not in seen:
            pending += [(end, depth + 1) for end in reversed(below)]
        seen.add(key)


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
