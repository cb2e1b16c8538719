"""Reading a function's parameters without needing its annotations, which may name things imported only for typing."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from typing import Any


def signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return signature(function).parameters


def keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that can be passed by name."""
    return {
        name: parameter
        for name, parameter in parameters(function).items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }
