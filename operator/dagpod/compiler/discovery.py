"""Which files of a folder are imported to look for DAGs: those that Airflow would import."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from dagpod.compiler.folder import glob_rules, matches_glob, text_lines
from dagpod.sdk.loading import PLUGINS
from dagpod.wire.bundle import File

_IGNORE_FILE = ".airflowignore"
_COMMENT = re.compile(r"\s*#.*")


def might_hold_dag(source: bytes) -> bool:
    """Airflow's safe mode, which also lets in files written against dagpod.sdk."""
    text = source.lower()
    return b"dagpod" in text or (b"airflow" in text and (b"dag" in text or b"asset" in text))


def candidates(files: dict[str, File], ignore_syntax: str | None) -> Iterator[str]:
    """With no syntax named, a line of .airflowignore counts both as a regular expression and as a glob."""
    ignore = _Ignore(files, ignore_syntax)
    for name in sorted(files):
        if name.endswith((".py", ".zip")) and not name.startswith(f"{PLUGINS}/") and not ignore.hides(name):
            yield name


def dag_files(files: dict[str, File], ignore_syntax: str | None) -> Iterator[str]:
    for name in candidates(files, ignore_syntax):
        content = files[name].content
        if any(map(might_hold_dag, [content] if name.endswith(".py") else _zipped_sources(content))):
            yield name


def _zipped_sources(content: bytes) -> list[bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return [archive.read(name) for name in archive.namelist() if name.endswith(".py") and "/" not in name]
    except zipfile.BadZipFile, RuntimeError:
        return []


class _Ignore:
    def __init__(self, files: dict[str, File], syntax: str | None) -> None:
        lines = {
            name.removesuffix(_IGNORE_FILE): [_COMMENT.sub("", line).strip() for line in text_lines(file.content)]
            for name, file in files.items()
            if PurePosixPath(name).name == _IGNORE_FILE
        }
        folders = sorted(lines)
        self._globs = [(base, glob_rules(lines[base])) for base in folders if syntax != "regexp"]
        self._expressions = [(base, _expressions(lines[base])) for base in folders if syntax != "glob"]

    def hides(self, name: str) -> bool:
        """Whether the file, or a folder above it, is ignored."""
        folders = [f"{parent}/" for parent in PurePosixPath(name).parents[:-1]]
        return any(map(self._matches, (*folders, name)))

    def _matches(self, path: str) -> bool:
        def applies(base: str) -> bool:
            return path.startswith(base) and path != base

        # As in Airflow, an expression is searched for in the path from the top folder, wherever it was written.
        return matches_glob(tuple(rule for rule in self._globs if applies(rule[0])), path) or any(
            expression.search(path.removesuffix("/"))
            for base, expressions in self._expressions
            if applies(base)
            for expression in expressions
        )


def _expressions(lines: list[str]) -> list[re.Pattern[str]]:
    expressions = []
    for line in filter(None, lines):
        try:
            expressions.append(re.compile(line))
        except re.error:
            continue  # Airflow passes over it too.
    return expressions
