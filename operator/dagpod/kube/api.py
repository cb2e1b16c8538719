"""Calls to the API server, in raw JSON.

The `kubernetes` library finds the credentials, rotates the token and keeps the connections. Its model
classes are not used, because building them costs more CPU than everything else that a task needs.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlencode

import urllib3
from kubernetes import client, config

from dagpod.kube.kinds import Kind
from dagpod.model.base import Json
from dagpod.model.errors import Unavailable

_TIMEOUT = urllib3.Timeout(connect=5, read=40)  # An admission webhook may take 30 s.
# Only an answer with Retry-After is repeated: the server has then done nothing with the call.
_RETRY = urllib3.Retry(
    3, connect=False, read=False, redirect=False, other=0, allowed_methods=None, raise_on_status=False
)
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class ApiError(Unavailable):
    """The server refused, or with status 0 did not answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """Safe to share between threads. It waits out brief throttling, and leaves other retries to the work queues."""

    def __init__(self, configuration: client.Configuration) -> None:
        configuration.connection_pool_maxsize = 64
        configuration.keep_alive = True  # Or a load balancer drops idle connections without a word.
        self._configuration = configuration
        self._pool: urllib3.PoolManager = client.ApiClient(configuration).rest_client.pool_manager

    def get(self, kind: Kind, namespace: str, name: str) -> Json | None:
        """A direct read, which no cache has made stale."""
        try:
            return self.call("GET", kind.path(namespace, name))
        except ApiError as error:
            # A 404 that does not name the object is about the path, as while the server starts.
            if error.status == HTTPStatus.NOT_FOUND and f'"{name}" not found' in str(error):
                return None
            raise

    def items(self, kind: Kind, namespace: str, *, metadata_only: bool = False, **selectors: str) -> Iterator[Json]:
        query = {"limit": "500", **selectors}
        while True:
            page = self.call("GET", kind.path(namespace), query=query, accept=_METADATA_ONLY if metadata_only else None)
            yield from page["items"] or ()
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    def create(self, kind: Kind, namespace: str, body: Json) -> Json | None:
        """None if the name is taken. A misspelt field is refused, not dropped."""
        try:
            return self.call("POST", kind.path(namespace), body, query={"fieldValidation": "Strict"})
        except ApiError as error:
            if error.status == HTTPStatus.CONFLICT and "already exists" in str(error):
                return None
            raise

    def patch(self, kind: Kind, target: Json, *operations: Json, subresource: str = "") -> Json:
        """Applies a JSON Patch to this very object, not to a successor of the same name."""
        metadata = target["metadata"]
        path = f"{kind.path(metadata['namespace'], metadata['name'])}/{subresource}".rstrip("/")
        return self.call(
            "PATCH", path, [{"op": "test", "path": "/metadata/uid", "value": metadata["uid"]}, *operations]
        )

    def delete(self, kind: Kind, target: Json) -> None:
        """Deletes this very object, unless it is gone already."""
        metadata = target["metadata"]
        options = {"preconditions": {"uid": metadata["uid"]}}
        try:
            self.call("DELETE", kind.path(metadata["namespace"], metadata["name"]), options)
        except ApiError as error:
            if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
                raise

    def call(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | None = None,
        query: Mapping[str, str] | None = None,
        accept: str | None = None,
    ) -> Json:
        answer: Json = json.loads(self.send(method, path, body, query, accept))
        return answer

    def send(
        self,
        method: str,
        path: str,
        body: Json | list[Json] | None = None,
        query: Mapping[str, str] | None = None,
        accept: str | None = None,
    ) -> bytes:
        bearer = self._configuration.auth_settings().get("BearerToken")
        headers = ({"Authorization": str(bearer["value"])} if bearer else {}) | {
            "Accept": accept or "application/json, */*",
            "Content-Type": "application/json-patch+json" if method == "PATCH" else "application/json",
            "User-Agent": "dagpod",
        }
        url = f"{self._configuration.host}{path}?{urlencode(query or {})}"
        data = None if body is None else json.dumps(body).encode()
        try:
            response = self._pool.request(method, url, body=data, headers=headers, timeout=_TIMEOUT, retries=_RETRY)
        except urllib3.exceptions.HTTPError as error:
            cause = error.reason if isinstance(error, urllib3.exceptions.MaxRetryError) else error
            raise ApiError(0, f"the API server did not answer: {cause}") from error
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            message = response.data.decode(errors="replace")
            with suppress(ValueError, KeyError):
                message = json.loads(message)["message"]
            raise ApiError(response.status, message)
        return response.data


def connect() -> Api:
    """With the Pod's service account or, outside a cluster, with the kubeconfig."""
    configuration = client.Configuration()
    try:
        config.load_incluster_config(configuration)
    except config.ConfigException:
        config.load_kube_config(client_configuration=configuration)
    return Api(configuration)
