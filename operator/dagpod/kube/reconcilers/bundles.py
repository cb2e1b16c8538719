"""Copies each DagBundle into the database. Deleting the object leaves the copy, which runs may still need."""

import base64
from datetime import UTC, datetime

from dagpod.kube import kinds
from dagpod.kube.mirror import Name
from dagpod.kube.reconcilers.base import Reconciler, spec_of, verdict
from dagpod.kube.status import condition
from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.reasons import Reason
from dagpod.model.resources import DagBundleSpec, DagBundleStatus
from dagpod.store import code, objects
from dagpod.wire import names


class Bundles(Reconciler):
    kind = kinds.DAG_BUNDLE

    def _reconcile(self, name: Name) -> bool:
        known = self.mirror.get(name)
        # The mirror keeps no data, so a chunk that is not stored yet is read directly.
        if known and not self._is_settled(known) and (body := self.mirror.confirm(name)):
            try:
                observed = self._store(name, spec_of(DagBundleSpec, body))
            except Refused as error:
                observed = DagBundleStatus(conditions=[condition("Ready", False, error.reason, str(error))])
            self._write(body, observed)
        return True

    def _is_settled(self, body: Json) -> bool:
        if not verdict(body):
            return False
        digest = body["status"].get("digest")
        with self._lease.begin() as connection:
            return not digest or objects.has_chunk(connection, body["metadata"]["namespace"], digest)

    def _store(self, name: Name, spec: DagBundleSpec) -> DagBundleStatus:
        try:
            data = base64.b64decode(spec.data)
        except ValueError as error:
            raise Refused(f"data is not base64: {error}") from None
        digest = names.chunk_digest(data, spec.parts)
        if name.name != names.chunk_name(digest):
            raise Refused(f"its content would have the name {names.chunk_name(digest)}", Reason.DIGEST_MISMATCH)
        with self._lease.begin() as connection:
            code.add(connection, name.namespace, data, spec.parts, datetime.now(UTC))
        self._announce(name.namespace)
        return DagBundleStatus(conditions=[condition("Ready", True, Reason.READY)], digest=digest, bytes=len(data))
