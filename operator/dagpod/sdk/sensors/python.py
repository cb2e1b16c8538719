"""PythonSensor."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from dagpod.sdk.runtime.callables import complete, determine_kwargs
from dagpod.sdk.sensors.base import BaseSensorOperator, PokeReturnValue


class PythonSensor(BaseSensorOperator):
    """Waits until a function returns something true."""

    template_fields = ("templates_dict", "op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.python_callable, self.templates_dict = python_callable, templates_dict
        self.op_args, self.op_kwargs = op_args or [], op_kwargs or {}

    def poke(self, context: Any) -> PokeReturnValue:
        context.update(self.op_kwargs, templates_dict=self.templates_dict)
        kwargs = determine_kwargs(self.python_callable, self.op_args, context)
        answer = complete(self.python_callable(*self.op_args, **kwargs))
        return answer if isinstance(answer, PokeReturnValue) else PokeReturnValue(bool(answer))
