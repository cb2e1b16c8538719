"""`@asset`: a function that is an asset, and a DAG whose one task updates it."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from dagpod.sdk.assets import Asset, BaseAsset
from dagpod.sdk.dag import DAG
from dagpod.sdk.decorators.base import TaskDecorator
from dagpod.sdk.decorators.collection import task
from dagpod.sdk.signatures import keywords

_NOT_INLETS = ("self", "context", "outlet_events")
_declared: dict[str, Asset] = {}


class _Argument:
    """What an asset function's parameter gets: the context, its outlet events, the asset, or one of that name."""

    def __init__(self, name: str, own: Asset | None) -> None:
        self.name, self.own = name, own

    def resolve(self, context: Any) -> Any:
        if self.name == "context":
            return context
        if self.name == "outlet_events":
            return context["outlet_events"]
        if known := self.own if self.name == "self" else _declared.get(self.name):
            return known
        # Of an asset that another file declares, only its events know the URI.
        events = context["inlet_events"][self.name]
        return events[-1].asset if events else Asset(self.name)


class AssetDecorator:
    def __call__(
        self,
        *,
        schedule: Any,
        name: str | None = None,
        uri: Any = None,
        group: str = "asset",
        extra: Mapping[str, Any] | None = None,
        watchers: Any = None,
        **options: Any,
    ) -> Callable[[Any], Asset]:
        def decorate(function: Any) -> Asset:
            own = Asset(name or function.__name__, uri, group=group, extra=extra, watchers=watchers)
            _declared[own.name] = own
            _declare(function, own, [own], {"dag_id": own.name, "schedule": schedule, **options})
            return own

        return decorate

    def multi(self, *, schedule: Any, outlets: Collection[BaseAsset], **options: Any) -> Callable[[Any], DAG]:
        """One task that updates several assets."""
        return lambda function: _declare(
            function, None, outlets, {"dag_id": function.__name__, "schedule": schedule, **options}
        )


asset = AssetDecorator()


def _declare(function: Any, own: Asset | None, outlets: Collection[BaseAsset], options: dict[str, Any]) -> DAG:
    plain = function.function if isinstance(function, TaskDecorator) else function
    arguments = {
        name: _Argument(name, own)
        for name, parameter in keywords(plain).items()
        if parameter.default is parameter.empty
    }
    inlets = [_declared.get(name) or Asset(name) for name in arguments if name not in _NOT_INLETS]

    def call(values: dict[str, Any]) -> Any:
        return plain(**values)

    hooks = options.pop("hooks", {})
    callbacks = {f"on_{event}_callback": hooks.get(event) for event in ("success", "failure")}
    with DAG(**callbacks | options) as made:
        if isinstance(function, TaskDecorator):
            function.override(inlets=inlets, outlets=list(outlets))(**arguments)
        else:
            task(call, task_id=plain.__name__, doc_md=plain.__doc__, inlets=inlets, outlets=list(outlets))(arguments)
    return made
