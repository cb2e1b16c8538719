"""Who a task Pod is, and the Connections and Variables that its namespace keeps in Secrets."""

import base64
import json

from dagpod.kube import kinds
from dagpod.kube.api import Api
from dagpod.kube.settings import Settings
from dagpod.model.base import Json
from dagpod.server.ports import PodIdentity, SecretKind
from dagpod.wire.names import GROUP

_ID_ANNOTATION = f"{GROUP}/id"
_CONNECTION_FIELDS = ("conn_type", "description", "host", "login", "password", "schema", "port", "extra")


class TokenReviewer:
    def __init__(self, api: Api, settings: Settings) -> None:
        self._api = api
        self._settings = settings

    def pod(self, token: str) -> PodIdentity | None:
        if not token:
            return None
        audience = self._settings.audience
        review = {"spec": {"token": token, "audiences": [audience]}}
        status = self._api.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]
        # An authenticator that knows nothing of audiences accepts its tokens and names none.
        if not status.get("authenticated") or audience not in status.get("audiences", ()):
            return None
        match status["user"]["username"].split(":"), status["user"].get("extra"):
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
        label = f"{GROUP}/{kind}"
        matching = [
            secret
            for secret in self._api.items(kinds.SECRET, namespace, labelSelector=label)
            if secret["metadata"].get("annotations", {}).get(_ID_ANNOTATION, secret["metadata"]["labels"][label]) == key
        ]
        if not matching:
            return None
        oldest = min(matching, key=lambda secret: secret["metadata"]["creationTimestamp"])
        data = {
            field: base64.b64decode(value).decode(errors="replace") for field, value in oldest.get("data", {}).items()
        }
        return data.get("value") if kind == "variable" else _connection(data)


def _connection(data: dict[str, str]) -> str:
    if whole := data.get("uri") or data.get("json"):
        return whole.strip()
    # `echo x | base64` leaves a line break, which can be meant only in a password.
    fields: Json = {field: data[field].strip() for field in _CONNECTION_FIELDS if field in data}
    if "password" in data:
        fields["password"] = data["password"]
    return json.dumps(fields)
