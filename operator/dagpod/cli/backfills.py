"""`dagpod dags backfill`, and `dagpod backfill` as Airflow 3 spells it."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace

from dagpod.cli import progress
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import Failure, cluster, command, json_object, option, output, positive, time
from dagpod.cli.show import columns, counted, say, show
from dagpod.cli.source import DAG_ID
from dagpod.cli.subjects import aware

_PATH = t"/api/v2/backfills"
_COLUMNS = "id dag_id from_date to_date created_at completed_at cancelled"
_COUNTS = ("succeeded", "failed", "running", "pending")


def _options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-s", "--start-date", "--from-date", type=time, metavar="TIME", help="the first logical date")
    add("-e", "--end-date", "--to-date", type=time, metavar="TIME", help="the last logical date")
    add("-c", "--conf", "--dag-run-conf", type=json_object, metavar="JSON", help="each run's conf")
    add("-B", "--run-backwards", action="store_true", help="the latest date first")
    add("--max-active-runs", type=positive, metavar="N", help="how many at once (default: the DAG's)")
    again = parser.add_mutually_exclusive_group().add_argument
    again(
        "--reprocess-behavior",
        dest="again",
        choices=("none", "failed", "completed"),
        default="none",
        help="which dates that already have a run are run again (default: none)",
    )
    again("--rerun-failed-tasks", dest="again", action="store_const", const="failed", help="the same as `failed`")
    again("--reset-dagruns", dest="again", action="store_const", const="completed", help="the same as `completed`")
    add("-dr", "--dry-run", action="store_true", help="only list the logical dates")
    add("--continue-on-failures", "--run-on-latest-version", action="store_true", help=SUPPRESS)  # Always so.
    for shared in (progress.TIMEOUT, YES, cluster, output()):
        shared(parser)


@command(
    DAG_ID,
    option("--wait", action=BooleanOptionalAction, default=True, help="wait until it ends (the default)"),
    _options,
)
def backfill(args: Namespace) -> int:
    """Run a DAG for each of its schedule's logical dates in a range. The operator does the work, so Ctrl-C stops
    only the waiting. After waiting, the exit status is 0 only if every run has succeeded."""
    if not (args.start_date or args.end_date):
        raise Failure("give the first logical date with -s, the last with -e, or both")
    api = connect(args)
    request = _request(api, args)
    dates = api.call("POST", _PATH + t"/dry_run", request)["backfills"]
    if not dates:
        hint = "" if args.again == "completed" else " --reset-dagruns also runs those that have a run."
        say(f"{args.dag_id} has no logical date to run in that range.{hint}")
    if args.dry_run or not dates:
        show(dates, args.output)
        return 0
    if args.again != "none":
        confirm(args, f"Run {counted(len(dates), 'date')}, and clear the runs that they already have?", dates)
    created = api.call("POST", _PATH, request)
    number = created["id"]
    say(f"Backfill {number} runs {counted(len(dates), 'date')}. `dagpod backfill cancel {number}` stops it.")
    if not (args.wait or args.timeout):
        show(created, args.output, columns([created], _COLUMNS))
        return 0
    ended = _follow(api, number, args.timeout)
    show(ended, args.output, columns([ended], "id dag_id total succeeded failed cancelled"))
    if ended["failed"]:
        say(f"See `dagpod dags list-runs {args.dag_id} --state failed`.")
    return 1 if ended["failed"] or ended["cancelled"] else 0


create = command(
    option("-d", "--dag-id", required=True), option("--wait", action="store_true", help="wait until it ends"), _options
)(backfill.run)


@command(option("-d", "--dag-id", help="only this DAG's"), cluster, output())
def list_backfills(args: Namespace) -> None:
    """List backfills, the latest first."""
    found = list(connect(args).items(_PATH, "backfills", dag_id=args.dag_id, order_by="-id"))
    show(found, args.output, columns(found, _COLUMNS))


@command(option("id", type=positive, metavar="ID"), YES, cluster, output())
def cancel(args: Namespace) -> None:
    """Start no more runs of a backfill."""
    api, path = connect(args), _PATH + t"/{args.id}"
    if not (found := api.get(path))["completed_at"]:  # Otherwise the server refuses.
        confirm(args, f"Cancel the backfill {args.id}?", columns([found], "dag_id from_date to_date running pending"))
    cancelled = api.call("PUT", path + t"/cancel")
    show(cancelled, args.output, columns([cancelled], _COLUMNS))


def _request(api: Client, args: Namespace) -> Json:
    return {
        "dag_id": args.dag_id,
        "from_date": aware(api, args.dag_id, args.start_date or args.end_date),
        "to_date": aware(api, args.dag_id, args.end_date or args.start_date),
        "run_backwards": args.run_backwards,
        "dag_run_conf": args.conf,
        "reprocess_behavior": args.again,
        "max_active_runs": args.max_active_runs or api.get(t"/api/v2/dags/{args.dag_id}")["max_active_runs"],
    }


def _follow(api: Client, number: int, seconds: int | None) -> Json:
    told = None
    for _ in progress.polls(api, seconds, f"the backfill {number}"):
        found: Json = api.get(_PATH + t"/{number}")
        if (news := ", ".join(f"{found[name]} {name}" for name in _COUNTS)) != told:
            say(told := news)
        if found["completed_at"]:
            break
    return found
