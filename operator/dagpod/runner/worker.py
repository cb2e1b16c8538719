"""The forked process that runs the user's code."""

import atexit
import faulthandler
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from dagpod.runner.attempt import Attempt
from dagpod.runner.client import Client, Gone
from dagpod.runner.link import Link
from dagpod.runner.outcomes import print_error
from dagpod.sdk.runtime import backend, process, session
from dagpod.sdk.runtime.masking import mask_secret, masker

if TYPE_CHECKING:
    from dagpod.wire.messages import Assignment

SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGALRM, signal.SIGCHLD)


def main(client: Client, assignment: Assignment, folder: str, output: int, link: Link) -> NoReturn:
    """Called with SIGNALS blocked. Never returns into the supervisor's code."""
    code = 1
    try:
        _detach(output)
        masker.on_new = lambda secret: link.note("secret", secret)
        process.watchers.append(lambda group, alive: link.note("group", {"id": group, "alive": alive}))
        client.on_gone = lambda: link.note("gone")
        _mask_environment()
        current = session.Session(assignment, client)
        session.begin(current)
        gc.freeze()
        gc.enable()
        with suppress(Gone):
            Attempt(current, link, folder).run()
        link.limit(0)
        atexit._run_exitfuncs()
        code = 0
    except BaseException as error:
        print_error(error)
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(BaseException):
                stream.flush()
        os._exit(code)


def _default_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)


def _detach(output: int) -> None:
    os.setpgid(0, 0)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _default_signals()
    os.register_at_fork(after_in_child=_default_signals)  # A pool ends its processes with SIGTERM: that is no kill.
    for source, targets in ((os.open(os.devnull, os.O_RDONLY), [0]), (output, [1, 2])):
        for target in targets:
            os.dup2(source, target)
        os.close(source)
    sys.stdout, sys.stderr = (
        open(number, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)  # noqa: SIM115
        for number in (1, 2)
    )
    faulthandler.enable()


def _mask_environment() -> None:
    """A command can print these without ever asking for the Connection or the Variable."""
    for name, text in os.environ.items():
        if name.startswith(backend.VARIABLE_PREFIX):
            from dagpod.sdk.runtime.variable import mask_variable

            mask_variable(name, text)
        elif name.startswith(backend.CONNECTION_PREFIX):
            from dagpod.sdk.runtime.connection import Connection

            try:
                Connection.parse(name, text)
            except Exception:
                mask_secret(text)
        elif name.startswith("AIRFLOW__"):
            mask_secret(text, name)
