"""`dagpod dags`: the commands about runs."""

from argparse import Namespace
from itertools import islice

from dagpod.cli import progress, subjects
from dagpod.cli.client import Client, Json, connect
from dagpod.cli.confirming import YES, confirm
from dagpod.cli.options import cluster, command, json_object, option, output, positive, time
from dagpod.cli.show import columns, counted, say, show
from dagpod.cli.source import DAG_ID
from dagpod.cli.subjects import END, RUN, RUN_OR_LATEST, START, aware, dag_path, find_run, run_path


@command(
    DAG_ID,
    option("-c", "--conf", type=json_object, metavar="JSON", help="the run's conf, and values for its params"),
    option("-r", "--run-id", help="default: manual__ and the time"),
    option("-e", "-l", "--logical-date", "--exec-date", type=time, metavar="TIME", help="default: now"),
    option("--note", help="a remark to keep with the run"),
    option("-w", "--wait", action="store_true", help="show the run's progress until it ends"),
    progress.TIMEOUT,
    cluster,
    output(),
)
def trigger(args: Namespace) -> int:
    """Start a run. With --wait, the exit status is 0 only if it succeeds. Ctrl-C stops the waiting, not the run."""
    api = connect(args)
    date = aware(api, args.dag_id, args.logical_date)
    request = {"dag_run_id": args.run_id, "logical_date": date, "conf": args.conf, "note": args.note}
    run = api.call("POST", dag_path(args.dag_id) + t"/dagRuns", request)
    if waits := args.wait or args.timeout:
        run = progress.follow(api, run, args.timeout)
    show(run, args.output, _rows([run]))
    return 1 if waits and run["state"] != "success" else 0


@command(
    option("dag_id", nargs="?", metavar="DAG_ID", help="default: every DAG"),
    option("-d", "--dag-id", dest="flagged", metavar="DAG_ID", help="the same, as Airflow 2 takes it"),
    option("--state", action="append", type=str.lower, choices=("queued", "running", "success", "failed")),
    option("--no-backfill", action="store_true", help="leave out the runs of backfills"),
    START,
    END,
    option("--limit", type=positive, metavar="N", help="only the latest N"),
    cluster,
    output(),
)
def list_runs(args: Namespace) -> None:
    """List runs, the latest first."""
    api, dag_id = connect(args), args.flagged or args.dag_id
    first, last = (aware(api, dag_id, date) for date in (args.start_date, args.end_date))
    filters = {"state": args.state, "logical_date_gte": first, "logical_date_lte": last}
    found = api.items(dag_path(dag_id or "~") + t"/dagRuns", "dag_runs", order_by="-logical_date", **filters)
    runs = list(islice((run for run in found if not (args.no_backfill and run["run_type"] == "backfill")), args.limit))
    show([_as_airflow_lists(run) for run in runs], args.output, _rows(runs))
    if not runs:
        say("No run was found.")


@command(DAG_ID, RUN_OR_LATEST, cluster)
def state(args: Namespace) -> None:
    """Print a run's state: queued, running, success or failed."""
    print(find_run(connect(args), args.dag_id, args.run_name)["state"])


@command(DAG_ID, RUN, YES, cluster, output())
def cancel(args: Namespace) -> None:
    """Stop a run and its Pods. It ends as failed."""
    api = connect(args)
    run = find_run(api, args.dag_id, args.run_name)
    if not run["end_date"]:  # Otherwise the server refuses.
        _confirm(api, args, run, f"Cancel the run {run['dag_run_id']}")
    run = api.call("POST", t"/api/dagpod/dags/{args.dag_id}/dagRuns/{run['dag_run_id']}/cancel")
    show(run, args.output, _rows([run]))


@command(DAG_ID, RUN, option("state", choices=("success", "failed")), YES, cluster, output())
def mark(args: Namespace) -> None:
    """End a run now. As a success, all its tasks succeed. As failed, those that have not ended are stopped."""
    api = connect(args)
    run = find_run(api, args.dag_id, args.run_name)
    action = f"Mark the run {run['dag_run_id']} as {args.state}"
    _confirm(api, args, run, action, all_but_successes=args.state == "success")
    run = api.call("PATCH", run_path(run), {"state": args.state})
    show(run, args.output, _rows([run]))


def _confirm(api: Client, args: Namespace, run: Json, action: str, *, all_but_successes: bool = False) -> None:
    spared = {"success", "removed"} if all_but_successes else progress.ENDED
    instances = [] if args.yes else api.items(run_path(run) + t"/taskInstances", "task_instances")
    touched = subjects.rows([each for each in instances if each["state"] not in spared], "state")
    confirm(args, f"{action}, which changes {counted(len(touched), 'task instance')}?", touched)


def _as_airflow_lists(run: Json) -> Json:
    """Scripts read these two names from `airflow dags list-runs`."""
    return run | {"run_id": run["dag_run_id"], "execution_date": run["logical_date"]}


def _rows(runs: list[Json]) -> list[Json]:
    return columns(map(_as_airflow_lists, runs), "dag_id run_id state logical_date start_date end_date")
