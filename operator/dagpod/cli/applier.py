"""Writing compiled objects to a namespace, and deleting the DagBundles that nothing names.

Two applies may run at once, and neither may delete code that the other's Workflows need. An apply
therefore touches each of its DagBundles after it has written its Workflows, and makes it again if
it is gone. A prune reads the DagBundles before the Workflows, and deletes one only if it has not
been touched since. So a prune that missed a Workflow either comes before that touch, or fails.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from uuid import uuid4

from dagpod.kube.api import Api, ApiError
from dagpod.kube.kinds import DAG_BUNDLE, WORKFLOW
from dagpod.model.base import Json
from dagpod.wire import names
from dagpod.wire.sources import SOURCE_LABEL

_TOUCHED = f"{names.GROUP}/applied"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# kubectl and GitOps tools do not touch their DagBundles, so a new one of theirs may be waiting for its Workflow.
_GRACE = timedelta(minutes=10)


@dataclass(frozen=True)
class Outcome:
    dag_id: str
    change: str  # created, updated, unchanged or refused.
    generation: int | None = None
    refusal: str = ""


class Applier:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api, self._namespace = api, namespace

    def workflows(self) -> dict[str, Json]:
        return {each["metadata"]["name"]: each for each in self._api.items(WORKFLOW, self._namespace)}

    def apply(self, manifests: list[Json]) -> dict[str, Outcome]:
        """What became of each Workflow, by name."""
        bundles = [each for each in manifests if each["kind"] == DAG_BUNDLE.name]
        live = self.workflows()
        for bundle in bundles:
            self._touch(bundle)
        outcomes = {}
        for manifest in manifests:
            if manifest["kind"] == WORKFLOW.name:
                name = manifest["metadata"]["name"]
                outcomes[name] = self._write(manifest, live.get(name))
        for bundle in reversed(bundles):  # A root before its parts, which a prune finds only through it.
            self._touch(bundle)
        return outcomes

    def prune(self) -> int:
        """How many it deleted."""
        bundles = {each["metadata"]["name"]: each for each in self._api.items(DAG_BUNDLE, self._namespace)}
        specs = [each["spec"] for each in self.workflows().values()]
        named = [
            digest for spec in specs for digest in (spec.get("code", {}).get("bundle"), spec.get("graph")) if digest
        ]
        named += [part for each in bundles.values() if _is_awaited(each) for part in each["spec"].get("parts", [])]
        while named:
            if bundle := bundles.pop(names.chunk_name(named.pop()), None):
                named += bundle["spec"].get("parts", [])
        return sum(self._delete(each["metadata"]) for each in bundles.values() if not _is_awaited(each))

    def _touch(self, bundle: Json) -> None:
        name, mark = bundle["metadata"]["name"], {_TOUCHED: uuid4().hex}
        path = DAG_BUNDLE.path(self._namespace, name)
        while True:
            try:
                if live := self._api.get(DAG_BUNDLE, self._namespace, name):
                    self._api.call("PUT", path, _annotated(live, mark))
                    return
                if self._api.create(DAG_BUNDLE, self._namespace, _annotated(bundle, mark)):
                    return
            except ApiError as error:
                if not _lost_a_race(error, name):
                    raise

    def _write(self, manifest: Json, live: Json | None) -> Outcome:
        """The whole spec is replaced, so nothing of an older one stays, whichever tool wrote that."""
        name, spec = manifest["metadata"]["name"], manifest["spec"]
        dag_id, path = spec["dagId"], WORKFLOW.path(self._namespace, name)
        # With this, a later `kubectl apply` knows which fields to take away.
        record = {_LAST_APPLIED: json.dumps(manifest, separators=(",", ":"))}
        while True:
            try:
                if live is None:
                    if made := self._api.create(WORKFLOW, self._namespace, _annotated(manifest, record)):
                        return Outcome(dag_id, "created", made["metadata"]["generation"])
                elif source := live["metadata"].get("labels", {}).get(SOURCE_LABEL):
                    return Outcome(dag_id, "refused", refusal=f"it belongs to the DagSource {source}: push the change")
                else:
                    kept = {"suspend": True} if live["spec"].get("suspend") else {}  # No DAG file can say otherwise.
                    generation = before = live["metadata"]["generation"]
                    if live["spec"] != kept | spec:
                        body = _annotated(live, record) | {"spec": kept | spec}
                        written = self._api.call("PUT", path, body, {"fieldValidation": "Strict"})
                        generation = written["metadata"]["generation"]
                    return Outcome(dag_id, "unchanged" if generation == before else "updated", generation)
            except ApiError as error:
                if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
                    return Outcome(dag_id, "refused", refusal=str(error))
                if not _lost_a_race(error, name):
                    raise
            live = self._api.get(WORKFLOW, self._namespace, name)

    def _delete(self, metadata: Json) -> bool:
        unchanged = {"preconditions": {key: metadata[key] for key in ("uid", "resourceVersion")}}
        try:
            self._api.call("DELETE", DAG_BUNDLE.path(self._namespace, metadata["name"]), unchanged)
        except ApiError as error:
            if _lost_a_race(error, metadata["name"]):
                return False
            raise
        return True


def _annotated(target: Json, annotations: dict[str, str]) -> Json:
    metadata = target["metadata"]
    return target | {"metadata": metadata | {"annotations": metadata.get("annotations", {}) | annotations}}


def _is_awaited(bundle: Json) -> bool:
    metadata = bundle["metadata"]
    age = datetime.now(UTC) - datetime.fromisoformat(metadata["creationTimestamp"])
    return _TOUCHED not in metadata.get("annotations", {}) and age < _GRACE


def _lost_a_race(error: ApiError, name: str) -> bool:
    """Someone else changed or deleted the object meanwhile."""
    gone = error.status == HTTPStatus.NOT_FOUND and f'{names.GROUP} "{name}" not found' in str(error)
    return gone or error.status == HTTPStatus.CONFLICT
