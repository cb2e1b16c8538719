"""The way to the operator for someone who has only a kubeconfig: the API server's proxy for the Service `dagpod`.

The user's token goes to that Service, so its namespace comes only from the user or from the CRD, which only an
administrator writes. Searching for a Service of that name would find one that anybody had made.
"""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import quote

import urllib3
from kubernetes import client

from dagpod.cli.client import Refusal, exchange
from dagpod.wire.access import STAND_IN_AUDIENCE, STAND_INS
from dagpod.wire.names import GROUP

_HOME = "DAGPOD_OPERATOR_NAMESPACE"
_USUAL_HOME = "dagpod-system"
_TOKEN_SECONDS = 3600
_ABSENT = (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN)


class Gateway:
    def __init__(self, configuration: client.Configuration) -> None:
        configuration.connection_pool_maxsize = 8
        self._configuration = configuration
        self._pool: urllib3.PoolManager = client.ApiClient(configuration).rest_client.pool_manager
        self._home = os.environ.get(_HOME) or _USUAL_HOME
        self._stand_ins: dict[str, tuple[str, float]] = {}  # By namespace: a token, and when to replace it.

    def token(self, namespace: str) -> str:
        """The kubeconfig's own. A client certificate proves nothing past the proxy, so its user gets a stand-in's."""
        if bearer := self._credentials().get("Authorization"):
            return bearer.split()[-1]
        token, stale_at = self._stand_ins.get(namespace, ("", 0))
        if time.time() >= stale_at:
            token = self._ask_for_token(namespace)
            self._stand_ins[namespace] = token, time.time() + _TOKEN_SECONDS / 12  # A server may cut it to 10 minutes.
        return token

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]
    ) -> urllib3.BaseHTTPResponse:
        home = self._home
        try:
            path = f"/api/v1/namespaces/{quote(home, safe='')}/services/dagpod:http/proxy{target}"
            return self._ask(method, path, body, headers)
        except Refusal as refusal:
            if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:
                raise Refusal(refusal.status, f"the operator in {home} is not ready: {refusal}") from None
            if refusal.status not in _ABSENT:
                raise
            self._home = os.environ.get(_HOME) or self._release_namespace() or home
            if self._home == home:
                advice = f"If dagpod is installed in another namespace, put that in {_HOME}"
                raise Refusal(HTTPStatus.FORBIDDEN, f"cannot reach dagpod in {home}: {refusal}. {advice}") from None
        return self.send(method, target, body, headers)

    def _release_namespace(self) -> str | None:
        with suppress(Refusal):
            found = self._ask("GET", f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/pools.{GROUP}", None, {})
            return str(found.json()["metadata"].get("annotations", {}).get("meta.helm.sh/release-namespace", ""))
        return None

    def _ask_for_token(self, namespace: str) -> str:
        body = json.dumps({"spec": {"audiences": [STAND_IN_AUDIENCE], "expirationSeconds": _TOKEN_SECONDS}}).encode()
        for account in STAND_INS:
            path = f"/api/v1/namespaces/{quote(namespace, safe='')}/serviceaccounts/{account}/token"
            try:
                answer = self._ask("POST", path, body, {"Content-Type": "application/json"})
                return str(answer.json()["status"]["token"])
            except Refusal as refusal:
                if refusal.status == HTTPStatus.NOT_FOUND:
                    problem = f"no dagpod watches the namespace {namespace}. Choose another with -n"
                    raise Refusal(HTTPStatus.FORBIDDEN, problem) from None
                if refusal.status != HTTPStatus.FORBIDDEN:
                    raise
        problem = f"your kubeconfig has no token, and you may not ask for one in the namespace {namespace}"
        raise Refusal(HTTPStatus.FORBIDDEN, f"{problem}. That takes the role edit or dagpod-viewer-token there")

    def _ask(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
        """Raises what the API server itself refuses."""
        host = self._configuration.host
        response = exchange(self._pool, host, method, path, body, {**headers, **self._credentials()})
        if response.status == HTTPStatus.UNAUTHORIZED and "WWW-Authenticate" not in response.headers:
            raise Refusal(response.status, f"{host} does not accept the credentials in your kubeconfig")
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            with suppress(ValueError, LookupError, TypeError):
                if (status := response.json())["kind"] == "Status":
                    raise Refusal(response.status, status["message"])
            if "/proxy/" not in path:
                raise Refusal(response.status, f"{host} answered {response.status} {response.reason}")
        return response

    def _credentials(self) -> dict[str, str]:
        """Asked for each time, since the library renews a token that has expired."""
        bearer = self._configuration.auth_settings().get("BearerToken")
        return {"Authorization": str(bearer["value"])} if bearer else {}
