"""The import hook that makes `airflow.*` mean this SDK, inside the compiler and the runner.

Each path in the table is an empty module that looks a name up when it is used, so a file pays only for what
it imports. Nothing stands in for a name that the table lacks. Provider packages are real, and are found on
`sys.path` below `airflow.providers`.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from dagpod.sdk.airflow_paths import table

_PROVIDERS = "airflow.providers"
_PLUGGABLE = ("macros", "operators", "sensors", "hooks")


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        path = self.__name__
        if name == "__all__":
            return sorted(table.modules[path])
        if name in table.modules[path]:
            if version := table.only_version(path, name):
                table.load("registry:note_spelling")(version, f"{path}.{name}")
            return table.load(table.modules[path][name])
        if f"{path}.{name}" in table.modules:
            return import_module(f"{path}.{name}")
        if path in table.WHOLE_MODULES and not name.startswith("_"):
            return getattr(table.load(table.WHOLE_MODULES[path]), name)
        if added := _from_plugins(f"{path}.{name}"):
            return added
        raise AttributeError(table.advice(f"{path}.{name}"))


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in table.modules:
            spec = ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
            if name.startswith(_PROVIDERS) and not name.startswith(f"{_PROVIDERS}.standard"):
                folders = (Path(entry, *name.split(".")) for entry in sys.path)
                spec.submodule_search_locations = [str(folder) for folder in folders if folder.is_dir()]
            return spec
        if name.rpartition(".")[0] not in table.modules:
            return None
        if found := PathFinder.find_spec(name, path):
            return found
        if isinstance(_from_plugins(name), ModuleType):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        # With a `name`, `from airflow.x import y` would replace this message with Python's own.
        raise ModuleNotFoundError(table.advice(name))

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name) if spec.name in table.modules else _from_plugins(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A module has nothing in it until a name is looked up."""


_finder = _Finder()


def _from_plugins(path: str) -> Any:
    kind, _, name = path.removeprefix("airflow.").rpartition(".")
    return table.load("plugins:find")(kind, name) if kind in _PLUGGABLE and not name.startswith("_") else None


def install() -> None:
    """From now on, in this process, `import airflow` finds the SDK even if a real Airflow is installed."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
