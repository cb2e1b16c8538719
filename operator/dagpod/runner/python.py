"""A `python` task or a callback: fetches the DAG folder, imports the file and finds the task in it."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.loading import load_file, parse_only
from dagpod.sdk.runtime.output import stamped
from dagpod.sdk.runtime.session import Session
from dagpod.wire import bundle


def load(session: Session, folder: str) -> tuple[Any, Any]:
    assignment = session.assignment
    root, file = Path(folder, assignment["purpose"], "dags"), assignment["workflow"]["code"]["file"]
    root.mkdir(parents=True)
    bundle.unpack(session.line.post("code", b"{}"), root)
    sys.meta_path.insert(0, _AfterImport(logging=_log_to_output, multiprocessing=_start_by_forking))
    dag_id, spec = assignment["run"]["dag_id"], assignment["task"]
    parse_only(dag_id, spec["id"] if spec else None)
    dag = next((dag for dag in load_file(root / file, root) if dag.dag_id == dag_id), None)
    hint = "The file is imported again for each task, and must make the same tasks as when it was compiled."
    if dag is None:
        raise AirflowException(f"{file} no longer makes the DAG {dag_id!r}. {hint}")
    if spec and not dag.has_task(spec["id"]):
        raise AirflowException(f"{file} no longer makes the task {spec['id']!r}. {hint}")
    return dag, spec and dag.get_task(spec["id"])


class _AfterImport:
    """Sets a module of the standard library up if it is ever imported, so that most tasks never pay for it."""

    def __init__(self, **setups: Callable[[Any], None]) -> None:
        self._setups = setups
        for name in setups.keys() & sys.modules.keys():
            setups.pop(name)(sys.modules[name])

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in self._setups else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_set_up(module: Any) -> None:
                execute(module)
                self._setups[name](module)

            spec.loader.exec_module = execute_and_set_up
        return spec or None


def _log_to_output(logging: Any) -> None:
    formatter = logging.Formatter()
    formatter.formatMessage = lambda record: stamped(record.levelname, record.message)
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(formatter)
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)


def _start_by_forking(multiprocessing: Any) -> None:
    """A process that is not forked could not import the DAG file, which holds the function that it is to run."""
    multiprocessing.context._default_context._default_context = multiprocessing.get_context("fork")
