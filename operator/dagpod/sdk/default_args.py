"""How `default_args` reach an operator's constructor, and those of all its base classes.

An explicit argument beats the task's own `default_args`, which beat its group's, which beat the DAG's. A
constructor gets only the defaults that it names, so keys meant for other operators do no harm.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

from dagpod.sdk import registry
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.params import ParamsDict
from dagpod.sdk.signatures import keywords

named_arguments = functools.cache(keywords)


def place(kwargs: dict[str, Any]) -> dict[str, Any]:
    """An operator's arguments, with its DAG, its group, and all the defaults and params that they hand down."""
    group = kwargs.get("task_group")
    dag = kwargs.get("dag") or (group.dag if group else registry.current_dag())
    group = group or registry.current_group(dag)
    own = kwargs.get("default_args") or {}
    if not isinstance(own, Mapping):
        raise DefinitionError(f"default_args must be a dict, not {type(own).__name__}")
    defaults = {**(dag.default_args if dag else {}), **(group.default_args if group else {}), **own}
    params = ParamsDict(dag.params if dag else None)
    # As in Airflow, params among a group's or a task's default_args beat those that the task is given.
    for given in (kwargs.get("params"), defaults.get("params")):
        params.update(ParamsDict(given))
    return {**kwargs, "dag": dag, "task_group": group, "default_args": defaults, "params": params}


def with_defaults(init: Callable[..., None]) -> Callable[..., None]:
    """Wrap an operator's `__init__`. The outermost call also wires the task to the XComArgs among its fields."""
    if hasattr(init, "_takes_defaults"):
        return init

    @functools.wraps(init)
    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        if args:
            raise DefinitionError(f"{type(self).__name__} takes only keyword arguments, such as task_id=")
        outermost = "made_by" not in vars(self)
        if outermost:
            self.made_by = registry.user_call()
        kwargs = place(kwargs)
        defaults, named = kwargs["default_args"], named_arguments(init)
        kwargs = {name: defaults[name] for name in named.keys() & defaults.keys()} | kwargs
        for name, parameter in list(named.items())[1:]:
            if parameter.default is parameter.empty and name not in kwargs:
                raise DefinitionError(f"{type(self).__name__} needs the argument {name!r}")
        init(self, **kwargs)
        if outermost:
            self._constructed()

    construct._takes_defaults = True  # type: ignore[attr-defined]
    return construct


def apply_defaults[F: Callable[..., Any]](init: F) -> F:
    """Airflow 1.10 operators ask for what every operator now gets."""
    return init
