"""Carries a task's output, masked, to stdout and to the operator.

The operator gets each byte once and in order: a piece is dropped from memory only when it has been
accepted. While too much waits, `full` tells the supervisor to stop reading, which slows the task
down instead of losing its output. Past the size limit only the tail is kept, and sent at the end.
"""

import codecs
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from dagpod.runner.client import Gone
from dagpod.sdk.runtime.masking import MaskedStream, masker
from dagpod.sdk.runtime.output import stamped
from dagpod.sdk.runtime.session import Line, Refused
from dagpod.wire import limits

if TYPE_CHECKING:
    from threading import Thread

_SEND_AFTER_SECONDS = 0.5
_PIECE_BYTES = 512 * limits.KIB
_WAITING_BYTES = 16 * limits.MIB
_NOTE_BYTES = 200


def write_out(data: bytes) -> None:
    with suppress(OSError):  # The operator's copy matters more than a closed stdout.
        while data:
            data = data[os.write(1, data) :]


def _whole(data: bytes | bytearray) -> bytes:
    """Without the parts of a character at either end."""
    return data.decode(errors="ignore").encode()


class Log:
    def __init__(self, line: Line, wake: Callable[[], None], limit: int = limits.LOG_BYTES) -> None:
        self._line = line
        self._wake = wake  # Called from the sending thread when it is done.
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._masked = MaskedStream(masker)
        self._tail_size = limit // 64
        self._head_room = limit - self._tail_size - _NOTE_BYTES
        self._tail = bytearray()
        self._left_out = 0
        self._waiting: deque[bytes] = deque()
        self._queued = self._sent = 0  # Each is written by one thread only.
        self._due: float | None = None
        self._sender: Thread | None = None
        self._sending = False

    @property
    def full(self) -> bool:
        return self._queued - self._sent > _WAITING_BYTES

    def write(self, data: bytes, *, final: bool = False) -> None:
        data = self._masked.feed(self._decoder.decode(data, final), final=final).encode()
        write_out(data)
        head = data if len(data) <= self._head_room else _whole(data[: self._head_room])
        self._head_room = self._head_room - len(data) if head is data else 0
        self._queue(head)
        self._tail += data[len(head) :]
        if (excess := len(self._tail) - self._tail_size - _NOTE_BYTES) > 0 or (self._left_out and data):
            excess += _NOTE_BYTES
            del self._tail[:excess]
            self._left_out += excess

    def say(self, message: str, level: str = "INFO") -> None:
        self.write(stamped(level, message + "\n").encode())

    def send_if_due(self) -> float | None:
        """Returns how long until it should be called again, if nothing else happens."""
        if self._sending or not self._waiting:
            return None
        now = time.monotonic()
        self._due = self._due or now + _SEND_AFTER_SECONDS
        if now < self._due and self._queued - self._sent < _PIECE_BYTES:
            return self._due - now
        from threading import Thread

        self._sending, self._due = True, None
        self._sender = Thread(target=self._send_in_background, daemon=True)
        self._sender.start()
        return None

    def close(self) -> tuple[int, str]:
        """Send all but a last small piece, and return that with its offset."""
        self.write(b"", final=True)
        if self._left_out:
            self._queue(f"\n[The log is over its size limit: {self._left_out} bytes are left out here.]\n".encode())
        tail = self._tail.decode(errors="ignore")
        for start in range(0, len(tail), _PIECE_BYTES // 4):
            self._queue(tail[start : start + _PIECE_BYTES // 4].encode())
        if self._sender:
            self._sender.join()
        while self._queued - self._sent > _PIECE_BYTES:
            self._send_piece()
        return self._sent, b"".join(self._waiting).decode()

    def _queue(self, data: bytes) -> None:
        if data:
            self._queued += len(data)
            self._waiting.append(data)

    def _send_in_background(self) -> None:
        try:
            self._send_piece()
            while self._queued - self._sent >= _PIECE_BYTES:
                self._send_piece()
        except Gone:
            pass
        finally:
            self._sending = False
            self._wake()

    def _send_piece(self) -> None:
        piece = bytearray()
        while self._waiting and len(piece) < _PIECE_BYTES:
            piece += self._waiting.popleft()
        try:
            self._line.post("log", bytes(piece), offset=str(self._sent))
        except Refused as refusal:
            write_out(stamped("WARNING", f"The operator refused part of the log: {refusal}\n").encode())
        finally:
            self._sent += len(piece)  # Also after a 410: the operator keeps the log of a try that it gave up.
