"""Keeps each file's last import, and repeats only those whose inputs have changed.

A path is judged by its inode's times, which git leaves alone unless it rewrites the file.
"""

import os
import stat
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dagpod.compiler import discovery
from dagpod.compiler.children import Lost
from dagpod.compiler.compilation import Compilation, Reports, import_each
from dagpod.compiler.folder import Folder
from dagpod.syncer.link import Link
from dagpod.syncer.tracing import Trace, TracingImporter
from dagpod.wire.sources import Kind, fingerprint


@dataclass(frozen=True)
class _Entry:
    paths: dict[str, object]
    values: dict[tuple[Kind, str], str]
    only_commit: str | None  # Set if what it depends on is not known.


class Cache:
    def __init__(self, tree: Path, link: Link) -> None:
        self._tree, self._link = tree, link
        self._entries: dict[str, _Entry] = {}
        self.reports: Reports = {}
        self.unread: list[str] = []
        self.imported: list[str] = []
        """By the latest compilation."""

    def forget(self, *, failures_only: bool) -> None:
        for name, report in self.reports.items():
            if not failures_only or isinstance(report, Lost) or "error" in report:
                self._entries.pop(name, None)

    def check_values(self) -> tuple[bool, str | None]:
        """Forgets the files whose Variables have changed. Says whether any has, and what the operator last received."""
        keys = sorted({key for entry in self._entries.values() for key in entry.values})
        found = self._link.lookup(keys)
        now = dict(zip(keys, map(fingerprint, found["values"]), strict=True))
        stale = [name for name, entry in self._entries.items() if not entry.values.items() <= now.items()]
        for name in stale:
            del self._entries[name]
        return bool(stale), found["compiled"]

    def imports(self, commit: str, files: list[str], folder: Folder, compilation: Compilation) -> Reports:
        look = cache(_look)

        def holds(name: str) -> bool:
            entry = self._entries.get(name)
            if entry is None or entry.only_commit not in (None, commit):
                return False
            return all(look(path) == seen for path, seen in entry.paths.items())

        self._entries = {name: self._entries[name] for name in files if holds(name)}
        self.reports = {name: self.reports[name] for name in self._entries}
        self.imported = [name for name in files if name not in self._entries]
        settings = compilation.settings
        importer = TracingImporter(compilation.root.resolve(), settings, self._tree, self._link)
        for name, answer in import_each(self.imported, importer).items():
            lost = answer, Trace(paths=[], values=[], opaque=True)
            self.reports[name], trace = lost if isinstance(answer, Lost) else answer
            self._entries[name] = _Entry(
                {sys.intern(path): look(path) for path in trace["paths"]},
                {(kind, key): seen for kind, key, seen in trace["values"]},
                commit if trace["opaque"] else None,
            )
        self.unread = sorted(set(discovery.candidates(folder.files, settings.syntax)) - set(files))
        return self.reports


def _look(path: str) -> object:
    try:
        if path.endswith("/"):
            with os.scandir(path) as entries:
                return fingerprint(sorted((entry.name, entry.is_dir()) for entry in entries))
        status = Path(path).stat()
    except OSError, ValueError:
        return None
    return stat.S_ISDIR(status.st_mode) or (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
