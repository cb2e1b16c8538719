"""Runs the worker, and answers for it whatever becomes of it.

The worker writes its output to one pipe, and JSON notes to another: secrets, process groups, its
deadline and, in parts, its result. Notes are read after each piece of output and before it is
masked, so a secret is always known by the time that it is printed. The result is reported only
when the worker and all that it started are gone, so that a retry never runs beside them.
"""

import json
import os
import select
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dagpod.runner import worker
from dagpod.runner.client import Client, Gone
from dagpod.runner.link import TERMINATED, Link
from dagpod.runner.logs import Log
from dagpod.runner.memory import MemoryWatch
from dagpod.sdk.runtime.masking import masker, redact
from dagpod.sdk.runtime.process import scratch_folder, signal_group
from dagpod.sdk.runtime.session import Refused
from dagpod.wire import limits

if TYPE_CHECKING:
    from dagpod.wire.messages import Assignment, Result

# Kubernetes kills the Pod 30 seconds after SIGTERM, unless told otherwise.
_STOP_SECONDS = 15  # For on_kill and callbacks.
_CALLBACK_SECONDS = 7  # For the callbacks of a worker that then had to be killed.
_REPORT_SECONDS = 28
_MESSAGE_LENGTH = 1000
_GOOD_OUTCOMES = ("success", "skipped", "reschedule", "deferred")


class Supervisor:
    def __init__(self, client: Client, assignment: Assignment) -> None:
        self._client = client
        self._assignment = assignment
        self._wakeups, self._waker = os.pipe()
        self._log = Log(client, self._wake)
        self._memory = MemoryWatch()
        self._result: Any = {}
        self._xcoms: dict[str, str] = {}
        self._groups: set[int] = set()
        self._notes = bytearray()
        self._deadline: float | None = None
        self._stop_deadline: float | None = None
        self._terminated = self._gone = False

    def run(self) -> int:
        os.set_blocking(self._waker, False)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGALRM, lambda *_: os._exit(1))  # Pod status tells what could not be reported.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._on_terminate)
        self._client.on_gone = self._on_gone
        with scratch_folder() as folder:
            code = self._work(self._assignment, folder)
            if "outcome" not in self._result:
                self._result |= self._explain_death(code)
                self._run_callbacks(folder)
        if self._result["outcome"] not in _GOOD_OUTCOMES:
            self._log.say(self._result["message"], "ERROR")
        try:
            self._report(self._result)
        except Gone, Refused:
            return 1
        return 0 if self._result["outcome"] in _GOOD_OUTCOMES else 1

    def _wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._waker, b"\0")

    def _on_terminate(self, *_: object) -> None:
        if not self._terminated:
            self._terminated = True
            signal.alarm(_REPORT_SECONDS)

    def _on_gone(self) -> None:
        self._gone = True
        self._wake()

    def _work(self, assignment: Assignment, folder: str) -> int:
        """Run a worker to its end, and return its exit code."""
        (output, output_sink), (notes, notes_sink), (leash_end, leash) = os.pipe(), os.pipe(), os.pipe()
        # Held back until the worker has its own handlers.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, worker.SIGNALS)
        if not (pid := os.fork()):
            for end in (output, notes, leash, self._wakeups, self._waker):
                os.close(end)
            worker.main(self._client, assignment, folder, output_sink, Link(notes_sink, leash_end, self._memory))
        with suppress(PermissionError, ProcessLookupError):
            os.setpgid(pid, pid)  # The worker does so too, since either may come first.
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        for end in (output_sink, notes_sink, leash_end):
            os.close(end)
        for end in (output, notes):
            os.set_blocking(end, False)
        code = self._watch(pid, output, notes, leash)
        self._kill_all(pid)
        # A pipe holds at most 1 MiB. A process that got away must not keep the report waiting.
        for _ in range(16):
            if not self._carry(output, notes):
                break
        return code

    def _watch(self, pid: int, output: int, notes: int, leash: int) -> int:
        open_pipes = {output, notes}
        while (code := _reap(pid)) is None:
            if (self._terminated or self._gone) and self._stop_deadline is None:
                self._stop(pid, leash)
            deadline = self._stop_deadline or self._deadline
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                self._kill_all(pid)
                left = None
            waits = [wait for wait in (left, self._log.send_if_due()) if wait is not None]
            pipes = open_pipes - {output} if self._log.full and not self._gone else open_pipes
            ready = select.select([self._wakeups, *pipes], [], [], min(waits, default=None))[0]
            if self._wakeups in ready:
                os.read(self._wakeups, 4096)
            if notes in ready and not self._read_notes(notes):
                open_pipes.discard(notes)
            if output in ready and not self._carry(output, notes):
                open_pipes.discard(output)
        return code

    def _carry(self, output: int, notes: int) -> bool:
        data = b""
        with suppress(BlockingIOError):
            data = os.read(output, 64 * limits.KIB)
        self._read_notes(notes)
        self._log.write(data)
        return bool(data)

    def _read_notes(self, notes: int) -> bool:
        """Whether more may come."""
        data = b"\n"
        with suppress(BlockingIOError):
            while data := os.read(notes, 64 * limits.KIB):
                self._notes += data
        *lines, self._notes = self._notes.split(b"\n")
        for line in lines:
            self._take(*json.loads(line))
        return bool(data)

    def _take(self, kind: str, content: Any) -> None:
        match kind:
            case "secret":
                masker.add(content)
            case "group":
                (self._groups.add if content["alive"] else self._groups.discard)(content["id"])
            case "deadline":
                self._deadline = None if content is None else time.monotonic() + content
            case "xcoms":
                self._xcoms = content
            case "result" if "outcome" not in self._result:
                self._result |= content
            case "gone":
                self._gone = True

    def _stop(self, pid: int, leash: int) -> None:
        self._stop_deadline = time.monotonic() + _STOP_SECONDS
        with suppress(BrokenPipeError):
            os.write(leash, b"\0")
        signal_group(pid, signal.SIGTERM)

    def _kill_all(self, pid: int) -> None:
        for group in (pid, *self._groups):
            signal_group(group, signal.SIGKILL)
        self._groups.clear()
        if os.getpid() == 1:  # Every other process in the container is the task's, whichever group it went to.
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)

    def _explain_death(self, code: int) -> Result:
        """The result of a worker that gave none."""
        if self._stop_deadline is not None:
            return {"outcome": "failed", "reason": "Terminated", "message": TERMINATED}
        if self._deadline is not None and time.monotonic() >= self._deadline:
            return {
                "outcome": "failed",
                "reason": "TimedOut",
                "message": "The task ran past its time-out, and was killed",
            }
        if verdict := self._memory.verdict():
            return {"outcome": "failed", "reason": "OutOfMemory", "message": verdict}
        how = f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        return {
            "outcome": "failed",
            "reason": "Error",
            "message": f"The task's process {how} before the task had ended",
        }

    def _run_callbacks(self, folder: str) -> None:
        """Those of a worker that died get a new one."""
        task, instance = self._assignment["task"], self._assignment["instance"]
        if self._gone or self._assignment["purpose"] != "task" or not (task and instance):
            return
        event = "retry" if instance["try_number"] <= instance["max_tries"] else "failure"
        if event in task["callbacks"]:
            self._deadline = None
            self._stop_deadline = self._stop_deadline and time.monotonic() + _CALLBACK_SECONDS
            assignment: Any = {**self._assignment, "purpose": f"task_{event}", "cause": self._result["message"]}
            self._work(assignment, folder)

    def _report(self, result: Result) -> None:
        offset, rest = self._log.close()
        for key in result.keys() & {"message", "rendered", "map_label"}:
            result[key] = redact(result[key])  # type: ignore[literal-required]
        if "message" in result:
            result["message"] = " ".join(result["message"].split())[:_MESSAGE_LENGTH]
        finish = {"result": result, "xcoms": self._xcoms, "log_offset": offset, "log": rest}
        try:
            self._client.post("finish", json.dumps(finish).encode())
        except Refused as refusal:
            self._result = {"outcome": "failed", "reason": "Error", "message": f"The result was refused: {refusal}"}
            self._client.post("finish", json.dumps({**finish, "result": self._result, "xcoms": {}}).encode())


def _reap(worker_pid: int) -> int | None:
    """The worker's exit code once it has ended. As PID 1 we also collect the orphans of the whole container."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == worker_pid:
            return os.waitstatus_to_exitcode(ended[1])
    return None
