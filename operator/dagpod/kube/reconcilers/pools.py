"""Copies a namespace's Pools into the database. They are looked at together, since two may claim one name."""

from collections.abc import Iterable

import sqlalchemy as sa

from dagpod.kube import kinds
from dagpod.kube.mirror import Name, name_of
from dagpod.kube.reconcilers.base import Reconciler
from dagpod.kube.status import condition
from dagpod.model.base import Json
from dagpod.model.reasons import Reason
from dagpod.model.resources import PoolSpec, PoolStatus
from dagpod.store import objects, pools
from dagpod.store.tables import pool


class Pools(Reconciler):
    kind = kinds.POOL

    def recount(self, namespace: str) -> None:
        if self._known(namespace):
            self.queue.add(_all_in(namespace))

    def _notice(self, body: Json) -> None:
        self.queue.add(_all_in(name_of(body).namespace))

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        return [_all_in(namespace) for namespace, _ in pools.slots(connection)]

    def _reconcile(self, name: Name) -> bool:
        namespace = name.namespace
        with self._lease.begin() as connection:
            stored = {
                row.name: (row.slots, row.description)
                for row in connection.execute(pool.select().filter_by(namespace=namespace))
            }
        bodies = self._known(namespace)
        if stored.keys() - set(map(pool_name, bodies)):  # Only a direct read may take a pool away.
            bodies = list(self._api.items(self.kind, namespace))
        bodies.sort(key=lambda body: (body["metadata"]["creationTimestamp"], name_of(body)))
        owners = {pool_name(body): body for body in reversed(bodies)}
        with self._lease.begin() as connection:
            for gone in stored.keys() - owners.keys():
                pools.delete(connection, namespace, gone)
            for called, body in owners.items():
                spec = PoolSpec.model_validate(body["spec"])
                if stored.get(called) != (spec.slots, spec.description):
                    pools.put(connection, namespace, called, spec.slots, spec.description)
            used, waiting = objects.pool_use(connection, namespace, list(owners))
        for body in bodies:
            called = pool_name(body)
            if owners[called] is body:
                ready = condition("Ready", True, Reason.READY)
                self._write(body, PoolStatus(conditions=[ready], used=used[called], waiting=waiting[called]))
            else:
                why = f"the Pool {name_of(owners[called]).name} already has the name {called!r}"
                self._write(body, PoolStatus(conditions=[condition("Ready", False, Reason.DUPLICATE_POOL, why)]))
        return True

    def _known(self, namespace: str) -> list[Json]:
        return [body for body in self.mirror.all() if name_of(body).namespace == namespace]


def _all_in(namespace: str) -> Name:
    return Name(namespace, "*")


def pool_name(body: Json) -> str:
    return str(body["spec"].get("name") or name_of(body).name)
