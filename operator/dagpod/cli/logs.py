"""`dagpod tasks logs`. Logs come from the database, so they outlive their Pods."""

import sys
from argparse import Namespace
from dataclasses import dataclass
from http import HTTPStatus

from dagpod.cli import progress
from dagpod.cli.client import Client, Json, Refusal, connect
from dagpod.cli.options import cluster, command, option, positive
from dagpod.cli.show import say
from dagpod.cli.source import DAG_ID
from dagpod.cli.subjects import MAP_INDEX, RUN_OR_LATEST, TASK_ID, dag_path, find_run, run_path

_PIECE = 4 << 20
_BYTES_PER_LINE = 256  # A first guess, for --tail.


@dataclass(frozen=True)
class _Piece:
    data: bytes
    start: int
    size: int  # Of the try's whole log so far.
    try_number: int
    latest_try: int
    complete: bool
    state: str


@dataclass(frozen=True)
class _Log:
    api: Client
    run: Json
    task_id: str
    map_index: int | None

    def read(self, try_number: int | None, offset: int, limit: int) -> _Piece:
        path = (
            t"/api/dagpod/dags/{self.run['dag_id']}/dagRuns/{self.run['dag_run_id']}/taskInstances/{self.task_id}/log"
        )
        query = {"map_index": self.map_index, "try_number": try_number, "offset": offset, "limit": limit}
        answer = self.api.request("GET", path, None, **query)
        start, size, number, latest = (
            int(answer.headers[f"X-Log-{name}"]) for name in ("Start", "Size", "Try", "Tries")
        )
        complete = answer.headers["X-Log-Complete"] == "true"
        return _Piece(answer.data, start, size, number, latest, complete, answer.headers["X-Task-State"])

    def copy(self, try_number: int, offset: int) -> _Piece:
        """Prints what there is from `offset` on, and returns the last piece."""
        while True:
            piece = self.read(try_number, offset, _PIECE)
            sys.stdout.buffer.write(piece.data)
            sys.stdout.buffer.flush()
            offset = piece.start + _PIECE
            if offset >= piece.size:
                return piece

    def start_of_last(self, lines: int, head: _Piece) -> int:
        """The offset at which the last lines start."""
        end, step = head.size - 1, lines * _BYTES_PER_LINE  # A line's end in the last byte starts no line.
        while end > 0:
            start = max(end - min(step, _PIECE), 0)
            data = self.read(head.try_number, start, end - start).data
            if data.count(b"\n") >= lines:
                return start + len(data.rsplit(b"\n", lines)[0]) + 1
            end, step, lines = start, step * 4, lines - data.count(b"\n")
        return 0


@command(
    DAG_ID,
    TASK_ID,
    RUN_OR_LATEST,
    option("-f", "--follow", action="store_true", help="go on, through retries, until the task has ended"),
    option("--try-number", "--try", type=positive, metavar="N", help="which try (default: the latest)"),
    option("--tail", type=positive, metavar="N", help="start with the last N lines"),
    MAP_INDEX,
    cluster,
)
def logs(args: Namespace) -> None:
    """Print a task instance's log."""
    api = connect(args)
    log = _Log(api, find_run(api, args.dag_id, args.run_name), args.task_id, args.map_index)
    head = _wait_for_a_try(log, args.try_number) if args.follow else log.read(args.try_number, 0, 0)
    if not head.try_number:
        run_id = log.run["dag_run_id"]
        say(f"{args.task_id} has had no try. See `dagpod why {args.dag_id} {run_id} {args.task_id}`.")
        return
    if head.latest_try > 1:
        say(f"--- try {head.try_number} of {head.latest_try} ---")
    offset = log.start_of_last(args.tail, head) if args.tail else 0
    if args.follow:
        _follow(log, head.try_number, offset)
    elif not log.copy(head.try_number, offset).size:
        say("The log is empty.")


def _wait_for_a_try(log: _Log, try_number: int | None) -> _Piece:
    """Or for the task to end without one. A task that has been cleared is about to have its next."""
    first = 0
    for _ in progress.polls(log.api):
        try:
            head = log.read(try_number, 0, 0)
        except Refusal as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND or not _may_appear(log):
                log.read(try_number, 0, 0)  # Refused again, unless it has appeared meanwhile.
            continue
        if try_number:
            return head
        first = first or head.try_number + (head.complete and head.state in ("none", "scheduled")) or 1
        if head.try_number >= first or head.state in progress.ENDED:
            break
    return log.read(first, 0, 0) if head.try_number >= first else head


def _may_appear(log: _Log) -> bool:
    """An instance has no row until its run starts or, if it is mapped, until its task is expanded."""
    api, path = log.api, run_path(log.run)
    if (run := api.get(path))["end_date"] or not api.find(dag_path(run["dag_id"]) + t"/tasks/{log.task_id}"):
        return False
    unexpanded = log.map_index is not None and api.find(path + t"/taskInstances/{log.task_id}")
    return not run["start_date"] or bool(unexpanded and unexpanded["state"] is None)


def _follow(log: _Log, try_number: int, offset: int) -> None:
    for _ in progress.polls(log.api):
        piece = log.copy(try_number, offset)
        offset = piece.size
        if piece.complete and piece.latest_try > try_number:
            try_number, offset = try_number + 1, 0
            say(f"--- try {try_number} ---")
        elif piece.complete and piece.state in progress.ENDED:
            say(f"--- {piece.state} ---")
            return
