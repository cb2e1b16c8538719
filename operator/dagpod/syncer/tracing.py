"""Imports a DAG file and notes all that its result could depend on in the repository, and which Variables.

It sees what goes through Python: files opened, folders listed, paths tested and modules looked for. A file
that starts another program is taken to depend on the whole commit.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NoReturn, TypedDict

from dagpod.compiler.children import Answer
from dagpod.compiler.importing import Importer, Inputs
from dagpod.compiler.settings import Settings
from dagpod.sdk.runtime import backend
from dagpod.syncer.link import Link
from dagpod.wire.sources import Kind, fingerprint

_PROGRAM_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.exec", "sqlite3.connect"}


class Trace(TypedDict):
    paths: list[str]  # One that ends in a slash was listed.
    values: list[tuple[Kind, str, str]]  # Each Variable and Connection, with the fingerprint of its value.
    opaque: bool


class TracingImporter(Importer):
    """It answers with the report and its Trace."""

    variable_advice = "set it in this namespace"

    def __init__(self, root: Path, settings: Settings, tree: Path, link: Link) -> None:
        super().__init__(root, settings, Inputs())
        self._tree = tree
        self._remote = _Remote(link)

    def provider(self, asked: list[str]) -> backend.Backend:
        return self._remote

    def run(self, name: str, answer: Answer) -> None:
        watcher = _Watcher(self._tree)

        def answer_with_trace(report: Any) -> NoReturn:
            values = [(kind, key, seen) for (kind, key), seen in self._remote.seen.items()]
            answer([report, Trace(paths=list(watcher.paths), values=values, opaque=watcher.opaque)])

        watcher.install()
        super().run(name, answer_with_trace)


class _Remote(backend.Memory):
    """What a file sets while it is imported lasts only for that import."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self.seen: dict[tuple[Kind, str], str] = {}

    def get_variable(self, key: str) -> str | None:
        return self.variables[key] if key in self.variables else self._ask("variable", key)

    def get_connection(self, conn_id: str) -> str | None:
        return self._ask("connection", conn_id)

    def _ask(self, kind: Kind, key: str) -> str | None:
        self.seen[kind, key] = ""  # If the import times out meanwhile, no value matches this.
        (value,) = self._link.lookup([(kind, key)])["values"]
        self.seen[kind, key] = fingerprint(value)
        return value


class _Watcher:
    def __init__(self, tree: Path) -> None:
        self._inside = f"{tree}/"
        self.paths: set[str] = set()
        self.opaque = False

    def install(self) -> None:
        """For good: the process ends with the import."""
        sys.addaudithook(self._hear)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for name in ("stat", "lstat", "access"):  # These raise no audit event.
            setattr(os, name, self._noting(getattr(os, name)))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Notes where a new file would change what this import finds."""
        module = name.rpartition(".")[2]
        for folder in sys.path if path is None else path:
            if f"{folder}/".startswith(self._inside):
                for ending in ("", ".py", "/__init__.py"):
                    self._note(f"{folder}/{module}{ending}")

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            # The import system lists the folder too, but `find_spec` knows what it is looking for.
            if not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
                self._note(arguments[0] or ".", "/")
        elif event in _PROGRAM_EVENTS:
            self.opaque = True

    def _noting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def noted(path: Any, *arguments: Any, **keywords: Any) -> Any:
            self._note(path)
            return function(path, *arguments, **keywords)

        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if function in able:
                able.add(noted)
        return noted

    def _note(self, path: object, ending: str = "") -> None:
        if isinstance(path, str | bytes | os.PathLike):
            whole = os.fsdecode(path)
            if not whole.startswith("/"):
                whole = f"{Path.cwd()}/{whole}"
            if f"{whole}/".startswith(self._inside):
                self.paths.add(whole.rstrip("/") + ending)
