"""The import hook that makes `airflow.*` mean this SDK, inside the compiler and the runner.

Each path in the tables is an empty module that looks a name up when it is used, so a file pays only for what
it imports. Nothing stands in for a name that the tables lack. Provider packages are real, and are found on
`sys.path` below `airflow.providers`. What an installed provider has always wins over a name that former.py keeps.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from dagpod.sdk.airflow_paths import table

_PROVIDERS = "airflow.providers"
_PLUGGABLE = ("macros", "operators", "sensors", "hooks")


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        path, full = self.__name__, f"{self.__name__}.{name}"
        names = table.modules.get(path, {})
        if name == "__all__":
            old = (each.rpartition(".") for each in _former().MOVED if path not in table.modules)
            return sorted({*names, *(name for home, _, name in old if home == path)})
        if name in names:
            if version := table.only_version(path, name):
                table.load("registry:note_spelling")(version, full)
            return table.load(names[name])
        if full in table.modules:
            return import_module(full)
        if name.startswith("__"):
            raise AttributeError(name)
        if path in table.WHOLE_MODULES and not name.startswith("_"):
            return getattr(table.load(table.WHOLE_MODULES[path]), name)
        if full in _former().NAMES:
            return _load_former(full)
        if full in _former().MODULES and not full.startswith(_PROVIDERS):
            return import_module(full)
        if added := _from_plugins(full):
            return added
        raise AttributeError(table.advice(full))


class _ProviderLoader(SourceFileLoader):
    """For a provider's module that used to have more names, or classes with other arguments."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _former().adapt(module)
        own = vars(module).get("__getattr__")

        def look_up(name: str) -> Any:
            if (full := f"{module.__name__}.{name}") in _former().NAMES:
                return _load_former(full)
            if own:
                return own(name)
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

        vars(module)["__getattr__"] = look_up


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in table.modules:
            spec = ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
            if name.startswith(_PROVIDERS) and not name.startswith(f"{_PROVIDERS}.standard"):
                folders = (Path(entry, *name.split(".")) for entry in sys.path)
                spec.submodule_search_locations = [str(folder) for folder in folders if folder.is_dir()]
            return spec
        if not name.startswith("airflow."):
            return None
        if found := PathFinder.find_spec(name, path):
            if name in _former().MODULES and isinstance(found.loader, SourceFileLoader):
                found.loader = _ProviderLoader(name, found.loader.path)
            return found
        parent = name.rpartition(".")[0]
        is_whole_provider = name.startswith(_PROVIDERS) and parent in table.modules
        if name in _former().MODULES and not is_whole_provider:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if not isinstance(sys.modules.get(parent), _Module):
            return None
        if isinstance(_from_plugins(name), ModuleType):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        # With a `name`, `from airflow.x import y` would replace this message with Python's own.
        raise ModuleNotFoundError(table.advice(name))

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _from_plugins(spec.name) if spec.submodule_search_locations is None else _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A module has nothing in it until a name is looked up."""


_finder = _Finder()


def _former() -> Any:
    return table.load("airflow_paths.former")


def _load_former(full: str) -> Any:
    if full in _former().MOVED:
        table.load("registry:note_spelling")(2, full)
    return _former().load(full)


def _from_plugins(path: str) -> Any:
    kind, _, name = path.removeprefix("airflow.").rpartition(".")
    return table.load("plugins:find")(kind, name) if kind in _PLUGGABLE and not name.startswith("_") else None


def install() -> None:
    """From now on, in this process, `import airflow` finds the SDK even if a real Airflow is installed."""
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
