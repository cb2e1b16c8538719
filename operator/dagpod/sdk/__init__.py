"""What DAG files import: all that `airflow.sdk` offers, the standard operators and sensors, and ContainerOperator.

A name is imported when it is first used, because every task Pod imports this package.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


def __getattr__(name: str) -> Any:
    if not name.startswith("_"):
        table = import_module("dagpod.sdk.airflow_paths.table")
        if name in ("DAG", "dag", "asset"):
            import_module("dagpod.sdk.registry").note_spelling(3, f"dagpod.sdk.{name}")
        if name in table.own_names:
            return table.load(table.own_names[name])
    raise AttributeError(f"module 'dagpod.sdk' has no attribute {name!r}")


class _Package(ModuleType):
    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `dag` must not hide the decorator of that name.
        if name != "dag":
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
