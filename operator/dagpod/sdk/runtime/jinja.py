"""The Jinja environment of a DAG."""

from pathlib import Path
from typing import Any

import jinja2
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment, is_internal_attribute

from dagpod.sdk.runtime.dagrun import listed
from dagpod.sdk.runtime.dates import FORMATS


class _Text(SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """As in Airflow, a name may start with one underscore."""
        return not is_internal_attribute(obj, attr)


class _Native(NativeEnvironment, _Text):
    @staticmethod
    def concat(values: Any) -> Any:
        value = NativeEnvironment.concat(values)
        if isinstance(value, jinja2.StrictUndefined):
            value._fail_with_undefined_error()
        return value


def make_environment(dag: Any, native: bool) -> jinja2.Environment:
    folders = [Path(dag.fileloc).parent] if getattr(dag, "fileloc", None) else []
    folders += listed(getattr(dag, "template_searchpath", None) or [])
    options: dict[str, Any] = {
        "loader": jinja2.FileSystemLoader(folders),
        "undefined": getattr(dag, "template_undefined", None) or jinja2.StrictUndefined,
        "extensions": ["jinja2.ext.do"],
        **(getattr(dag, "jinja_environment_kwargs", None) or {}),
    }
    env = (_Native if native else _Text)(**options)
    env.globals.update(getattr(dag, "user_defined_macros", None) or {})
    env.filters.update({**FORMATS, **(getattr(dag, "user_defined_filters", None) or {})})
    return env
