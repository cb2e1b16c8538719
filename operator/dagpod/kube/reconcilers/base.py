"""What the reconcilers share: a queue of names, a status written at most once a second, and waiting for others."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import ClassVar

import sqlalchemy as sa
from pydantic import ValidationError

from dagpod.kube import status
from dagpod.kube.api import Api
from dagpod.kube.kinds import Kind
from dagpod.kube.mirror import Mirror, Name, name_of
from dagpod.kube.settings import Settings
from dagpod.kube.workqueue import WorkQueue
from dagpod.model.base import Json, Model, explain
from dagpod.model.errors import Refused
from dagpod.model.resources import Status
from dagpod.store.lease import Lease


class Reconciler(ABC):
    kind: ClassVar[Kind]

    def __init__(self, settings: Settings, api: Api, lease: Lease) -> None:
        self.mirror = Mirror(api, self.kind)
        self.queue = WorkQueue(self._look, spacing=1, threads=2)
        self.dependants: list[Callable[[str], None]] = []
        """Told the namespace after a change that others may wait for."""
        self._settings = settings
        self._api = api
        self._lease = lease
        self._blocked: set[Name] = set()
        self.mirror.listeners.append(self._notice)

    def unblock(self, namespace: str) -> None:
        for name in self._blocked.copy():
            if name.namespace == namespace:
                self.queue.add(name)

    def revisit(self) -> None:
        """Looks again at every object."""
        for body in self.mirror.all():
            self._notice(body)

    def review(self) -> None:
        """Also looks at every row whose object may be gone."""
        self.revisit()
        with self._lease.begin() as connection:
            for name in self._recorded(connection):
                self.queue.add(name)

    @abstractmethod
    def _reconcile(self, name: Name) -> bool:
        """False if it waits for another object."""

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        return ()

    def _notice(self, body: Json) -> None:
        self.queue.add(name_of(body))

    def _look(self, name: Name) -> float | None:
        # A replica that becomes the leader reviews everything, so the others need remember nothing.
        if self._lease.epoch is not None and name.namespace in self._settings.watch_namespaces:
            self._blocked.add(name)  # First, so that what it waits for cannot arrive unnoticed during the look.
            if self._reconcile(name):
                self._blocked.discard(name)
        return None

    def _find(self, name: Name) -> Json | None:
        """None only if the server confirms it."""
        return self.mirror.get(name) or self.mirror.confirm(name)

    def _write(self, body: Json, observed: Status) -> None:
        status.write(self._api, self.mirror, body, observed)

    def _announce(self, namespace: str) -> None:
        for dependant in self.dependants:
            dependant(namespace)


def spec_of[Spec: Model](model: type[Spec], body: Json) -> Spec:
    try:
        return model.model_validate(body["spec"])
    except ValidationError as error:
        raise Refused(explain(error)) from None


def is_observed(body: Json) -> bool:
    """Whether its status describes its present spec."""
    return bool(body.get("status", {}).get("observedGeneration") == body["metadata"]["generation"])


def verdict(body: Json) -> Json:
    """Its Ready or Succeeded condition, if that describes its present spec."""
    return next(iter(body["status"].get("conditions", [])), {}) if is_observed(body) else {}
