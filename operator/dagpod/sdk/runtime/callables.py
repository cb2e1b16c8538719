"""Calls users' functions with the context values that they ask for."""

from collections.abc import Callable, Collection, Mapping
from types import CoroutineType, GeneratorType
from typing import Any, Self

from dagpod.sdk import signatures
from dagpod.sdk.runtime.context import get_current_context


def determine_kwargs(func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `kwargs` that `func` takes. Only they are read, since some context values cost a call or an import."""
    parameters = list(signatures.parameters(func).values())
    for parameter in parameters[: len(args)]:
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and parameter.name in kwargs:
            raise ValueError(f"{parameter.name!r} is given by position, but the context or op_kwargs has that name too")
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return dict(kwargs)
    named = (p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
    return {name: kwargs[name] for name in named if name in kwargs}


def make_kwargs_callable(func: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: func(*args, **determine_kwargs(func, args, kwargs))


class KeywordParameters:
    def __init__(self, kwargs: Mapping[str, Any]) -> None:
        self._kwargs = kwargs

    @classmethod
    def determine(cls, func: Callable[..., Any], args: Collection[Any], kwargs: Mapping[str, Any]) -> Self:
        return cls(determine_kwargs(func, args, kwargs))

    def unpacking(self) -> Mapping[str, Any]:
        return self._kwargs

    serializing = unpacking


def complete(result: Any) -> Any:
    """What a call comes to: a coroutine is awaited, and what a generator yields is recorded for the task's outlets."""
    if isinstance(result, CoroutineType):
        import asyncio

        return asyncio.run(result)
    if not isinstance(result, GeneratorType):
        return result
    from dagpod.sdk.assets import Metadata

    while True:
        try:
            item = next(result)
        except StopIteration as stop:
            return stop.value
        if not isinstance(item, Metadata):
            raise TypeError(f"a task can yield only Metadata, but it yielded a {type(item).__name__}: return a list")
        get_current_context()["outlet_events"].record(item)
