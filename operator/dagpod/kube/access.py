"""Who a task Pod is, and the Connections and Variables that its namespace keeps in Secrets."""

import base64
import json

from dagpod.kube import kinds
from dagpod.kube.api import Api
from dagpod.kube.settings import Settings
from dagpod.model.base import Json
from dagpod.model.errors import Conflict
from dagpod.server.ports import PodIdentity, SecretKind
from dagpod.wire.connections import FIELDS
from dagpod.wire.names import GROUP, label_value, object_name

POD_NAME = "authentication.kubernetes.io/pod-name"
_ID_ANNOTATION = f"{GROUP}/id"
_CONNECTION_KEYS = ("uri", "json", *FIELDS)


def review(api: Api, token: str, audience: str | None = None) -> Json | None:
    """The user of a token that is for this audience or, without one, for the API server."""
    spec = {"token": token, "audiences": [audience] if audience else []}
    status = api.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", {"spec": spec})["status"]
    # An authenticator that knows nothing of audiences accepts its tokens and names none.
    valid = status.get("authenticated") and (not audience or audience in status.get("audiences", ()))
    return dict(status["user"]) if valid else None


class TokenReviewer:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api = api
        self._settings = settings

    def pod(self, token: str) -> PodIdentity | None:
        user = review(self._api, token, self._settings.audience) if token else None
        if user is None:
            return None
        match user["username"].split(":"), user.get("extra"):
            case (
                ["system", "serviceaccount", namespace, _],
                {"authentication.kubernetes.io/pod-name": [name], "authentication.kubernetes.io/pod-uid": [uid]},
            ) if namespace in self._settings.watch_namespaces:
                return PodIdentity(namespace, name, uid)
        return None


class LabelledSecrets:
    """Reads at each call, so that a rotated Secret counts at once and none is kept in memory."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def get(self, namespace: str, kind: SecretKind, key: str) -> str | None:
        return self.all(namespace, kind).get(key)

    def all(self, namespace: str, kind: SecretKind) -> dict[str, str]:
        found = {}
        for key, (oldest, *_) in self._by_id(namespace, kind).items():
            data = {
                name: base64.b64decode(text).decode(errors="replace") for name, text in oldest.get("data", {}).items()
            }
            found[key] = data.get("value") if kind == "variable" else _connection(data)
        return {key: value for key, value in found.items() if value is not None}

    def put_connection(self, namespace: str, key: str, fields: dict[str, str]) -> None:
        data = {name: base64.b64encode(value.encode()).decode() for name, value in fields.items()}
        if secrets := self._own(namespace, key):
            others = {name: text for name, text in secrets[0].get("data", {}).items() if name not in _CONNECTION_KEYS}
            self._api.patch(kinds.SECRET, secrets[0], {"op": "add", "path": "/data", "value": others | data})
            return
        name = object_name(f"connection-{key}")
        marks = {"labels": {f"{GROUP}/connection": label_value(key)}, "annotations": {_ID_ANNOTATION: key}}
        if not self._api.create(kinds.SECRET, namespace, {"metadata": {"name": name, **marks}, "data": data}):
            raise Conflict(f"the Secret {name} exists, and is not the Connection {key!r}")

    def delete_connection(self, namespace: str, key: str) -> None:
        for secret in self._own(namespace, key):
            self._api.delete(kinds.SECRET, secret)

    def _own(self, namespace: str, key: str) -> list[Json]:
        """A Connection's Secrets, unless something else manages one, and would undo a change."""
        secrets = self._by_id(namespace, "connection").get(key, [])
        for secret in secrets:
            for owner in secret["metadata"].get("ownerReferences", ()):
                raise Conflict(
                    f"the Connection {key!r} comes from the {owner['kind']} {owner['name']}: change it there"
                )
        return secrets

    def _by_id(self, namespace: str, kind: SecretKind) -> dict[str, list[Json]]:
        """If several have one id, the oldest is first, and is the one that counts."""
        label = f"{GROUP}/{kind}"
        found: dict[str, list[Json]] = {}
        secrets = self._api.items(kinds.SECRET, namespace, labelSelector=label)
        for secret in sorted(secrets, key=lambda secret: secret["metadata"]["creationTimestamp"]):
            key = secret["metadata"].get("annotations", {}).get(_ID_ANNOTATION, secret["metadata"]["labels"][label])
            found.setdefault(key, []).append(secret)
        return found


def _connection(data: dict[str, str]) -> str:
    if whole := data.get("uri") or data.get("json"):
        return whole.strip()
    # `echo x | base64` leaves a line break, which can be meant only in a password.
    fields: Json = {field: data[field].strip() for field in FIELDS if field in data}
    if "password" in data:
        fields["password"] = data["password"]
    return json.dumps(fields)
