"""What happens in the child process that imports one file: its DAGs' specs, or one error with file, line and cause."""

import os
import signal
import sys
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any, NotRequired, TypedDict

from dagpod.compiler.children import Answer
from dagpod.compiler.settings import Settings
from dagpod.compiler.spec import workflow_spec
from dagpod.sdk import airflow_paths, loading
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.runtime import backend
from dagpod.sdk.runtime.masking import redact
from dagpod.sdk.runtime.variable import VariableNotFound

type Place = tuple[str, int | None]  # A file, relative to the folder, and a line.

# What most DAG files import. None of it may note a sign of an Airflow version.
_PRELOADED = (
    *("pendulum", "croniter", "dagpod.sdk.decorators.collection", "dagpod.sdk.decorators.graphs"),
    *("dagpod.sdk.operators.bash", "dagpod.sdk.operators.empty", "dagpod.sdk.operators.python"),
)


@dataclass(frozen=True)
class Inputs:
    """What a file finds when it reads a Variable or a Connection at its top level."""

    variables: dict[str, str] = field(default_factory=dict)
    connections: dict[str, str] = field(default_factory=dict)


class Found(TypedDict):
    spec: dict[str, Any]
    place: Place  # Where the DAG was made, which may be in a file that this one imports.


class Report(TypedDict):
    dags: list[Found]
    warnings: list[str]
    variables: list[str]  # The keys that it asked for, whether or not they were there.
    modules: list[str]  # The folder's files that it imported.
    error: NotRequired[tuple[Place, str]]


class _Recorder(backend.Memory):
    def __init__(self, inputs: Inputs, asked: list[str]) -> None:
        super().__init__(inputs.variables, inputs.connections)
        self._asked = asked

    def get_variable(self, key: str) -> str | None:
        if key not in self._asked:
            self._asked.append(key)
        return super().get_variable(key)


def preload() -> None:
    """In the parent, once, so that no child pays for it."""
    for module in _PRELOADED:
        import_module(module)


class Importer:
    variable_advice = "give it with --variables FILE"

    def __init__(self, root: Path, settings: Settings, inputs: Inputs) -> None:
        self._root, self._settings, self._inputs = root, settings, inputs
        self._folders = {f"{root}{os.sep}": "", f"{loading.plugins_folder(root)}{os.sep}": f"{loading.PLUGINS}/"}
        self.seconds = settings.import_timeout_seconds

    def provider(self, asked: list[str]) -> backend.Backend:
        """Of Variables and Connections."""
        return _Recorder(self._inputs, asked)

    def run(self, name: str, answer: Answer) -> None:
        report = Report(dags=[], warnings=[], variables=[], modules=[])

        def fail(frames: Iterable[tuple[str, int | None]], cause: str) -> None:
            report["dags"], report["error"] = [], self._blame(name, frames, cause)
            answer(report)

        def time_out(_: int, frame: FrameType | None) -> None:  # It raises nothing that the file could catch.
            fail(_places(traceback.extract_stack(frame)), timed_out(self.seconds))

        signal.signal(signal.SIGALRM, time_out)
        signal.alarm(self.seconds)
        sys.dont_write_bytecode = True
        sys.argv = [str(self._root / name)]
        warnings.simplefilter("ignore", DeprecationWarning)
        backend.use(self.provider(report["variables"]))
        airflow_paths.install()
        preloaded = set(sys.modules)
        made_at: list[tuple[str, int | None]] = []
        try:
            for dag in loading.load_file(Path(name), self._root):
                made_at = [(dag.fileloc, dag.lineno)]
                report["dags"].append(self._translate(dag, name, report["warnings"]))
        except BaseException as error:
            frames = made_at + _places(traceback.extract_tb(error.__traceback__))
            if isinstance(error, SyntaxError | DefinitionError) and error.filename:
                frames.append((error.filename, error.lineno))
            fail(frames, _cause(error, self.variable_advice))
        signal.alarm(0)
        origins = (
            getattr(sys.modules[module], "__dict__", {}).get("__file__") for module in sys.modules.keys() - preloaded
        )
        report["modules"] = sorted(filter(None, (self._relative(str(origin)) for origin in origins)))
        answer(report)

    def _translate(self, dag: DAG, name: str, warned: list[str]) -> Found:
        spec = workflow_spec(
            dag,
            file=self._root / name,
            root=self._root,
            airflow_version=self._settings.airflow_version,
            defaults=self._settings.defaults,
            warn=warned.append,
        )
        made_in = self._relative(dag.fileloc)
        return Found(spec=spec, place=(made_in, dag.lineno) if made_in else (name, None))

    def _relative(self, filename: str) -> str | None:
        """None for a file that is not the folder's own, such as one in a virtual environment inside it."""
        for folder, prefix in self._folders.items():
            if filename.startswith(folder) and "site-packages" not in filename.removeprefix(folder):
                return prefix + filename.removeprefix(folder)
        return None

    def _blame(self, name: str, frames: Iterable[tuple[str, int | None]], cause: str) -> tuple[Place, str]:
        """The last line of the DAG file itself, with the last of a helper of its folder if it went on there."""
        own = [(file, line) for filename, line in frames if (file := self._relative(filename))]
        line = next((line for file, line in reversed(own) if file == name), None)
        if own and own[-1][0] != name:
            cause = f"in {own[-1][0]}:{own[-1][1]}: {cause}"
        return (name, line), redact(cause)


def timed_out(seconds: int) -> str:
    return (
        f"the import did not end within {seconds} s. "
        f"Move slow work into a task, or raise import_timeout_seconds in {loading.SETTINGS_FILE}"
    )


def _places(stack: traceback.StackSummary) -> list[tuple[str, int | None]]:
    return [(frame.filename, frame.lineno) for frame in stack]


def _cause(error: BaseException, variable_advice: str) -> str:
    match error:
        case SystemExit():
            return f"the file calls exit({'' if error.code is None else repr(error.code)}) while it is imported"
        case SyntaxError():
            return f"{type(error).__name__}: {error.msg}"
        case VariableNotFound():
            return f"{error}. The file reads it while it is imported, so {variable_advice}"
        case DefinitionError():
            return str(error)
        case _:
            summary = traceback.format_exception_only(error)  # With Python's own "Did you mean".
            return "".join(summary).strip().removeprefix(f"{type(error).__module__}.")
