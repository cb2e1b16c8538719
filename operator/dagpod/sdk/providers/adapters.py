"""Lets a provider's class take the old names of its arguments.

An old argument is passed on under its new name. One that has no successor is left as it is, for the class to refuse.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.providers.helpers import import_string
from dagpod.sdk.signatures import keywords

type Renamed = Mapping[str, str]  # From an old name to the new one, or to several joined by `+`.

# For the arguments whose values changed too, by old and new name.
_CONVERTERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("auto_remove", "auto_remove"): lambda given: {True: "success", False: "never"}.get(given, given),
    ("is_delete_operator_pod", "on_finish_action"): lambda delete: "delete_pod" if delete else "keep_pod",
    ("resources", "container_resources"): lambda given: import_string(f"{__package__}.pods.requirements")(given),
    ("runtime_parameters", "hook_params"): lambda given: {
        "options": " ".join(f"-c {name}={value}" for name, value in given.items())
    },
}


def _translate(owner: str, kwargs: Mapping[str, Any], renamed: Renamed) -> dict[str, Any]:
    result = {name: value for name, value in kwargs.items() if name not in renamed}
    given_as = {name: name for name in result}
    for old, names in renamed.items():
        for new in names.split("+") if kwargs.get(old) is not None else ():
            value = _CONVERTERS[old, new](kwargs[old]) if (old, new) in _CONVERTERS else kwargs[old]
            if result.setdefault(new, value) != value:
                raise DefinitionError(f"{owner}: {given_as[new]} and {old} are both {new} now, so they must agree")
            given_as[new] = old
    return result


def under_old_name(today: Any, name: str, renamed: Renamed, defaults: Mapping[str, str]) -> Any:
    """A subclass. `defaults` are the old class's own, by new name."""

    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        super(made, self).__init__(*args, **{**defaults, **_translate(name, kwargs, renamed)})
        for old, new in renamed.items():
            if not hasattr(self, old):  # Subclasses read it.
                setattr(self, old, kwargs.get(old, getattr(self, new, None)))

    # An operator gets from default_args only what its constructor names.
    named = [inspect.Parameter(old, inspect.Parameter.KEYWORD_ONLY, default=None) for old in renamed]
    this, others, by_name = inspect.signature(construct).parameters.values()
    construct.__signature__ = inspect.Signature([this, others, *named, by_name])  # type: ignore[attr-defined]
    made: Any = type(today)(name, (today,), {"__init__": construct, "__module__": today.__module__})
    return made


def in_place(today: Any, renamed: Renamed) -> None:
    """For a class that kept its name. It takes none of them from default_args, where they may be meant for others."""
    init = today.__init__
    # An older release of the provider may still know them.
    dropped = {old: new for old, new in renamed.items() if old == new or old not in keywords(init)}

    @functools.wraps(init)
    def construct(self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **_translate(type(self).__name__, kwargs, dropped))

    today.__init__ = construct
