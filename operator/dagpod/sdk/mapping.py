"""Mapped tasks: `Operator.partial(...).expand(...)`.

The graph holds one MappedOperator, which has the settings that the scheduler reads. The operator itself is
made in each instance's Pod, once that index's arguments are known.
"""

from collections.abc import Iterable
from typing import Any

from dagpod.sdk.arguments import refuse
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.default_args import place
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.expansion import Expansion, Product, Rows
from dagpod.sdk.runtime.templates import literal
from dagpod.sdk.xcom_arg import producers

_SETTINGS = BaseOperator.argument_names()
# The scheduler needs the others before any index's values exist.
_MAPPABLE_SETTINGS = {"params", "do_xcom_push", "pre_execute", "post_execute", "map_index_template"}


class MappedOperator(BaseOperator):
    is_mapped = True

    def __init__(
        self,
        *,
        operator_class: type[BaseOperator],
        partial_kwargs: dict[str, Any],
        expand_input: Expansion,
        strict: bool,
        **settings: Any,
    ) -> None:
        self.operator_class, self.partial_kwargs = operator_class, partial_kwargs
        self.expand_input, self._strict = expand_input, strict
        self.custom_operator_name = getattr(operator_class, "custom_operator_name", None)
        super().__init__(**settings)
        if self.mapped_group is not None:
            raise DefinitionError(f"task {self.task_id!r} is in a mapped group, so it cannot be mapped itself")
        expand_input.length()
        fields = [value for name, value in partial_kwargs.items() if name in operator_class.template_fields]
        self.set_upstream(expand_input.producers() + producers(fields))

    @property
    def task_type(self) -> str:
        return self.operator_class.__name__

    def unmap(self, context: Any) -> BaseOperator:
        picked, outputs = self.expand_input.pick(context)
        operator = self.operator_class.__new__(self.operator_class)
        operator._stands_in = True
        kwargs = self.partial_kwargs | {"task_id": self.task_id, "dag": self.dag, "task_group": self.task_group}
        operator.__init__(**self._with_values(kwargs, picked, outputs))  # type: ignore[misc]
        for name in outputs.intersection(operator.template_fields):
            if getattr(operator, name, None) is picked[name]:
                setattr(operator, name, literal(picked[name]))
        operator.upstream_task_ids, operator.downstream_task_ids = self.upstream_task_ids, self.downstream_task_ids
        for name in ("is_setup", "is_teardown", "trigger_rule"):
            setattr(operator, name, getattr(self, name))
        return operator

    def _with_values(self, kwargs: dict[str, Any], picked: dict[str, Any], outputs: set[str]) -> dict[str, Any]:
        if self._strict:
            refuse_twice(kwargs.keys() - {"params"}, picked)
        if "params" in picked:
            return kwargs | picked | {"params": {**self.params, **picked["params"]}}
        return kwargs | picked


class OperatorPartial:
    """An operator's shared arguments. It is not a task until it is expanded."""

    def __init__(self, operator_class: type[BaseOperator], kwargs: dict[str, Any]) -> None:
        self.operator_class, self.kwargs = operator_class, kwargs
        self._check_names(kwargs, "partial")

    def expand(self, **mapped_kwargs: Any) -> MappedOperator:
        self._check_names(mapped_kwargs, "expand")
        refuse_twice(self.kwargs.keys() - {"params"}, mapped_kwargs)
        return self._expand(Product(mapped_kwargs), strict=False)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> MappedOperator:
        return self._expand(Rows(kwargs), strict)

    def _check_names(self, given: dict[str, Any], method: str) -> None:
        known = self.operator_class.argument_names()
        unknown = {name: value for name, value in given.items() if name not in known}
        refuse(f"{self.operator_class.__name__}.{method}()", unknown, {}, known)

    def _expand(self, expansion: Expansion, strict: bool) -> MappedOperator:
        for name in sorted(expansion.known_names() & _SETTINGS - _MAPPABLE_SETTINGS):
            raise DefinitionError(f"{name} is the same for all instances of a task: pass it to partial()")
        return expand(MappedOperator, self.operator_class, self.kwargs, expansion, strict)


def expand(
    mapped_class: type[MappedOperator],
    operator_class: type[BaseOperator],
    kwargs: dict[str, Any],
    expansion: Expansion,
    strict: bool,
) -> MappedOperator:
    """Add a mapped task to its DAG."""
    kwargs = place(kwargs)
    settings = {name: value for name, value in kwargs.items() if name in _SETTINGS}
    return mapped_class(
        operator_class=operator_class, partial_kwargs=kwargs, expand_input=expansion, strict=strict, **settings
    )


def refuse_twice(shared: Iterable[str], mapped: Iterable[str]) -> None:
    if twice := sorted(set(shared).intersection(mapped)):
        raise DefinitionError(f"{', '.join(twice)} is given both as a shared and as a mapped argument")
