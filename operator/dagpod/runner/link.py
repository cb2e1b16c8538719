"""The worker's end of its pipes to the supervisor."""

import json
import os
import select
from _thread import RLock
from typing import TYPE_CHECKING, Any

from dagpod.runner.memory import MemoryWatch

if TYPE_CHECKING:
    from dagpod.wire.messages import Result

TERMINATED = "The task was told to stop (SIGTERM)"
_TIMEOUT_GRACE_SECONDS = 15


def _storable(value: Any) -> Any:
    """Postgres stores neither NUL nor half a surrogate pair."""
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


class Link:
    def __init__(self, notes: int, leash: int, memory: MemoryWatch) -> None:
        self._notes = notes
        self._leash = leash
        self._lock = RLock()
        self.memory = memory

    def note(self, kind: str, content: Any = None) -> None:
        data = json.dumps([kind, content]).encode() + b"\n"
        with self._lock:
            while data:
                data = data[os.write(self._notes, data) :]

    def report(self, result: Result | dict[str, Any]) -> None:
        """Parts add up, until one has an outcome."""
        self.note("result", _storable(result))

    def limit(self, seconds: float | None) -> None:
        """Have the supervisor kill this process if a time-out from now fails to stop it."""
        self.note("deadline", None if seconds is None else seconds + _TIMEOUT_GRACE_SECONDS)

    @property
    def told_to_stop(self) -> bool:
        """True even if the task has replaced our handler for SIGTERM."""
        poller = select.poll()
        poller.register(self._leash, select.POLLIN)
        return bool(poller.poll(0))
