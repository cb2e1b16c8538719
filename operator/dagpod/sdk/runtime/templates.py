"""Renders template fields. Jinja is imported only for a string that needs more than a name filled in."""

import os
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import jinja2

_SYNTAX = ("{{", "{%", "{#", "\r")  # Jinja rewrites line ends too.


class LiteralValue:
    """A value that rendering leaves as it is."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def resolve(self, context: Mapping[str, Any]) -> Any:
        return self.value


literal = LiteralValue


def environment(dag: Any, native: bool | None = None) -> jinja2.Environment:
    from dagpod.sdk.runtime.jinja import make_environment

    return make_environment(dag, getattr(dag, "render_template_as_native_obj", False) if native is None else native)


def render_fields(operator: Any, context: Mapping[str, Any], jinja_env: jinja2.Environment | None = None) -> None:
    """Replace each of the object's `template_fields` with its rendering."""
    Renderer(operator, context, jinja_env).fields(operator, operator.template_fields)


def render(
    value: Any, context: Mapping[str, Any], operator: Any = None, jinja_env: jinja2.Environment | None = None
) -> Any:
    return Renderer(operator, context, jinja_env).value(value)


def is_overridden(operator: Any, method: str) -> bool:
    """Such a method is worth the import of Jinja, which it expects to be handed."""
    return hasattr(operator, method) and not getattr(operator, method).__module__.startswith("dagpod.")


class Renderer:
    def __init__(
        self,
        operator: Any,
        context: Mapping[str, Any],
        env: jinja2.Environment | None = None,
        seen: set[int] | None = None,
    ) -> None:
        self._operator = operator
        self._context = context
        self._dag = context.get("dag")
        self._env = env
        extensions = getattr(operator, "template_ext", ())
        self._extensions = (extensions,) if isinstance(extensions, str) else tuple(extensions)
        native = getattr(operator, "render_template_as_native_obj", None)
        self._native = getattr(self._dag, "render_template_as_native_obj", False) if native is None else native
        self._customized = bool(env or self._native or getattr(self._dag, "jinja_environment_kwargs", None))
        self._seen = set() if seen is None else seen

    @property
    def env(self) -> jinja2.Environment:
        self._env = self._env or environment(self._dag, self._native)
        return self._env

    def fields(self, owner: Any, names: Iterable[str]) -> None:
        self._seen.add(id(owner))
        for name in [names] if isinstance(names, str) else names:
            value = getattr(owner, name)
            try:
                if callable(value) and not hasattr(value, "resolve") and not isinstance(value, type):
                    rendered = value(context=self._context, jinja_env=self.env)
                else:
                    rendered = self.value(value)
            except Exception as error:
                error.add_note(f"while rendering the field {name!r} of {type(owner).__name__}")
                raise
            if rendered is not value:
                setattr(owner, name, rendered)

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._text(value) if value else value
        if isinstance(value, dict):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return value._make(map(self.value, value))
        for collection in (list, tuple, set):
            if isinstance(value, collection):
                return collection(map(self.value, value))
        if isinstance(value, type):
            return value
        if hasattr(type(value), "with_rendered"):
            return value.with_rendered(self.value)
        if hasattr(type(value), "resolve") and not isinstance(value, os.PathLike):
            return value.resolve(self._context)
        if is_overridden(self._operator, "_render_nested_template_fields"):
            self._operator._render_nested_template_fields(value, self._context, self.env, self._seen)
        else:
            self.nested(value)
        return value

    def nested(self, value: Any) -> None:
        if id(value) not in self._seen and hasattr(value, "template_fields"):
            self.fields(value, value.template_fields)

    def read_files(self, owner: Any) -> None:
        """Replace the name of a template file with its text, in a field or in the list that a field holds."""

        def read(value: Any) -> Any:
            if isinstance(value, str) and value.endswith(self._extensions) and self.env.loader:
                with suppress(LookupError):  # Rendering reports a missing file, with advice.
                    return self.env.loader.get_source(self.env, value)[0]
            return value

        for name in owner.template_fields:
            value = getattr(owner, name)
            if (text := list(map(read, value)) if isinstance(value, list) else read(value)) is not value:
                setattr(owner, name, text)

    def _text(self, text: str) -> Any:
        is_file = text.endswith(self._extensions)
        if not (is_file or self._customized) and (simple := self._fill_in_names(text)) is not None:
            return simple
        from jinja2 import TemplateNotFound

        try:
            template = self.env.get_template(text) if is_file else self.env.from_string(text)
        except TemplateNotFound as error:
            error.add_note("A value with this ending names a template file. If it is not one, end it with a space.")
            raise
        # `render` would copy the context, and so work out every value in it.
        names: Any = ChainMap(self._context, template.globals)  # type: ignore[arg-type]
        return self.env.concat(template.root_render_func(template.new_context(names, shared=True)))

    def _fill_in_names(self, text: str) -> str | None:
        """What Jinja would make of a string with at most `{{ name }}` in it. None for any other string."""
        parts = re.split(r"\{\{ *([a-z_]+) *\}\}", text.removesuffix("\n")) if "{{" in text else None
        if parts is None:
            return None if any(mark in text for mark in _SYNTAX) else text.removesuffix("\n")
        if any(mark in f"{part}{{" for part in parts[:-1:2] for mark in _SYNTAX):
            return None
        if any(mark in parts[-1] for mark in _SYNTAX) or not all(name in self._context for name in parts[1::2]):
            return None
        return "".join(str(self._context[part]) if place % 2 else part for place, part in enumerate(parts))
