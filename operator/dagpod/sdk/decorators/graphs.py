"""`@dag` and `@task_group`: functions whose body declares tasks."""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any, Self

from dagpod.sdk import registry
from dagpod.sdk.arguments import refuse
from dagpod.sdk.dag import DAG
from dagpod.sdk.decorators.base import Decorated
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.expansion import Expansion, MappedArgument, Product, Rows
from dagpod.sdk.signatures import keywords, signature
from dagpod.sdk.taskgroup import TaskGroup


def dag(dag_id: Any = "", **options: Any) -> Any:
    """Calling the function makes the DAG. Its arguments become params."""
    if callable(dag_id):
        return dag(**options)(dag_id)
    made_by = registry.user_call()

    def decorate(function: Callable[..., Any]) -> Callable[..., DAG]:
        @functools.wraps(function)
        def build(*args: Any, **kwargs: Any) -> DAG:
            call = signature(function).bind(*args, **kwargs)
            call.apply_defaults()
            with DAG(dag_id or function.__name__, **options) as made:
                made.made_by, (made.fileloc, made.lineno) = made_by, made_by.place
                made.doc_md = made.doc_md or function.__doc__
                for name in keywords(function):
                    call.arguments[name] = made.param(name, call.arguments[name])
                function(*call.args, **call.kwargs)
            return made

        return build

    return decorate


class GroupDecorator(Decorated):
    """Each call adds a group, and returns what the function does or, if that is nothing, the group."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        super().__init__(function)
        self.options = {"group_id": function.__name__, "add_suffix_on_collision": True, **options}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._build(None, args, kwargs)

    def override(self, **options: Any) -> Self:
        changed = copy.copy(self)
        changed.options = self.options | options
        return changed

    def expand(self, **kwargs: Any) -> Any:
        self._check(kwargs, "expand")
        expansion = Product(kwargs)
        return self._build(expansion, (), {name: MappedArgument(expansion, name) for name in kwargs})

    def expand_kwargs(self, kwargs: Any) -> Any:
        expansion = Rows(kwargs)
        names = [name for name in keywords(self.function) if name not in self._shared]
        return self._build(expansion, (), {name: MappedArgument(expansion, name) for name in names})

    def _build(self, expansion: Expansion | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        known = keywords(TaskGroup)
        refuse("@task_group", {name: None for name in self.options if name not in known}, {}, known)
        with TaskGroup(**self.options) as group:
            group.tooltip = group.tooltip or self.function.__doc__ or ""
            if expansion is not None:
                expansion.length()
                if group.mapped_group is not None:
                    raise DefinitionError(f"the group {group.group_id!r} is in a mapped group, so it cannot be mapped")
                group.expand_input = expansion
            returned = self.function(*args, **self._shared | kwargs)
        if expansion is not None:
            group.set_upstream(expansion.producers())
        return group if returned is None else returned


def task_group(python_callable: Any = None, **options: Any) -> Any:
    if callable(python_callable):
        return GroupDecorator(python_callable, options)
    if python_callable is not None:
        options["group_id"] = python_callable
    return lambda function: GroupDecorator(function, options)
