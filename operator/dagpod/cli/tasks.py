"""`dagpod tasks`: the states of task instances, and changing them."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable

from dagpod.cli import subjects
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, option, output, pattern
from dagpod.cli.show import counted, say, show
from dagpod.cli.source import DAG_ID, suggestion
from dagpod.cli.subjects import END, MAP_INDEX, RUN, RUN_OR_LATEST, START, TASK_ID, aware, dag_path, find_run, run_path


def _editing(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-u", "--upstream", action="store_true", help="also the tasks before them")
    add("-d", "--downstream", action="store_true", help="also the tasks after them")
    add("--note", help="a remark to keep with each instance")
    add("--dry-run", action="store_true", help="only list the instances")
    for shared in (MAP_INDEX, YES, cluster, output()):
        shared(parser)


def _only(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "-f", "--only-failed", action="store_true", help="only those that failed, or whose upstream did"
    )
    either.add_argument("-r", "--only-running", action="store_true", help="only those that are running")


@command(DAG_ID, TASK_ID, RUN_OR_LATEST, MAP_INDEX, cluster)
def state(args: Namespace) -> None:
    """Print a task instance's state, which is None until it is ready to run."""
    api = connect(args)
    path = run_path(find_run(api, args.dag_id, args.run_name)) + t"/taskInstances/{args.task_id}"
    print(api.get(path, map_index=args.map_index)["state"])


@command(DAG_ID, RUN_OR_LATEST, cluster, output())
def states_for_dag_run(args: Namespace) -> None:
    """List a run's task instances, in the order in which they started."""
    api = connect(args)
    path = run_path(find_run(api, args.dag_id, args.run_name)) + t"/taskInstances"
    found = list(api.items(path, "task_instances", order_by=["start_date", "task_id", "map_index"]))
    show(found, args.output, subjects.rows(found, "state try_number start_date end_date reason"))
    if not found:
        say("The run has no task instances yet.")


@command(
    DAG_ID,
    option("-t", "--task-regex", metavar="REGEX", help="the tasks whose id has a match (default: all)"),
    option("--run-id", "--run", dest="run_name", metavar="RUN", help="one run: its id, its logical date, or `latest`"),
    START,
    END,
    _only,
    option("--original-version", action="store_true", help="keep the code that each run began with"),
    _editing,
    option("-c", "--no-confirm", dest="yes", action="store_true", help=SUPPRESS),
)
def clear(args: Namespace) -> None:
    """Run task instances again, on the DAG's latest code. Without --run-id, -s and -e, that is in every run."""
    if args.run_name is not None and (args.start_date or args.end_date):
        raise Failure("give either --run-id or a range of dates")
    if args.map_index is not None and args.task_regex is None:
        raise Failure("--map-index needs -t")
    api = connect(args)
    request = _reach(args) | {
        "dag_run_id": None if args.run_name is None else find_run(api, args.dag_id, args.run_name)["dag_run_id"],
        "start_date": aware(api, args.dag_id, args.start_date),
        "end_date": aware(api, args.dag_id, args.end_date),
        "task_ids": None if args.task_regex is None else _matching(api, args),
        "only_failed": args.only_failed,
        "only_running": args.only_running,
        "run_on_latest_version": not args.original_version,
    }
    path = dag_path(args.dag_id) + t"/clearTaskInstances"
    _edit(args, "clear", lambda dry_run: api.call("POST", path, request | {"dry_run": dry_run}))


@command(DAG_ID, TASK_ID, RUN, option("state", choices=("success", "failed", "skipped")), _editing)
def mark(args: Namespace) -> None:
    """Give a task instance a final state, and stop its Pod. Tasks after it that had failed then run again."""
    api = connect(args)
    path = run_path(find_run(api, args.dag_id, args.run_name)) + t"/taskInstances/{args.task_id}"
    request = _reach(args) | {"new_state": args.state}

    def act(dry_run: bool) -> Json:
        answer: Json = api.call("PATCH", path + t"/dry_run" if dry_run else path, request, map_index=args.map_index)
        return answer

    _edit(args, f"mark as {args.state}", act)


def _edit(args: Namespace, verb: str, act: Callable[[bool], Json]) -> None:
    """`act` is told whether it is a dry run."""
    touched = act(True)["task_instances"]
    if not touched:
        say(f"There is no task instance to {verb}.")
    elif not args.dry_run:
        runs = counted(len({instance["dag_run_id"] for instance in touched}), "run")
        question = f"{verb.capitalize()} {counted(len(touched), 'task instance')} in {runs}?"
        confirm(args, question, subjects.rows(touched, "run_id state"))
        touched = act(False)["task_instances"]
    show(touched, args.output, subjects.rows(touched, "run_id state"))


def _reach(args: Namespace) -> Json:
    return {"include_upstream": args.upstream, "include_downstream": args.downstream, "note": args.note}


def _matching(api: Client, args: Namespace) -> list[str] | list[tuple[str, int]]:
    wanted = pattern(args.task_regex)
    known = [task["task_id"] for task in api.get(dag_path(args.dag_id) + t"/tasks")["tasks"]]
    if not (found := [task_id for task_id in known if wanted.search(task_id)]):
        raise Failure(f"no task of {args.dag_id} matches {args.task_regex!r}{suggestion(args.task_regex, known)}")
    return found if args.map_index is None else [(task_id, args.map_index) for task_id in found]
