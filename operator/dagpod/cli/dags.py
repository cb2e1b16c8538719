"""`dagpod dags`: the commands about a DAG as a whole."""

from argparse import ArgumentParser, Namespace

from dagpod.cli import subjects
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, option, output, pattern, positive, time
from dagpod.cli.show import columns, counted, printable, say, show
from dagpod.cli.source import DAG_ID
from dagpod.cli.subjects import dag_path

_AS_REGEX = option(
    "--treat-dag-id-as-regex",
    "--treat-dag-as-regex",
    dest="regex",
    action="store_true",
    help="every DAG whose id matches DAG_ID",
)


def _skipping(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--skip-past", action="store_true", help="run no interval that is already over")
    either.add_argument("--after", type=time, metavar="TIME", help="run only the logical dates after this one")


@command(option("--tag", action="append", help="only those with this tag"), cluster, output())
def list_dags(args: Namespace) -> None:
    """List the DAGs in the namespace."""
    api = connect(args)
    dags = list(api.items(t"/api/v2/dags", "dags", order_by="dag_id", tags=args.tag))
    show(dags, args.output, [_row(dag) for dag in dags])
    if not dags:
        say("No DAG has that tag." if args.tag else "There is no DAG here. `dagpod apply PATH` adds some.")
    if broken := api.get(t"/api/v2/importErrors", limit=1)["total_entries"]:
        say(f"warning: {counted(broken, 'file')} did not import. See `dagpod dags list-import-errors`.")


@command(cluster, output())
def list_import_errors(args: Namespace) -> int:
    """List the files of DagSources that do not import. As in Airflow, the exit status is 1 if there is any."""
    errors = list(connect(args).items(t"/api/v2/importErrors", "import_errors"))
    if args.output != "table":
        show(errors, args.output)
    elif not errors:
        say("No file of a DagSource fails to import. For a folder, `dagpod compile PATH` shows the errors.")
    else:
        for error in errors:
            print(printable(f"{error['filename']} ({error['bundle_name']}):"))
            print(*(f"  {printable(line)}" for line in error["stack_trace"].splitlines()), sep="\n")
    return 1 if errors else 0


@command(DAG_ID, cluster, output("yaml", "json"))
def details(args: Namespace) -> None:
    """Show a DAG's settings."""
    show(connect(args).get(dag_path(args.dag_id) + t"/details"), args.output)


@command(DAG_ID, _AS_REGEX, YES, cluster, output())
def pause(args: Namespace) -> None:
    """Stop a DAG's schedule. Tasks that are running go on, and a run that someone triggers still starts."""
    api = connect(args)
    dags = [api.call("PATCH", dag_path(dag_id), {"is_paused": True}) for dag_id in _chosen(api, args, "Pause")]
    show(dags, args.output, [_row(dag) for dag in dags])


@command(DAG_ID, _skipping, _AS_REGEX, YES, cluster, output())
def unpause(args: Namespace) -> None:
    """Start a schedule that is paused or held. With catchup, the intervals that it missed run too."""
    api, dags = connect(args), []
    for dag_id in _chosen(api, args, "Unpause"):
        skipping = {"skip_past": args.skip_past, "after": subjects.aware(api, dag_id, args.after)}
        dags.append(api.call("POST", t"/api/dagpod/dags/{dag_id}/unpause", skipping))
    show(dags, args.output, [_row(dag) for dag in dags])


@command(
    DAG_ID,
    option("--num-executions", "--count", dest="count", type=positive, default=1, metavar="N", help="how many"),
    option("--table", dest="output", action="store_const", const="table", default="dates", help="as -o table"),
    cluster,
    output("dates", "table", "json", "yaml"),
)
def next_execution(args: Namespace) -> None:
    """Print the logical dates of a DAG's next scheduled runs, overdue runs first."""
    api = connect(args)
    dag = api.get(dag_path(args.dag_id))
    runs = api.get(t"/api/dagpod/dags/{args.dag_id}/next", count=args.count)["runs"]
    if not runs:
        say(f"{args.dag_id} has no scheduled run to come.")
    elif dag["is_paused"]:
        say(printable(f"The schedule is off ({dag['schedule_reason']}): {dag['schedule_message']}"))
    if args.output != "dates":
        show(runs, args.output)
    else:
        for run in runs:
            print(run["logical_date"].replace("Z", "+00:00"))


@command(DAG_ID, YES, cluster)
def delete(args: Namespace) -> None:
    """Delete the runs, XComs and logs of a DAG whose Workflow has been deleted."""
    api, path = connect(args), dag_path(args.dag_id)
    if api.get(path)["is_stale"]:  # Otherwise the server refuses, and says what to do first.
        found = api.get(path + t"/dagRuns", order_by="-logical_date", limit=5)
        question = f"Delete {args.dag_id} and its {counted(found['total_entries'], 'run')}, with their XComs and logs?"
        confirm(args, question, columns(found["dag_runs"], "dag_run_id state"))
    api.call("DELETE", path)
    say(f"Deleted {args.dag_id}.")


def _chosen(api: Client, args: Namespace, verb: str) -> list[str]:
    if not args.regex:
        return [args.dag_id]
    wanted = pattern(args.dag_id)
    dags = [dag for dag in api.items(t"/api/v2/dags", "dags", order_by="dag_id") if wanted.search(dag["dag_id"])]
    if not dags:
        raise Failure(f"no DAG's id matches {args.dag_id!r}")
    confirm(args, f"{verb} {counted(len(dags), 'DAG')}?", [_row(dag) for dag in dags])
    return [dag["dag_id"] for dag in dags]


def _row(dag: Json) -> Json:
    return {
        "dag_id": dag["dag_id"],
        "schedule": dag["timetable_description"],
        "status": dag["schedule_reason"],
        "next_run": None if dag["is_paused"] else dag["next_dagrun_run_after"],
        "owners": ",".join(dag["owners"]),
        "file": dag["fileloc"],
    }
