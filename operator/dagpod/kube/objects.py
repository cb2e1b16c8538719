"""The objects that the server reads and writes for a person whose right to them it has checked."""

import secrets

from dagpod.kube import kinds
from dagpod.kube.api import Api
from dagpod.kube.reconcilers.pools import pool_name
from dagpod.model.base import Json, Model
from dagpod.model.errors import Conflict
from dagpod.model.resources import BackfillSpec, PoolSpec
from dagpod.wire import names


class ClusterObjects:
    def __init__(self, api: Api) -> None:
        self._api = api

    def put_pool(self, namespace: str, spec: PoolSpec) -> None:
        called = str(spec.name)
        if found := self._pools(namespace, called):
            changes = spec.model_dump(exclude={"name"}, exclude_none=True)
            kept = {"name": called} if "name" in found[0]["spec"] else {}
            self._api.patch(kinds.POOL, found[0], {"op": "replace", "path": "/spec", "value": kept | changes})
        else:
            self._create(kinds.POOL, namespace, {"name": names.object_name(called)}, spec)

    def delete_pool(self, namespace: str, name: str) -> None:
        for body in self._pools(namespace, name):
            self._api.delete(kinds.POOL, body)

    def create_backfill(self, namespace: str, spec: BackfillSpec) -> tuple[str, str]:
        name = names.derived_name(spec.workflow, secrets.token_hex())
        metadata = {"name": name, "labels": {names.WORKFLOW_LABEL: names.label_value(spec.workflow)}}
        return name, self._create(kinds.BACKFILL, namespace, metadata, spec)["metadata"]["uid"]

    def delete_run(self, namespace: str, name: str, uid: str) -> None:
        self._api.delete(kinds.DAG_RUN, {"metadata": {"namespace": namespace, "name": name, "uid": uid}})

    def workflow_problem(self, namespace: str, name: str) -> str | None:
        body = self._api.get(kinds.WORKFLOW, namespace, name) or {}
        conditions = body.get("status", {}).get("conditions", ())
        return next(
            (each["message"] for each in conditions if each["type"] == "Ready" and each["status"] == "False"), None
        )

    def pod(self, namespace: str, name: str) -> Json | None:
        return self._api.get(kinds.POD, namespace, name)

    def pod_events(self, namespace: str, name: str) -> list[Json]:
        return list(
            self._api.items(kinds.EVENT, namespace, fieldSelector=f"involvedObject.kind=Pod,involvedObject.name={name}")
        )

    def _pools(self, namespace: str, called: str) -> list[Json]:
        """Oldest first, which is the one in force."""
        named = [body for body in self._api.items(kinds.POOL, namespace) if pool_name(body) == called]
        return sorted(named, key=lambda body: (body["metadata"]["creationTimestamp"], body["metadata"]["name"]))

    def _create(self, kind: kinds.Kind, namespace: str, metadata: Json, spec: Model) -> Json:
        body = {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata}
        if made := self._api.create(kind, namespace, body | {"spec": spec.model_dump(mode="json", exclude_none=True)}):
            return made
        raise Conflict(f"a {kind.name} object named {metadata['name']} already exists")
