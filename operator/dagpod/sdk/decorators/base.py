"""What all `@task` decorators share. Providers build theirs from DecoratedOperator and task_decorator_factory."""

import copy
import functools
import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Collection, Mapping
from typing import Any, Self

from dagpod.sdk.arguments import refuse
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.default_args import place
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.expansion import Expansion, Product, Rows
from dagpod.sdk.mapping import MappedOperator, expand, refuse_twice
from dagpod.sdk.runtime.templates import literal
from dagpod.sdk.signatures import keywords, signature
from dagpod.sdk.xcom_arg import PlainXComArg

# Parameters of these names are filled from the task's context, so a call may leave them out.
_CONTEXT_NAMES = """
    conf conn dag dag_run data_interval_end data_interval_start ds ds_nodash exception execution_date
    expanded_ti_count inlet_events inlets logical_date macros map_index_template next_ds next_ds_nodash
    next_execution_date outlet_events outlets params prev_data_interval_end_success prev_data_interval_start_success
    prev_ds prev_ds_nodash prev_end_date_success prev_execution_date prev_execution_date_success
    prev_start_date_success reason run_id task task_instance task_instance_key_str task_reschedule_count
    templates_dict test_mode ti tomorrow_ds tomorrow_ds_nodash triggering_asset_events triggering_dataset_events
    try_number ts ts_nodash ts_nodash_with_tz var yesterday_ds yesterday_ds_nodash
"""
CONTEXT_KEYS = frozenset(_CONTEXT_NAMES.split())


class DecoratedOperator(BaseOperator):
    """Comes first among the bases of a decorator's operator. `kwargs_to_upstream` go to the next base."""

    template_fields: Collection[str] = ("op_args", "op_kwargs")

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        task_id: str,
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        kwargs_to_upstream: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if not self._stands_in:
            task_id = get_unique_task_id(task_id, kwargs["dag"], kwargs["task_group"])
        super().__init__(task_id=task_id, **(kwargs_to_upstream or {}), **kwargs)
        self.python_callable = python_callable
        self.op_args = op_args or ()
        self.op_kwargs = _complete_call(python_callable, self.op_args, op_kwargs or {}, kwargs["default_args"])


class _MappedCall(MappedOperator):
    """A mapped `@task`, whose mapped values are its function's arguments and not its operator's."""

    def _with_values(self, kwargs: dict[str, Any], picked: dict[str, Any], outputs: set[str]) -> dict[str, Any]:
        if self._strict:
            refuse_twice(kwargs["op_kwargs"], picked)
        values = {name: literal(value) if name in outputs else value for name, value in picked.items()}
        return kwargs | {"op_kwargs": kwargs["op_kwargs"] | values}


class Decorated:
    """A decorated function, with the arguments that `partial` has given it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function
        self._shared: dict[str, Any] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def partial(self, **kwargs: Any) -> Self:
        self._check(kwargs, "partial")
        changed = copy.copy(self)
        changed._shared = self._shared | kwargs
        return changed

    def _check(self, kwargs: dict[str, Any], method: str) -> None:
        check_names(self.function, kwargs, method)
        refuse_twice(self._shared, kwargs)


class TaskDecorator(Decorated):
    """A function that has been decorated. Each call of it adds a task."""

    def __init__(self, function: Callable[..., Any], operator_class: type[BaseOperator], **kwargs: Any) -> None:
        super().__init__(function)
        self.operator_class = operator_class
        self.kwargs = {"task_id": getattr(function, "__name__", None)} | kwargs
        self.is_setup = self.is_teardown = self.on_failure_fail_dagrun = False
        if "self" in keywords(function):
            raise DefinitionError(f"@task cannot decorate the method {function.__qualname__}: use a function")

    def __call__(self, *args: Any, **kwargs: Any) -> PlainXComArg:
        return self._finish(self.operator_class(op_args=args, op_kwargs=self._shared | kwargs, **self._arguments()))

    def override(self, **kwargs: Any) -> Self:
        changed = copy.copy(self)
        changed.on_failure_fail_dagrun = kwargs.pop("on_failure_fail_dagrun", self.on_failure_fail_dagrun)
        changed.kwargs = self.kwargs | kwargs
        return changed

    def expand(self, **kwargs: Any) -> PlainXComArg:
        self._check(kwargs, "expand")
        for name in sorted(kwargs.keys() & CONTEXT_KEYS):
            raise DefinitionError(f"expand() cannot map over {name!r}, which is a name of the task's context")
        return self._expand(Product(kwargs), strict=False)

    def expand_kwargs(self, kwargs: Any, *, strict: bool = True) -> PlainXComArg:
        return self._expand(Rows(kwargs), strict)

    def _expand(self, expansion: Expansion, strict: bool) -> PlainXComArg:
        kwargs = place(self._arguments() | {"op_kwargs": self._shared})
        self.operator_class.partial(**kwargs)
        kwargs["task_id"] = get_unique_task_id(kwargs["task_id"], kwargs["dag"], kwargs["task_group"])
        return self._finish(expand(_MappedCall, self.operator_class, kwargs, expansion, strict))

    def _arguments(self) -> dict[str, Any]:
        if self.is_teardown and "trigger_rule" in self.kwargs:
            raise DefinitionError("a teardown's trigger rule cannot be changed")
        kwargs = self.kwargs | {"python_callable": self.function}
        if kwargs.get("multiple_outputs") is None:
            kwargs["multiple_outputs"] = _returns_mapping(self.function)
        return kwargs

    def _finish(self, operator: BaseOperator) -> PlainXComArg:
        if self.is_setup:
            operator.as_setup()
        if self.is_teardown:
            operator.as_teardown(on_failure_fail_dagrun=self.on_failure_fail_dagrun)
        if not any((operator.doc, operator.doc_md, operator.doc_rst, operator.doc_json, operator.doc_yaml)):
            operator.doc_md = self.function.__doc__
        return operator.output


def task_decorator_factory(
    python_callable: Callable[..., Any] | None = None, *, decorated_operator_class: type[BaseOperator], **kwargs: Any
) -> Any:
    """The decorated function or, for `@task(...)` with arguments, the decorator."""
    if python_callable is None:
        return lambda function: TaskDecorator(function, decorated_operator_class, **kwargs)
    if not callable(python_callable):
        raise DefinitionError(f"@task takes only keyword arguments: write @task(task_id={python_callable!r})")
    return TaskDecorator(python_callable, decorated_operator_class, **kwargs)


def get_unique_task_id(task_id: str, dag: Any = None, task_group: Any = None) -> str:
    """A function that is called again makes tasks named name__1, name__2..."""
    group = place({"dag": dag, "task_group": task_group})["task_group"]
    return group.free_name(task_id) if group else task_id


def check_names(function: Callable[..., Any], given: Mapping[str, Any], method: str) -> None:
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature(function).parameters.values()):
        known = keywords(function)
        refuse(f"{function.__name__}.{method}()", {name: None for name in given if name not in known}, {}, known)


def _complete_call(
    function: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """The call's keyword arguments, with those that default_args supply. A call that cannot work is refused now."""
    name = getattr(function, "__name__", "the function")
    try:
        given = signature(function).bind_partial(*args, **kwargs).arguments
    except TypeError as error:
        raise DefinitionError(f"{name}(): {error}") from None
    left = {key: parameter for key, parameter in keywords(function).items() if key not in given}
    for key, parameter in left.items():
        if parameter.default is parameter.empty and key not in defaults and key not in CONTEXT_KEYS:
            raise DefinitionError(f"{name}() is missing the argument {key!r}")
    return {**kwargs, **{key: defaults[key] for key in left if key in defaults}}


def _returns_mapping(function: Callable[..., Any]) -> bool:
    """A function annotated to return a dict has each key pushed as an XCom of its own."""
    returned = get_annotations(function, format=Format.FORWARDREF).get("return")
    if isinstance(returned, str):
        try:
            returned = eval(returned, inspect.unwrap(function).__globals__)
        except NameError, TypeError, SyntaxError, AttributeError:
            return False
    returned = getattr(returned, "__origin__", returned)
    return isinstance(returned, type) and issubclass(returned, Mapping)
