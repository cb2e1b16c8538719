"""The volume through which the git container hands a commit to the other, which cannot write to it.

The note exists only while the tree is that of a whole commit, and the tree changes only under the lock.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dagpod.wire.sources import Fetched, Settings


class Shared:
    def __init__(self, settings: Settings) -> None:
        self._top = Path(settings["shared"]).resolve()
        self._note = self._top / "note.json"
        self.tree = self._top / "repository"
        self.folder = self.tree / settings["path"].strip("/")

    @contextmanager
    def locked(self) -> Iterator[None]:
        handle = os.open(self._top, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            fcntl.flock(handle, fcntl.LOCK_UN)  # A process that a DAG file left behind may still have the handle.
            os.close(handle)

    def read(self) -> Fetched | None:
        try:
            note: Fetched | None = json.loads(self._note.read_bytes())
        except FileNotFoundError:
            return None
        return note

    def write(self, note: Fetched | None) -> None:
        draft = self._note.with_suffix(".new")
        draft.write_text(json.dumps(note))
        draft.replace(self._note)
