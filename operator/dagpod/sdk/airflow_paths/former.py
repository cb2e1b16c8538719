"""The paths that table.py lacks: names that have moved (moved.txt) and Airflow's internals (internals.py).

It is imported at the first name that table.py does not know, so a plain DAG file never pays for it.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from dagpod.sdk.airflow_paths import internals


class Moved(NamedTuple):
    module: str
    name: str
    renamed: dict[str, str]
    defaults: dict[str, str]


def _read() -> dict[str, Moved]:
    found = {}
    for line in Path(__file__).with_name("moved.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            module, _, name = line.strip("[]").rpartition(".")
            module = f"dagpod.sdk.providers{module}" if module.startswith(".") else f"airflow.providers.{module}"
        elif line and not line.startswith("#"):
            old, *arguments = line.split()
            renamed = dict(argument.split(">") for argument in arguments if ">" in argument)
            defaults = dict(argument.split("=") for argument in arguments if "=" in argument)
            found[f"airflow.{old}"] = Moved(module, name, renamed, defaults)
    return found


# By old full name, such as `airflow.hooks.postgres_hook.PostgresHook`.
MOVED = _read()
NAMES = MOVED.keys() | internals.NAMES.keys()
MODULES = {name.rsplit(".", depth)[0] for name in NAMES for depth in range(1, name.count("."))}


@cache
def load(full_name: str) -> Any:
    if full_name not in MOVED:
        return internals.stand_in(full_name)
    module, name, renamed, defaults = MOVED[full_name]
    if full_name == f"{module}.{name}":
        raise AttributeError(f"the installed provider has no {full_name}")
    today = getattr(import_module(module), name)
    if not (renamed or defaults):
        return today
    from dagpod.sdk.providers.adapters import under_old_name

    return under_old_name(today, full_name.rpartition(".")[2], renamed, defaults)


def adapt(module: ModuleType) -> None:
    """Lets the classes that stayed in a provider's module take the old names of their arguments."""
    for name, today in vars(module).items():
        if (moved := MOVED.get(f"{module.__name__}.{name}")) and (moved.module, moved.name) == (module.__name__, name):
            from dagpod.sdk.providers.adapters import in_place

            in_place(today, moved.renamed)
