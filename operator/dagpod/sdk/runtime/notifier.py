"""A callback with template fields."""

import copy
from collections.abc import Sequence
from typing import Any

from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.runtime import templates
from dagpod.sdk.runtime.callables import complete
from dagpod.sdk.runtime.context import Context


class BaseNotifier(LoggingMixin):
    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()

    def __init__(self, context: Context | None = None) -> None:
        super().__init__()
        self.context = context or Context()

    def notify(self, context: Context) -> None:
        complete(self.async_notify(context))

    async def async_notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no notify method")

    def get_template_env(self, dag: Any = None) -> Any:
        return templates.environment(dag)

    def render_template(self, content: Any, context: Context, jinja_env: Any = None) -> Any:
        return templates.render(content, context, self, jinja_env)

    def render_template_fields(self, context: Context, jinja_env: Any = None) -> None:
        templates.render_fields(self, context, jinja_env)

    def __call__(self, context: Context) -> None:
        """Works on a copy, so that a notifier which is used twice does not render its own output."""
        notifier = copy.copy(self)
        context = Context(context, **{name: getattr(self, name) for name in self.template_fields})
        notifier.render_template_fields(context)
        notifier.notify(context)
