"""AirflowPlugin classes in the plugins folder: their macros, and Airflow 1.10's operators, sensors and hooks.

No plugin is imported until something asks for a name that dagpod lacks. What extends Airflow's
web server has no meaning here, so a plugin file that cannot be imported is reported and passed over.
"""

import logging
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from dagpod.sdk import loading

_read: set[str] = set()
_plugins: list[type[AirflowPlugin]] = []


class AirflowPlugin:
    name: str | None = None
    macros: Any = ()
    operators: Any = ()
    sensors: Any = ()
    hooks: Any = ()

    @classmethod
    def on_load(cls, *args: Any, **kwargs: Any) -> None:
        """Called once, after its file has been imported."""


def find(kind: str, name: str) -> Any:
    """What plugins add to `airflow.KIND` under a name, or None: a module for a plugin's own, or else a class."""
    for plugin in _installed():
        members = {member.__name__: member for member in getattr(plugin, kind)}
        if name == plugin.name:
            module = ModuleType(f"airflow.{kind}.{name}")
            vars(module).update(members)
            return module
        if name in members and kind != "macros":
            return members[name]
    return None


def _installed() -> list[type[AirflowPlugin]]:
    for entry in sys.path:
        if Path(entry).name == loading.PLUGINS and entry not in _read:
            _read.add(entry)  # First, since a plugin's own imports may come back here.
            _plugins.extend(_load(Path(entry)))
    return _plugins


def _load(folder: Path) -> list[type[AirflowPlugin]]:
    found: list[type[AirflowPlugin]] = []
    for path in sorted(folder.rglob("*.py")):
        if b"AirflowPlugin" not in path.read_bytes():
            continue
        try:
            for value in list(vars(loading.import_file(path, folder.parent)).values()):
                if isinstance(value, type) and issubclass(value, AirflowPlugin) and value.name:
                    value.on_load()
                    found.append(value)
        except Exception as error:
            logging.getLogger(__name__).warning("The plugin %s cannot be loaded: %r", path, error)
    return found
