"""Writes an object's status, and only if it would change."""

from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from dagpod.kube import kinds
from dagpod.kube.api import Api, ApiError
from dagpod.kube.mirror import Mirror, name_of
from dagpod.model.base import Json
from dagpod.model.reasons import Reason
from dagpod.model.resources import Condition, Status
from dagpod.wire.names import API_VERSION, derived_name

_MESSAGE_LENGTH = 1000
_TRUTH: dict[bool | None, Literal["True", "False", "Unknown"]] = {True: "True", False: "False", None: "Unknown"}


def condition(type: str, holds: bool | None, reason: Reason | str, message: str = "") -> Condition:
    return Condition(type=type, status=_TRUTH[holds], reason=reason, message=clip(message))


def clip(message: str) -> str:
    return message if len(message) <= _MESSAGE_LENGTH else message[: _MESSAGE_LENGTH - 1] + "…"


def render(body: Json, status: Status, now: datetime) -> Json:
    """The status as JSON. A condition keeps its time for as long as it keeps its status."""
    generation = {"observedGeneration": body["metadata"]["generation"]}
    since = {
        (old["type"], old["status"]): old.get("lastTransitionTime")
        for old in body.get("status", {}).get("conditions", [])
    }
    fields = status.model_dump(mode="json", exclude_defaults=True) | generation
    for new in fields.get("conditions", []):
        new.update(generation, lastTransitionTime=since.get((new["type"], new["status"])) or f"{now:%FT%TZ}")
    return fields


def write(api: Api, mirror: Mirror, body: Json, status: Status) -> None:
    fields = render(body, status, datetime.now(UTC))
    if fields == body.get("status"):
        return
    try:
        answer = api.patch(mirror.kind, body, {"op": "add", "path": "/status", "value": fields}, subresource="status")
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND and not mirror.confirm(name_of(body)):
            return
        raise
    _record_events(api, mirror.kind.name, body, fields)
    # The answer may be the first we hear of a change to the spec, and then the watch's event is no news.
    if answer["metadata"]["generation"] == body["metadata"]["generation"]:
        mirror.keep(answer)
    else:
        mirror.saw(answer)


def _record_events(api: Api, kind: str, body: Json, fields: Json) -> None:
    """An Event for each condition that has turned False, or is False for a new reason. Events are best effort."""
    metadata = body["metadata"]
    known = {(old["type"], old["reason"]) for old in body.get("status", {}).get("conditions", [])}
    for new in fields.get("conditions", []):
        if new["status"] == "False" and (new["type"], new["reason"]) not in known:
            about = {key: metadata[key] for key in ("namespace", "name", "uid")}
            now = f"{datetime.now(UTC):%FT%TZ}"
            event = {
                "metadata": {"name": derived_name(metadata["name"], metadata["uid"], new["reason"], now)},
                "involvedObject": about | {"apiVersion": API_VERSION, "kind": kind},
                "type": "Warning",
                "reason": new["reason"],
                "message": new.get("message", ""),
                "source": {"component": "dagpod"},
                "firstTimestamp": now,
                "lastTimestamp": now,
            }
            with suppress(ApiError):
                api.create(kinds.EVENT, metadata["namespace"], event)
