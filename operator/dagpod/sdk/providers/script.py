"""The program that `@task.docker` runs in its container, where neither dagpod nor the DAG file is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

# Its arguments are the files for the call's arguments, the result, the string arguments and the error.
_SCRIPT = """\
from __future__ import annotations
import sys
import {pickling_library} as pickler

{python_callable_source}

def _main(given, result, strings=None, error=None):
    call = {{"args": [], "kwargs": {{}}}}
    if {has_arguments}:
        with open(given, "rb") as file:
            call = pickler.load(file)
    if strings:
        with open(strings) as file:
            globals()["virtualenv_string_args"] = file.read().splitlines()
    try:
        value = globals()[{python_callable!r}](*call["args"], **call["kwargs"])
    except Exception as failure:
        if error:
            with open(error, "w") as file:
                file.write(str(failure))
        raise
    with open(result, "wb") as file:
        if value is not None:
            pickler.dump(value, file)

_main(*sys.argv[1:])
"""


def write_python_script(
    jinja_context: Mapping[str, Any], filename: str, render_template_as_native_obj: bool = False
) -> None:
    has_arguments = bool(jinja_context["op_args"] or jinja_context["op_kwargs"])
    Path(filename).write_text(_SCRIPT.format(**jinja_context, has_arguments=has_arguments), "utf-8")
