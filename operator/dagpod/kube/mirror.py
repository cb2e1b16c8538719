"""The operator's copy of one kind of object, fed by the watch and by the answers to its own calls.

The copy may be stale, so nothing that cannot be undone rests on an object's absence here: `confirm` asks
the server. An older version never replaces a newer one.
"""

import threading
from collections.abc import Callable, Iterable
from typing import NamedTuple

from dagpod.kube import nulls
from dagpod.kube.api import Api
from dagpod.kube.kinds import DAG_BUNDLE, Kind
from dagpod.model.base import Json

_UNUSED = ("managedFields", "annotations")  # `kubectl apply` keeps a second copy of the object there.


class Name(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def name_of(body: Json) -> Name:
    return Name(body["metadata"]["namespace"], body["metadata"]["name"])


class Mirror:
    def __init__(self, api: Api, kind: Kind, label: str = "") -> None:
        self.kind = kind
        self.label = label
        """Only objects with this label are watched."""
        self.listeners: list[Callable[[Json], None]] = []
        """Told of each change by someone else, with the object as last seen. They must not block."""
        self._api = api
        self._lock = threading.Lock()
        self._objects: dict[Name, Json] = {}

    def get(self, name: Name) -> Json | None:
        return self._objects.get(name)

    def all(self) -> list[Json]:
        with self._lock:
            return list(self._objects.values())

    def confirm(self, name: Name) -> Json | None:
        """The whole object as the server has it now."""
        known = self.get(name)
        if body := self._api.get(self.kind, *name):
            self.saw(body)
        elif known:
            self.saw(known, deleted=True)
        return body

    def saw(self, body: Json, *, deleted: bool = False) -> None:
        if deleted:
            with self._lock:
                if (known := self.get(name_of(body))) and known["metadata"]["uid"] == body["metadata"]["uid"]:
                    del self._objects[name_of(body)]
        if deleted or self.keep(body):
            for listener in self.listeners:
                listener(body)

    def keep(self, body: Json) -> bool:
        """Notes a version without telling the listeners. False if it is not news."""
        nulls.restore(body)
        slim = body | {"metadata": {key: value for key, value in body["metadata"].items() if key not in _UNUSED}}
        if self.kind is DAG_BUNDLE:
            slim["spec"] = {"parts": body["spec"].get("parts", [])}
        with self._lock:
            if (known := self.get(name_of(body))) and _version(known) >= _version(body):
                return False
            self._objects[name_of(body)] = slim
            return True

    def resync(self, namespaces: Iterable[str]) -> None:
        """Repairs what the watch missed. A watch that starts afresh says nothing of objects deleted meanwhile."""
        unlisted = {name_of(body) for body in self.all()}
        for namespace in namespaces:
            for listed in self._api.items(self.kind, namespace, metadata_only=True, labelSelector=self.label):
                name = name_of(listed)
                unlisted.discard(name)
                if not (known := self.get(name)) or _version(known) < _version(listed):
                    self.confirm(name)
        for name in unlisted:
            self.confirm(name)


def _version(body: Json) -> int:
    return int(body["metadata"]["resourceVersion"])
