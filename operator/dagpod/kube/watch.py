"""kopf, used for its watches alone. Its handlers only note what changed; the work queues do the rest.

kopf writes nothing here: no annotations, finalizers, Events or peering.
"""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any, cast

import kopf

from dagpod.kube.api import Api, ApiError
from dagpod.kube.mirror import Mirror
from dagpod.model.base import Json
from dagpod.wire.names import API_VERSION, GROUP

log = logging.getLogger(__name__)

# The server ends each watch after this long, with a bookmark, and kopf resumes from there without a new list.
# A watch that lasts a fifth longer has been dropped on the way.
_WATCH_SECONDS = 50


class _NoDiffBase(kopf.DiffBaseStorage):
    """Spares kopf the deep copies that it makes at every event for handlers of a kind that we do not have."""

    def build(self, **_: Any) -> Any:
        return None

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


async def watch(api: Api, mirrors: Sequence[Mirror], namespaces: Sequence[str]) -> None:
    """Feeds the mirrors until cancelled. Run it outside the main thread, where kopf leaves signals alone."""
    logging.getLogger("kopf").setLevel(logging.WARNING)
    logging.getLogger("kopf._core.reactor.running").setLevel(logging.ERROR)  # It warns that it has no signals.
    while True:
        try:
            await asyncio.to_thread(_require_definitions, api, mirrors)
            await kopf.operator(
                registry=_registry(mirrors), settings=_settings(mirrors), namespaces=namespaces, standalone=True
            )
        except Exception as error:
            log.warning("Cannot watch: %s; trying again", error)
        await asyncio.sleep(1)


def _require_definitions(api: Api, mirrors: Sequence[Mirror]) -> None:
    """kopf looks for the kinds once, and Helm may have started us before the server knows them."""
    if GROUP not in {group["name"] for group in api.call("GET", "/apis")["groups"]}:  # This list can lag behind.
        raise ApiError(404, f"the server does not know {GROUP}")
    served = {resource["name"] for resource in api.call("GET", f"/apis/{API_VERSION}")["resources"]}
    if missing := {mirror.kind.plural for mirror in mirrors if mirror.kind.api_version == API_VERSION} - served:
        raise ApiError(404, f"the server does not know {', '.join(sorted(missing))}")


def _registry(mirrors: Sequence[Mirror]) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    kopf.on.login(registry=registry)(kopf.login_via_client)

    async def note(event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        param.saw(cast(Json, event["object"]), deleted=event["type"] == "DELETED")

    for mirror in mirrors:
        kind = mirror.kind
        kopf.on.event(kind.api_version, kind.plural, id=kind.plural, param=mirror, registry=registry)(note)
    return registry


def _settings(mirrors: Sequence[Mirror]) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.process.ultimate_exiting_timeout = None
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.networking.connect_timeout = 5
    settings.networking.request_timeout = 60
    settings.networking.error_backoffs = (1, 1, 2, 2, 3)
    settings.watching.chunk_size = 100
    settings.watching.reconnect_backoff = 0.5
    settings.watching.server_timeout = _WATCH_SECONDS
    settings.watching.client_timeout = _WATCH_SECONDS * 1.2
    for mirror in mirrors:
        if mirror.label:
            settings.watching.label_selectors[mirror.kind.api_version, mirror.kind.plural] = mirror.label
    return settings
