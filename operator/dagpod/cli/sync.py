"""`dagpod sync`."""

import time
from argparse import Namespace
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from dagpod.cli.options import Failure, cluster, command, option, output, positive
from dagpod.cli.show import say, show
from dagpod.cli.source import suggestion
from dagpod.model.reasons import Reason
from dagpod.wire.sources import ALL_FILES, PRUNE_ANNOTATION, SYNC_ANNOTATION

if TYPE_CHECKING:
    from dagpod.kube.api import Api

type Json = dict[str, Any]


@command(
    option("name", nargs="?", metavar="NAME", help="a DagSource (default: each one in the namespace)"),
    option("--wait", action="store_true", help="wait until the commit is in force, and show the outcome"),
    option("--prune", action="store_true", help="confirm the prune that NAME's status shows as held"),
    option("--all-files", action="store_true", help="also import the files whose inputs in git are unchanged"),
    option("--timeout", type=positive, default=300, metavar="SECONDS", help="how long to wait (default: %(default)s)"),
    cluster,
    output(),
)
def sync(args: Namespace) -> int:
    """Make DagSources look for a new commit now, and import again the files that failed.
    With --wait, the exit status is 1 unless each is then ready."""
    from dagpod.cli.cluster import connected
    from dagpod.kube.kinds import DAG_SOURCE

    if args.prune and not args.name:
        raise Failure("--prune needs the name of a DagSource")
    with connected(args) as (api, namespace):
        found = {each["metadata"]["name"]: each for each in api.items(DAG_SOURCE, namespace)}
        if args.name and args.name not in found:
            raise Failure(f"there is no DagSource {args.name!r} in {namespace}{suggestion(args.name, found)}")
        if not found:
            raise Failure(f"there is no DagSource in the namespace {namespace}")
        chosen = [args.name] if args.name else sorted(found)
        for name in chosen:
            api.patch(DAG_SOURCE, found[name], *_request(found[name], args))
            say(f"Asked {name} to sync.")
        if not args.wait:
            return 0
        deadline = time.monotonic() + args.timeout
        rows = [_outcome(_wait(api, namespace, name, deadline)) for name in chosen]
    show(rows, args.output, [{key: value for key, value in row.items() if key != "errors"} for row in rows])
    return 0 if all(row["ready"] for row in rows) else 1


def _request(source: Json, args: Namespace) -> list[Json]:
    notes = {SYNC_ANNOTATION: (ALL_FILES if args.all_files else "") + uuid4().hex}
    if args.prune:
        if not (token := source.get("status", {}).get("pruneToken")):
            raise Failure(f"{args.name} holds no prune to confirm")
        notes[PRUNE_ANNOTATION] = token
    if "annotations" not in source["metadata"]:
        return [{"op": "add", "path": "/metadata/annotations", "value": notes}]
    return [
        {"op": "add", "path": f"/metadata/annotations/{key.replace('/', '~1')}", "value": notes[key]} for key in notes
    ]


def _wait(api: Api, namespace: str, name: str, deadline: float) -> Json:
    """An answer to a later request, by someone else, is an answer to ours too."""
    from dagpod.kube.kinds import DAG_SOURCE

    while source := api.get(DAG_SOURCE, namespace, name):
        status, metadata = source.get("status", {}), source["metadata"]
        ready = status.get("conditions", [{}])[0]
        if (
            status.get("lastRequest") == metadata.get("annotations", {}).get(SYNC_ANNOTATION)
            and status.get("observedGeneration") == metadata["generation"]
            and ready.get("status") != "Unknown"
        ):
            return source
        if time.monotonic() >= deadline:
            why = (
                ready.get("message") or "no operator has answered. Is dagpod running, and does it watch this namespace?"
            )
            raise Failure(f"{name} did not sync in time: {why}")
        time.sleep(0.5)
    raise Failure(f"the DagSource {name} was deleted")


def _outcome(source: Json) -> Json:
    """Also says what went wrong."""
    name, status = source["metadata"]["name"], source["status"]
    (ready,), errors = status["conditions"], status.get("errors", [])
    for error in errors:
        place = f"{error['file']}:{error['line']}" if error.get("line") else error["file"]
        say(f"{name}: {place}: error: {error['message']}")
    if unlisted := status.get("errorCount", 0) - len(errors):
        say(f"{name}: and {unlisted} more errors")
    if ready["status"] != "True" and ready["reason"] != Reason.IMPORT_FAILED:
        say(f"error: {name} is not ready: {ready.get('message')}")
    row = {
        "source": name,
        "ready": ready["status"] == "True",
        "reason": ready["reason"],
        "commit": status.get("commit"),
    }
    return row | {"workflows": status.get("workflows", 0), "errors": errors}
