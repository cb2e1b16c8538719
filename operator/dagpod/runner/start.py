"""From the start of the process to the claim. No user code runs, and nothing is written, without one."""

import json
import os
import time
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from dagpod.runner.client import Client, Gone
from dagpod.runner.logs import write_out
from dagpod.runner.supervisor import Supervisor
from dagpod.sdk.runtime.output import stamped
from dagpod.sdk.runtime.session import Refused
from dagpod.wire.task_api import PRELOAD_VARIABLE, TOKEN_FILE_VARIABLE, URL_VARIABLE

if TYPE_CHECKING:
    from dagpod.wire.messages import Assignment

_BASH_LIBRARIES = ("dagpod.runner.bash", "dagpod.sdk.runtime.jinja", "dagpod.sdk.runtime.macros", "pendulum")
_LIBRARIES = {
    "bash": _BASH_LIBRARIES,
    "python": (*_BASH_LIBRARIES, "dagpod.runner.python", "dagpod.sdk.dag", "dagpod.sdk.operators.python"),
}
_DOUBTED_TOKEN_SECONDS = 30  # The API server may not know a new Pod's token yet, or the kubelet may be renewing it.


def main() -> int:
    try:
        client = Client(os.environ[URL_VARIABLE], _read_token)
        _read_token()
    except (KeyError, ValueError, OSError) as error:
        return _give_up(f"The runner needs {URL_VARIABLE} and {TOKEN_FILE_VARIABLE}: {error}")
    client.keep_trying = _Outage()
    try:
        assignment = _claim(client)
    except Gone:
        write_out(stamped("INFO", "This process is not needed, and has run nothing.\n").encode())
        return 0
    except Refused as refusal:
        return _give_up(f"The operator refused the claim: {refusal}")
    client.token = lambda: assignment["credential"]
    return Supervisor(client, assignment).run()


def _give_up(message: str) -> int:
    write_out(stamped("ERROR", message + "\n").encode())
    return 1


def _read_token() -> str:
    with open(os.environ[TOKEN_FILE_VARIABLE]) as file:
        return file.read().strip()


class _Outage:
    """Says now and then why the runner waits, and ends the wait of a process that a killed `dags test` left behind."""

    def __init__(self) -> None:
        self._runner, self._parent = os.getpid(), os.getppid()
        self._attempts = 0

    def __call__(self, problem: str) -> bool:
        if os.getpid() != self._runner:
            with suppress(ProcessLookupError):
                os.kill(self._runner, 0)
                return True
            return False
        self._attempts += 1
        if self._attempts % 30 == 5:
            write_out(stamped("WARNING", f"Waiting for the operator to answer: {problem}\n").encode())
        return os.getppid() == self._parent


def _claim(client: Client) -> Assignment:
    claim = json.dumps({"secret": os.urandom(16).hex()}).encode()
    libraries = list(_LIBRARIES.get(os.environ.get(PRELOAD_VARIABLE, ""), ()))
    doubts = 0
    while True:
        try:
            status, answer = client.exchange("claim", claim)
        except Refused as refusal:
            doubts += 1
            if refusal.status != 401 or doubts > _DOUBTED_TOKEN_SECONDS:
                raise
            time.sleep(1)
            continue
        if status != 202:
            assignment: Assignment = json.loads(answer)
            return assignment
        doubts = 0
        while libraries:
            with suppress(ImportError):  # The task will say so, if it needs that library.
                import_module(libraries.pop())
