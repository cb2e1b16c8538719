"""What the SDK remembers while a DAG file is imported: the open `with` blocks, the DAGs, and signs of its version.

A process imports one DAG file, so this is module state.
"""

import os
import sys
from collections.abc import Mapping
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from dagpod.sdk.dag import DAG
    from dagpod.sdk.scopes import Scope
    from dagpod.sdk.taskgroup import TaskGroup

_SDK_FOLDER = __file__.removesuffix("registry.py")


class Spelling(NamedTuple):
    """Something written in a file that only one version of Airflow accepts."""

    version: int
    text: str
    filename: str
    lineno: int


class Call:
    """Where a DAG or a task was made: the very instruction, which tells apart two calls on one line."""

    def __init__(self, code: CodeType, offset: int) -> None:
        self.code, self.offset = code, offset

    @property
    def filename(self) -> str:
        return self.code.co_filename

    @property
    def place(self) -> tuple[str, int]:
        """Its file and line. Finding the line takes a walk through the code."""
        lines = (line for _, end, line in self.code.co_lines() if end > self.offset)
        return self.filename, next(lines, None) or self.code.co_firstlineno


dags_folder = plugins_folder = ""
defaults: dict[str, Any] = {}
environment: dict[str, str] = {}  # As it was before the file could change it.
dags: list[DAG] = []
spellings: set[Spelling] = set()
open_dags: list[DAG] = []
open_groups: list[TaskGroup] = []
open_scopes: list[Scope] = []


def begin_file(folder_defaults: Mapping[str, Any]) -> None:
    """Forget the last file, and take the `[defaults]` of the next one's dagpod.toml."""
    for state in (defaults, environment, dags, spellings, open_dags, open_groups, open_scopes):
        state.clear()
    defaults.update(folder_defaults)
    environment.update(os.environ)


def time_zone() -> str:
    """The zone of a time that names none."""
    return str(defaults.get("time_zone", "UTC"))


def current_dag() -> DAG | None:
    return open_dags[-1] if open_dags else None


def current_group(dag: DAG | None) -> TaskGroup | None:
    """The innermost open group of a DAG, or else its root."""
    if dag is None:
        return None
    return next((group for group in reversed(open_groups) if group.dag is dag), dag.task_group)


def user_call() -> Call:
    """The innermost call that is not the SDK's own."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith((_SDK_FOLDER, "<frozen ")):
        frame = frame.f_back
    return Call(frame.f_code, frame.f_lasti)


def note_spelling(version: int, text: str) -> None:
    spellings.add(Spelling(version, text, *user_call().place))
