"""`dagpod import airflow`: from an Airflow database, through the operator's API."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from contextlib import closing
from datetime import UTC
from fnmatch import fnmatchcase
from http import HTTPStatus
from pathlib import Path

from dagpod.cli import options
from dagpod.cli.client import Client, Json, Refusal, connect
from dagpod.cli.import_settings import copy_settings
from dagpod.cli.options import Failure, command
from dagpod.cli.show import counted, printable, say, show
from dagpod.cli.source import suggestion
from dagpod.importer import history, settings
from dagpod.importer.source import Source, Unreadable
from dagpod.model.reasons import Reason

_URL_VARIABLE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"
_PARTS = ("history", "pools", "variables", "connections")
_COUNTS = ("added", "updated", "unchanged", "kept")
_STEPS = {
    "unknown": "dagpod does not have it: apply it paused, then import again",
    "in_airflow": "pause it in Airflow, then import again",
    "in_both": "it is active in both, so runs happen twice: pause it in one",
    "unfinished": "let Airflow end its unfinished runs and import again, or clear them here",
    "ready": "unpause it here",
    "moved": "none: it runs here",
}


def _parts(text: str) -> set[str]:
    if unknown := (chosen := {part.strip().lower() for part in text.split(",")}) - set(_PARTS):
        raise ArgumentTypeError(f"{min(unknown)!r} is not one of {', '.join(_PARTS)}")
    return chosen


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("url", nargs="?", metavar="URL", help=f"of Airflow's database (default: ${_URL_VARIABLE})")
    add(
        "--fernet-key-file", metavar="FILE", help=f"- for standard input (default: the key in ${settings.KEY_VARIABLE})"
    )
    add("-d", "--dag", action="append", metavar="PATTERN", help="only these DAGs' history; may be repeated")
    add("--only", type=_parts, default=set(_PARTS), metavar="PARTS", help=f"some of {','.join(_PARTS)}")
    add("--since", type=options.time, metavar="TIME", help="leave out earlier runs, but for the last scheduled one")
    add("--overwrite", action="append", default=[], metavar="PATTERN", help="replace these settings where they differ")
    add("--dry-run", action="store_true", help="show what would happen, and change nothing")


@command(_arguments, options.output(), options.cluster)
def import_airflow(args: Namespace) -> int:
    """Copy run history, pauses, pools, Variables and Connections from an Airflow 2 or 3 database, which is only read.

    It can be repeated. The exit status is 1 if anything was refused.
    """
    if not (url := args.url or os.environ.get(_URL_VARIABLE)):
        raise Failure(f"give the URL of Airflow's database, as an argument or in {_URL_VARIABLE}")
    try:
        with closing(Source(url)) as source:
            found = settings.read(source, args.only, _key(args.fernet_key_file))
            chosen = _choose(history.pauses(source), args.dag) if "history" in args.only else {}
            api = connect(args)
            entries = list(copy_settings(api, found, args.overwrite, dry_run=args.dry_run))
            dags = [_copy_history(api, source, dag_id, paused, args) for dag_id, paused in chosen.items()]
    except Unreadable as error:
        raise Failure(str(error)) from None
    if args.output == "table":
        _show_tables(entries, dags)
    else:
        show({"dry_run": args.dry_run, "settings": entries, "dags": dags}, args.output)
    if args.dry_run:
        say("This was a dry run: nothing has changed.")
    named = [dag for dag in dags if dag["dag_id"] in (args.dag or ())]
    failed = any("refused" in (each.get("outcome"), each.get("status")) for each in entries + dags)
    return int(failed or any(dag["status"] == "unknown" for dag in named))


def _key(file: str | None) -> str:
    if file is None:
        return os.environ.get(settings.KEY_VARIABLE, "")
    try:
        return (sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()).decode("utf-8-sig", "replace")
    except OSError as error:  # Without the name, in case the key itself was given.
        raise Failure(f"cannot read the file that --fernet-key-file names: {error.strerror}") from None


def _choose(pauses: dict[str, bool], patterns: list[str] | None) -> dict[str, bool]:
    for pattern in patterns or ():
        if not any(fnmatchcase(dag_id, pattern) for dag_id in pauses):
            raise Failure(f"Airflow has no DAG {pattern!r}{suggestion(pattern, pauses)}")
    return {name: paused for name, paused in pauses.items() if any(fnmatchcase(name, p) for p in patterns or ["*"])}


def _copy_history(api: Client, source: Source, dag_id: str, paused: bool, args: Namespace) -> Json:
    counts = Counter(dict.fromkeys(_COUNTS, 0))
    unfinished: list[str] = []
    report: Json = {"dag_id": dag_id, "paused_in_airflow": paused, "unfinished_in_airflow": unfinished}
    since = args.since and args.since.replace(tzinfo=args.since.tzinfo or UTC)
    schedule: Json = {}
    try:
        for batch in history.batches(source, dag_id, since, lambda text: say(printable(f"warning: {dag_id}: {text}"))):
            body = {"runs": [run.model_dump(mode="json") for run in batch], "paused": paused, "dry_run": args.dry_run}
            answer = api.call("POST", t"/api/dagpod/dags/{dag_id}/history", body)
            counts.update(answer.pop("runs"))
            unfinished += (run.run_id for run in batch if not run.has_ended)
            schedule = schedule or answer  # The first batch has the last scheduled run.
    except Refusal as refusal:
        if refusal.status == HTTPStatus.NOT_FOUND:
            return report | dict(counts) | {"status": "unknown", "next_step": _STEPS["unknown"]}
        if refusal.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_CONTENT):
            raise
        return report | dict(counts) | {"status": "refused", "next_step": str(refusal)}
    status = _status(schedule["schedule_reason"], paused, bool(unfinished))
    step = schedule["schedule_message"] if status == "held" else _STEPS[status]
    return report | dict(counts) | schedule | {"status": status, "next_step": step}


def _status(reason: str, paused: bool, unfinished: bool) -> str:
    if reason == Reason.ACTIVE:
        return "moved" if paused else "in_both"
    if reason not in (Reason.PAUSED, Reason.SUSPENDED, Reason.BACKLOG_HELD):
        return "held"
    return "in_airflow" if not paused else "unfinished" if unfinished else "ready"


def _show_tables(entries: list[Json], dags: list[Json]) -> None:
    show([entry for entry in entries if entry["outcome"] != "unchanged"], "table")
    if same := sum(entry["outcome"] == "unchanged" for entry in entries):
        say(f"Already the same here: {counted(same, 'setting')}.")
    if dags and same < len(entries):
        print()
    rows = [
        {name: dag[name] for name in ("dag_id", *_COUNTS)}
        | {"unfinished": len(dag["unfinished_in_airflow"]), "next_run": dag.get("next_logical_date")}
        | {"next_step": dag["next_step"]}
        for dag in dags
    ]
    show(rows, "table")
