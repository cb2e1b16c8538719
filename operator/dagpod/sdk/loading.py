"""Importing a DAG file, the same way for the compiler and for the runner."""

import hashlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dagpod.sdk.dag import DAG

PLUGINS = "plugins"
SETTINGS_FILE = "dagpod.toml"
_DAGS = "dags"
_parsing = SimpleNamespace(dag_id=None, task_id=None)


def get_parsing_context() -> SimpleNamespace:
    """The DAG and the task that the file is imported for, so that a factory can skip others. None when compiling."""
    return _parsing


def parse_only(dag_id: str, task_id: str | None) -> None:
    _parsing.dag_id, _parsing.task_id = dag_id, task_id


def plugins_folder(root: Path) -> Path:
    """Inside the DAG folder or, as in Airflow's home, beside a folder named dags. A bundle has it inside."""
    beside = root.parent / PLUGINS
    return beside if root.name == _DAGS and beside.is_dir() and not (root / PLUGINS).exists() else root / PLUGINS


def read_settings(root: Path) -> dict[str, Any]:
    """The folder's dagpod.toml as it is written. The compiler checks it."""
    path = root / SETTINGS_FILE
    if not path.is_file():
        return {}
    import tomllib

    return tomllib.loads(path.read_text("utf-8-sig"))


def prepare(root: Path) -> None:
    """Makes `airflow` and the folder's modules importable. As in Airflow, these never hide an installed module."""
    from dagpod.sdk import airflow_paths, registry

    airflow_paths.install()
    registry.dags_folder = str(root / _DAGS if (root / _DAGS).is_dir() else root)
    registry.plugins_folder = str(plugins_folder(root))
    for folder in (root, root / _DAGS, plugins_folder(root)):
        if folder.is_dir() and str(folder) not in sys.path:
            sys.path.append(str(folder))


def load_file(path: Path, root: Path) -> list[DAG]:
    """The DAGs that a file makes or holds. `path` is absolute, or relative to `root`."""
    from dagpod.sdk import registry
    from dagpod.sdk.dag import DAG

    root = root.absolute()
    path = root / path
    prepare(root)
    registry.begin_file(read_settings(root).get("defaults", {}))
    module = import_file(path, root)
    held = [value for value in vars(module).values() if issubclass(type(value), DAG)]
    return list({id(dag): dag for dag in (*registry.dags, *held)}.values())


def import_file(path: Path, root: Path) -> ModuleType:
    """Runs a file below `root` as a new module, whose name clashes with no other."""
    # An XCom names its class by module, so the name must not depend on where the folder was unpacked.
    digest = hashlib.sha256(os.fsencode(path.relative_to(root))).hexdigest()[:12]
    name = f"dag_file_{digest}_{path.stem.replace('.', '_')}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise ImportError(f"{path} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module
