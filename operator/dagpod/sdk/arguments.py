"""Checks that DAGs, tasks and groups share: ids, types, and arguments that are refused or unknown."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.wire import limits


def check_id(value: Any, what: str, *, dots: bool = True) -> str:
    if not isinstance(value, str):
        raise DefinitionError(f"the {what} must be a string, not {value!r}")
    if len(value) > limits.ID_LENGTH:
        raise DefinitionError(f"the {what} {value[:40]!r}... is longer than {limits.ID_LENGTH} characters")
    if not re.fullmatch(r"[\w.-]+" if dots else r"[\w-]+", value):
        allowed = "letters, digits, dashes, dots" if dots else "letters, digits, dashes"
        raise DefinitionError(f"the {what} {value!r} may hold only {allowed} and underscores")
    return value


def whole_number(value: Any, name: str, *, least: int | None = 0) -> int:
    """Digits in a string count, since such settings often come from a Variable or the environment."""
    if isinstance(value, str) and value.strip().isdecimal():
        value = int(value)
    if not isinstance(value, int) or (least is not None and value < least):
        bound = "" if least is None else f" of at least {least}"
        raise DefinitionError(f"{name} must be a whole number{bound}, not {value!r}")
    return int(value)


def as_list(value: Any) -> list[Any]:
    """For arguments that take nothing, one thing or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def refuse(owner: str, given: Mapping[str, Any], advice: Mapping[str, str], known: Iterable[str]) -> None:
    """Raise for the first of these left-over arguments. One that is merely unsupported may be passed empty."""
    for name, value in given.items():
        if name not in advice:
            from difflib import get_close_matches

            guess = "".join(f"; did you mean {close!r}?" for close in get_close_matches(name, list(known), n=1))
            raise DefinitionError(f"{owner} takes no argument {name!r}{guess}")
        if value:
            raise DefinitionError(f"{owner}: the argument {name!r} is not supported: {advice[name]}")
