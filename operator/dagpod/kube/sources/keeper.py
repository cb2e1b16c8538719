"""Keeps one Pod running for a DagSource, and says what stands in its way."""

import secrets
from http import HTTPStatus
from typing import NamedTuple

from pydantic import ValidationError

from dagpod.kube import kinds, policy
from dagpod.kube.api import Api, ApiError
from dagpod.kube.mirror import name_of
from dagpod.kube.settings import Settings
from dagpod.kube.sources import pod as pods
from dagpod.model.base import Json, explain
from dagpod.model.pod import PodSettings
from dagpod.model.source import DagSourceSpec
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire import names
from dagpod.wire.sources import SOURCE_LABEL

_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)


class Kept(NamedTuple):
    pod: Json | None
    table: Json  # The folder's [pod] that it was made for.
    bad_table: str | None  # Why the folder's [pod] cannot be used.
    trouble: str | None  # Why a container is not running.


def keep(api: Api, settings: Settings, source: Json, spec: DagSourceSpec, table: Json) -> Kept:
    """If the whole Pod is refused, one that only follows the ref waits for the commit that mends it."""
    plans, bad_table, refusal = [pods.build(source, spec, None, settings)], None, None
    try:
        if not (bad_table := policy.refusal(settings.allow, WorkflowSpec(pod=PodSettings.model_validate(table)), None)):
            plans.insert(0, pods.build(source, spec, table, settings))
    except ValidationError as error:
        bad_table = explain(error)
    except (AttributeError, KeyError, TypeError) as error:
        bad_table = f"it does not have the form that it has in a Pod ({error!r})"

    namespace, name = name_of(source)
    live: dict[str, Json] = {}
    for pod in api.items(kinds.POD, namespace, labelSelector=f"{SOURCE_LABEL}={names.label_value(name)}"):
        if "deletionTimestamp" not in pod["metadata"]:
            ended = pod.get("status", {}).get("phase") in ("Failed", "Succeeded")
            if ended or plan_of(pod) not in map(plan_of, plans) or live.setdefault(plan_of(pod), pod) is not pod:
                api.delete(kinds.POD, pod)
    for plan in plans:
        plan["metadata"]["name"] = names.derived_name(f"{name[:40]}-sync", secrets.token_hex())
        try:
            chosen = live.pop(plan_of(plan), None) or api.create(kinds.POD, namespace, plan)
        except ApiError as error:
            if error.status not in _REFUSALS:
                raise
            refusal = refusal or f"its Pod was refused: {str(error).replace(plan['metadata']['name'], name)}"
        else:
            for spare in live.values():
                api.delete(kinds.POD, spare)
            return Kept(chosen, table, bad_table, refusal or (_trouble(chosen) if chosen else None))
    return Kept(None, table, bad_table, refusal)


def plan_of(pod: Json) -> str:
    return str(pod["metadata"].get("annotations", {}).get(pods.PLAN))


def _trouble(pod: Json) -> str | None:
    status, name = pod.get("status", {}), pod["metadata"]["name"]
    for condition in status.get("conditions", []):
        if condition.get("reason") == "Unschedulable":
            return f"the Pod {name} cannot be scheduled: {condition.get('message')}"
    for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
        waiting = container["state"].get("waiting", {})
        if waiting.get("reason") not in (None, "ContainerCreating", "PodInitializing"):
            last = container.get("lastState", {}).get("terminated", {})
            cause = (last.get("message") or last.get("reason") or waiting.get("message", "")).strip()[-500:]
            return f"the container {container['name']} of the Pod {name} is in {waiting['reason']}: {cause}"
    return None
