"""A folder's dagpod.toml, checked. A key that means nothing is refused, so that a typo is never ignored."""

import difflib
import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dagpod.compiler.problems import CompileError
from dagpod.sdk.loading import SETTINGS_FILE, read_settings

_KEYS = {"airflow_version": int, "ignore_syntax": str, "import_timeout_seconds": int, "defaults": dict, "pod": dict}
_DEFAULTS_KEYS = {
    **dict.fromkeys(("time_zone", "owner"), str),
    **dict.fromkeys(("catchup", "start_paused"), bool),
    **dict.fromkeys(("retries", "retry_delay_seconds", "max_active_runs", "max_active_tasks"), int),
}
# The fields of the model's PodSettings, which cannot be imported here. A test holds the two together.
POD_KEYS: dict[str, type] = {
    **dict.fromkeys(("image", "imagePullPolicy", "priorityClassName", "serviceAccountName"), str),
    **dict.fromkeys(("resources", "labels", "annotations", "nodeSelector", "affinity"), dict),
    **dict.fromkeys(("securityContext", "containerSecurityContext"), dict),
    **dict.fromkeys(("imagePullSecrets", "env", "envFrom", "tolerations", "volumes", "volumeMounts"), list),
    **dict.fromkeys(("initContainers", "sidecars"), list),
}
_CHOICES = {"airflow_version": (2, 3), "ignore_syntax": ("regexp", "glob"), "import_timeout_seconds": range(1, 3601)}
_IN_WORDS = {str: "a string", int: "a whole number", bool: "true or false", dict: "a table", list: "an array"}


@dataclass(frozen=True)
class Settings:
    airflow_version: int | None = None
    ignore_syntax: str | None = None
    import_timeout_seconds: int = 30
    defaults: dict[str, Any] = field(default_factory=dict)
    pod: dict[str, Any] = field(default_factory=dict)

    @property
    def syntax(self) -> str | None:
        """Of .airflowignore."""
        return self.ignore_syntax or {None: None, 2: "regexp", 3: "glob"}[self.airflow_version]


class _BadKey(Exception):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def load_settings(root: Path) -> Settings:
    path = root / SETTINGS_FILE
    try:
        table = read_settings(root)
        _check(table)
    except OSError as error:
        raise CompileError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CompileError(f"{path}: not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise CompileError(f"{path}:{error.lineno}: not valid TOML: {error.msg}") from None
    except _BadKey as error:
        text = path.read_text("utf-8-sig")
        written = re.search(rf"^[^#\n]*?\b{re.escape(error.key)}\b\W*?[=.\]]", text, re.MULTILINE)
        line = f":{text.count('\n', 0, written.start()) + 1}" if written else ""
        raise CompileError(f"{path}{line}: {error}") from None
    return Settings(**table)


def _check(table: dict[str, Any]) -> None:
    defaults, pod = table.get("defaults", {}), table.get("pod", {})
    _check_keys(table, _KEYS, "")
    _check_keys(defaults, _DEFAULTS_KEYS, " in [defaults]")
    _check_keys(pod, POD_KEYS, " in [pod]")
    for key, choices in _CHOICES.items():
        if key in table and table[key] not in choices:
            joint = " to " if isinstance(choices, range) else " or "
            raise _BadKey(key, f"{key} must be {json.dumps(choices[0])}{joint}{json.dumps(choices[-1])}")
    try:
        ZoneInfo(defaults.get("time_zone", "UTC"))
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise _BadKey("time_zone", f"{defaults['time_zone']!r} is not a time zone, such as Europe/Paris") from None
    try:
        json.dumps(pod, allow_nan=False)
    except TypeError, ValueError:
        raise _BadKey("pod", "[pod] holds a date, a time, inf or nan: put it in quotes") from None


def _check_keys(table: dict[str, Any], known: dict[str, Any], where: str) -> None:
    for key, value in table.items():
        if key not in known and key in _KEYS:
            raise _BadKey(key, f"{key} belongs above the first [table]")
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(known)}"
            raise _BadKey(key, f"unknown key {key!r}{where}: {hint}")
        if type(value) is not known[key]:
            raise _BadKey(key, f"{key}{where} must be {_IN_WORDS[known[key]]}")
        if value == "":
            raise _BadKey(key, f"{key}{where} is empty")
        if known[key] is int and value < 0:
            raise _BadKey(key, f"{key}{where} cannot be negative")
