"""The operators behind `@task` and its variants. Each is built on first use, so a file imports only what it needs."""

import functools
from importlib import import_module
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.decorators.base import DecoratedOperator
from dagpod.sdk.exceptions import DefinitionError

BASES = {
    "python": "operators.python:PythonOperator",
    "branch": "operators.python:BranchPythonOperator",
    "short_circuit": "operators.python:ShortCircuitOperator",
    "sensor": "sensors.python:PythonSensor",
    "bash": "operators.bash:BashOperator",
    "virtualenv": "operators.virtualenv:PythonVirtualenvOperator",
    "external_python": "operators.virtualenv:ExternalPythonOperator",
    "branch_virtualenv": "operators.virtualenv:BranchPythonVirtualenvOperator",
    "branch_external_python": "operators.virtualenv:BranchExternalPythonOperator",
}


class _Call(DecoratedOperator):
    """For a base that calls the function itself."""

    def __init__(self, *, python_callable: Any, **kwargs: Any) -> None:
        upstream = {"python_callable": python_callable}
        super().__init__(python_callable=python_callable, kwargs_to_upstream=upstream, **kwargs)


class _Command(DecoratedOperator):
    """The function returns the command, which is then a template like any other."""

    bash_command: Any

    def __init__(self, **kwargs: Any) -> None:
        kwargs["multiple_outputs"] = False
        super().__init__(kwargs_to_upstream={"bash_command": ""}, **kwargs)

    def execute(self, context: Any) -> Any:
        from dagpod.sdk.runtime.callables import complete, determine_kwargs

        kwargs = determine_kwargs(self.python_callable, self.op_args, context | self.op_kwargs)
        command = complete(self.python_callable(*self.op_args, **kwargs))
        if not isinstance(command, str) or not command.strip():
            raise DefinitionError(f"a @task.bash function must return a command, not {command!r}")
        self.bash_command = self.render_template(command, context)
        return super().execute(context)


@functools.cache
def operator_class(kind: str) -> type[BaseOperator]:
    module, _, name = BASES[kind].partition(":")
    base = getattr(import_module(f"dagpod.sdk.{module}"), name)
    attributes = {
        "__module__": __name__,
        "custom_operator_name": "@task" if kind == "python" else f"@task.{kind}",
        "template_fields": tuple(dict.fromkeys((*DecoratedOperator.template_fields, *base.template_fields))),
    }
    class_name = f"_{name.removesuffix('Operator')}DecoratedOperator"
    return type(base)(class_name, (_Command if kind == "bash" else _Call, base), attributes)  # type: ignore[no-any-return]
