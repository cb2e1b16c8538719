"""The operators that call a function in the task's own process."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.operators.branch import BranchMixIn, SkipMixin
from dagpod.sdk.runtime.callables import complete, determine_kwargs
from dagpod.sdk.runtime.context import get_current_context
from dagpod.sdk.runtime.masking import redact
from dagpod.sdk.runtime.output import say

__all__ = ["BranchPythonOperator", "PythonOperator", "ShortCircuitOperator", "get_current_context"]

_SHOWN_LENGTH = 10_000


class PythonOperator(BaseOperator):
    template_fields: Collection[str] = ("templates_dict", "op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        templates_dict: dict[str, Any] | None = None,
        templates_exts: Sequence[str] | None = None,
        show_return_value_in_logs: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not callable(python_callable):
            raise DefinitionError(f"python_callable must be a function, but is {python_callable!r}: was it called?")
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = op_kwargs or {}
        self.templates_dict = templates_dict
        self.template_ext = templates_exts or self.template_ext
        self.show_return_value_in_logs = show_return_value_in_logs

    def execute(self, context: Any) -> Any:
        context.update(self.op_kwargs, templates_dict=self.templates_dict)
        self.op_kwargs = self.determine_kwargs(context)
        value = self.execute_callable()
        if self.show_return_value_in_logs:
            shown = redact(str(value))
            say(f"Done. Returned value was: {shown[:_SHOWN_LENGTH]}{'...' * (len(shown) > _SHOWN_LENGTH)}")
        return value

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return determine_kwargs(self.python_callable, self.op_args, context)

    def execute_callable(self) -> Any:
        return complete(self.python_callable(*self.op_args, **self.op_kwargs))


class BranchPythonOperator(PythonOperator, BranchMixIn):
    """Follows the tasks or groups whose ids the function returns."""

    def execute(self, context: Any) -> Any:
        return self.do_branch(context, super().execute(context))


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """Skips what follows, teardowns apart, unless the function returns something true."""

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules

    def execute(self, context: Any) -> Any:
        condition = super().execute(context)
        if not condition:
            task = self.dag.get_task(self.task_id)
            # As in Airflow, one index of a mapped task or group reaches only the tasks just below it.
            reaches_all = self.ignore_downstream_trigger_rules and context["ti"].map_index < 0
            below = task.get_flat_relatives() if reaches_all else task.downstream_list
            self.skip(tasks=[task for task in below if not task.is_teardown])
        return condition
