"""Runs a command with its output in the task's log.

A command has a process group of its own, so that it can be ended with all its children, and it does not
outlive an interrupted `run`. `subprocess` and `tempfile` are avoided: importing them takes longer
than a short command does.
"""

import codecs
import os
import select
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress

from dagpod.wire import limits

_GRACE_SECONDS = 10

# Told each command's process group when it starts (True) and once it is empty (False).
watchers: list[Callable[[int, bool], None]] = []


@contextmanager
def scratch_folder() -> Iterator[str]:
    path = f"{os.environ.get('TMPDIR') or '/tmp'}/dagpod-{os.urandom(8).hex()}"
    os.mkdir(path, 0o700)
    try:
        yield path
    finally:
        try:
            os.rmdir(path)
        except OSError:
            import shutil

            shutil.rmtree(path, ignore_errors=True)


def signal_group(group: int, number: int) -> bool:
    """Whether the group had a process to take the signal."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
        return True
    return False


class Command:
    def __init__(self) -> None:
        self._pid: int | None = None
        self._terminated = False

    def run(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None, cwd: str | None = None, encoding: str = "utf-8"
    ) -> tuple[int, str]:
        """The exit code, negative for a signal, and the last line of output. The default folder is a new one."""
        decoder = codecs.getincrementaldecoder(encoding)("backslashreplace")
        with scratch_folder() if cwd is None else nullcontext(cwd) as folder:
            pid, output = self._start(argv, os.environ if env is None else env, folder)
            try:
                line = _last_line(_echo(output, decoder))
                return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), line
            except BaseException:
                self.terminate()
                for _ in _echo(output, decoder, until=time.monotonic() + _GRACE_SECONDS):
                    pass
                signal_group(pid, signal.SIGKILL)
                with suppress(ChildProcessError):
                    os.waitpid(pid, 0)
                raise
            finally:
                self._pid = None
                os.close(output)
                for watcher in watchers:
                    watcher(pid, signal_group(pid, 0))

    def terminate(self) -> None:
        if self._pid and not self._terminated:
            self._terminated = True
            signal_group(self._pid, signal.SIGTERM)

    def _start(self, argv: Sequence[str], env: Mapping[str, str], folder: str) -> tuple[int, int]:
        output, sink = os.pipe()
        try:
            with chdir(folder):
                pid = os.posix_spawnp(
                    argv[0],
                    list(argv),
                    env,
                    file_actions=[(os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_DUP2, sink, 2)],
                    setpgroup=0,
                    setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
                )
        finally:
            os.close(sink)
        self._pid, self._terminated = pid, False
        for watcher in watchers:
            watcher(pid, True)
        return pid, output


def _echo(output: int, decoder: codecs.IncrementalDecoder, until: float | None = None) -> Iterator[str]:
    """Copies the output to the log, and yields it, up to its end or a deadline."""
    while until is None or ((left := until - time.monotonic()) > 0 and select.select([output], [], [], left)[0]):
        data = os.read(output, 64 * limits.KIB)
        text = decoder.decode(data, final=not data)
        sys.stdout.write(text)
        sys.stdout.flush()
        yield text
        if not data:
            return


def _last_line(pieces: Iterator[str]) -> str:
    """Of a line too long for an XCom, only enough is kept to have it refused."""
    line: list[str] = []
    size = 0
    for piece in filter(None, pieces):
        start = piece.rfind("\n", 0, -1) + 1
        if start or (line and line[-1].endswith("\n")):
            line, size = [], 0
        if size > limits.XCOM_BYTES:
            line.pop()
        line.append(piece[start:])
        size += len(piece) - start
    if line and not line[-1].endswith("\n"):
        sys.stdout.write("\n")
    return "".join(line).rstrip()
