"""Today's class under an old name, taking the old names of its arguments.

An old argument is passed on under its new name. One that has no successor is left as it is, for the class to refuse.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.providers.helpers import import_string

# For the arguments whose values changed too, by old and new name.
_CONVERTERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("is_delete_operator_pod", "on_finish_action"): lambda delete: "delete_pod" if delete else "keep_pod",
    ("runtime_parameters", "hook_params"): lambda given: {
        "options": " ".join(f"-c {name}={value}" for name, value in given.items())
    },
    ("resources", "container_resources"): lambda given: import_string(f"{__package__}.pods.requirements")(given),
}


def adapted(today: Any, name: str, renamed: Mapping[str, str], defaults: Mapping[str, str]) -> Any:
    """`renamed` maps old names of arguments to new ones. `defaults` are the old class's own, by new name."""

    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        given_as = {new: new for new in kwargs}
        taken = {old: kwargs.pop(old) for old in renamed if old in kwargs}
        for old, value in taken.items():
            for new in renamed[old].split("+") if value is not None else ():
                converted = _CONVERTERS[old, new](value) if (old, new) in _CONVERTERS else value
                if kwargs.setdefault(new, converted) != converted:
                    raise DefinitionError(f"{name}: {given_as[new]} and {old} are both {new} now, so they must agree")
                given_as[new] = old
        super(made, self).__init__(*args, **{**defaults, **kwargs})
        for old, new in renamed.items():
            if not hasattr(self, old):  # Subclasses read it.
                setattr(self, old, taken.get(old, getattr(self, new, None)))

    # An operator gets from default_args only what its constructor names.
    named = [inspect.Parameter(old, inspect.Parameter.KEYWORD_ONLY, default=None) for old in renamed]
    this, others, keywords = inspect.signature(construct).parameters.values()
    construct.__signature__ = inspect.Signature([this, others, *named, keywords])  # type: ignore[attr-defined]
    made: Any = type(today)(name, (today,), {"__init__": construct, "__module__": today.__module__})
    return made
