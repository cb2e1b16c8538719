"""Running each of many jobs in a forked process of its own, a few at a time.

A DAG file may hang, exit, crash or change any global, and must not touch the next file by it. A
fork costs milliseconds, because the child starts with all that the parent has imported. Each child
leads a process group, so whatever it started ends with it.
"""

import gc
import json
import os
import selectors
import signal
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

type Answer = Callable[[Any], NoReturn]  # Hands JSON to the parent, and ends the child.


@dataclass(frozen=True)
class Lost:
    """The child gave no answer."""

    timed_out: bool
    exit_code: int  # Negative for a signal.


@dataclass
class _Child:
    job: str
    pid: int
    pipe: int
    deadline: float
    received: bytearray = field(default_factory=bytearray)


def run_each(jobs: Iterable[str], work: Callable[[str, Answer], None], seconds: float) -> Iterator[tuple[str, Any]]:
    """Yields each job with its answer, or with Lost, in the order in which they end."""
    waiting = deque(jobs)
    running: list[_Child] = []
    width = min(os.process_cpu_count() or 1, 8)
    gc.freeze()  # A collection in a child would otherwise copy every page of the parent's.
    try:
        while waiting or running:
            while waiting and len(running) < width:
                running.append(_start(waiting.popleft(), work, seconds))
            for child in _ended(running):
                running.remove(child)
                exit_code = _end(child)
                if child.received.endswith(b"\n"):
                    yield child.job, json.loads(child.received)
                else:
                    yield child.job, Lost(time.monotonic() >= child.deadline, exit_code)
    finally:
        gc.unfreeze()
        for child in running:
            _end(child)


def _start(job: str, work: Callable[[str, Answer], None], seconds: float) -> _Child:
    reader, writer = os.pipe()
    sys.stdout.flush()
    sys.stderr.flush()
    if pid := os.fork():
        os.close(writer)
        return _Child(job, pid, reader, time.monotonic() + seconds)
    child = os.getpid()

    def answer(value: Any) -> NoReturn:
        with suppress(OSError, ValueError, RuntimeError):
            sys.stderr.flush()
        if os.getpid() == child:  # Not a process that the job forked.
            with os.fdopen(writer, "w") as pipe:
                pipe.write(json.dumps(value) + "\n")
        os._exit(0)

    try:
        os.setsid()
        os.close(reader)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)  # The parent's stdout is for results.
        sys.stdout = sys.stderr
        work(job, answer)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _ended(running: list[_Child]) -> list[_Child]:
    """Reads for a moment. A pipe can outlive its child, in a process that the child forked."""
    with selectors.PollSelector() as selector:
        for child in running:
            selector.register(child.pipe, selectors.EVENT_READ)
        gone = [child for child in running if os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)]
        readable = {key.fd for key, _ in selector.select(0.1)}
    ended = []
    for child in running:
        if child.pipe in readable:
            data = os.read(child.pipe, 1 << 20)
            child.received += data
            if not data or data.endswith(b"\n"):
                ended.append(child)
        elif child in gone or time.monotonic() >= child.deadline:
            ended.append(child)
    return ended


def _end(child: _Child) -> int:
    os.close(child.pipe)
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError, PermissionError):
            kill(child.pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
