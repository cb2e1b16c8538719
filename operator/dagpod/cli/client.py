"""Requests to the operator's HTTP API. Every action is the server's: a command only asks and shows the answer.

A path is a template string, whose values are escaped here, so an id never becomes part of a URL's syntax.
"""

import json
import os
import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from http import HTTPStatus
from string.templatelib import Template
from typing import Any, Protocol
from urllib.parse import quote, urlencode

import urllib3

from dagpod.cli.options import Failure
from dagpod.cli.show import printable, say
from dagpod.wire.access import TOKEN_HEADER

type Json = dict[str, Any]

TIMEOUT = urllib3.Timeout(connect=10, read=120)
_PAGE = 1000
_OUTAGE = (0, HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)
_PATIENCE_SECONDS = 300


class Refusal(Failure):
    """The server said no or, with status 0, did not answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(printable(message))
        self.status = status


class Route(Protocol):
    """A way to the operator."""

    def token(self, namespace: str) -> str: ...

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]
    ) -> urllib3.BaseHTTPResponse:
        """Returns only what the operator itself answered."""


class Client:
    def __init__(self, route: Route, namespace: str) -> None:
        self.route = route
        self.namespace = namespace  # Empty for the server's default.
        self.patient = False  # Whether a read waits for an operator that is restarting.

    def get(self, path: Template, **query: Any) -> Any:
        return self.call("GET", path, **query)

    def find(self, path: Template, **query: Any) -> Any:
        """None if there is no such thing."""
        try:
            return self.get(path, **query)
        except Refusal as refusal:
            if refusal.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def items(self, path: Template, name: str, **query: Any) -> Iterator[Json]:
        """Every entry of a list, a page at a time."""
        offset = 0
        while page := self.get(path, limit=_PAGE, offset=offset, **query)[name]:
            yield from page
            if len(page) < _PAGE:
                return
            offset += _PAGE

    def call(self, method: str, path: Template, body: Json | None = None, **query: Any) -> Any:
        data = self.request(method, path, body, **query).data
        try:
            return json.loads(data) if data else None
        except ValueError:
            raise Failure("the answer is not JSON, so it comes from something in front of dagpod") from None

    def request(self, method: str, path: Template, body: Json | None = None, **query: Any) -> urllib3.BaseHTTPResponse:
        """A query parameter that is None is left out."""
        given = {name: _text(value) for name, value in query.items() if value is not None}
        target = f"{_escape(path)}?{urlencode(given, doseq=True, errors='replace')}"
        data = None if body is None else json.dumps(body, default=datetime.isoformat).encode()
        deadline = None
        while True:
            try:
                response = self.send(method, target, data, {"Content-Type": "application/json"})
                if response.status >= HTTPStatus.MULTIPLE_CHOICES:
                    raise Refusal(response.status, _detail(response))
                return response
            except Refusal as refusal:
                if not (self.patient and method == "GET" and refusal.status in _OUTAGE):
                    raise
                if deadline is None:
                    deadline = time.monotonic() + _PATIENCE_SECONDS
                    say(f"Trying again: {refusal}")
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str], namespace: str = ""
    ) -> urllib3.BaseHTTPResponse:
        """`target` is an escaped path and query. The answer comes back whatever its status."""
        namespace = namespace or self.namespace
        prefix = _escape(t"/ns/{namespace}") if namespace else ""
        return self.route.send(method, prefix + target, body, {**headers, TOKEN_HEADER: self.route.token(namespace)})


class _Direct:
    """To an address of the operator's own, such as an Ingress."""

    def __init__(self, url: str, token: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise Failure("DAGPOD_URL must start with https:// or http://")
        if not (token and token.isascii() and token.isprintable()):
            raise Failure("DAGPOD_URL needs DAGPOD_TOKEN, such as `dagpod token` prints")
        self._url, self._token, self._pool = url.rstrip("/"), token, urllib3.PoolManager(maxsize=8)

    def token(self, namespace: str) -> str:
        return self._token

    def send(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]
    ) -> urllib3.BaseHTTPResponse:
        return exchange(self._pool, self._url, method, target, body, headers)


def connect(args: Namespace) -> Client:
    """For a command that takes `options.cluster`. Naming a context or a kubeconfig outranks DAGPOD_URL."""
    if (url := os.environ.get("DAGPOD_URL")) and not (args.context or args.kubeconfig):
        return Client(_Direct(url, os.environ.get("DAGPOD_TOKEN", "").strip()), args.namespace or "")

    from dagpod.cli.cluster import load
    from dagpod.cli.gateway import Gateway

    configuration, namespace = load(args)
    return Client(Gateway(configuration), namespace)


def exchange(
    pool: urllib3.PoolManager, host: str, method: str, target: str, body: bytes | None, headers: Mapping[str, str]
) -> urllib3.BaseHTTPResponse:
    """Follows no redirect, which would take the token elsewhere."""
    try:
        return pool.request(method, host + target, body=body, headers=headers, timeout=TIMEOUT, retries=False)
    except urllib3.exceptions.HTTPError as error:
        raise Refusal(0, f"{host} did not answer: {error.__cause__ or error}") from None


def _escape(path: Template) -> str:
    parts = []
    for part in path:
        if not isinstance(part, str) and {"", ".", ".."} & set(str(part.value).split("/")):
            raise Failure(f"{part.value!r} cannot be used as a name")  # A proxy would tidy it into another path.
        parts.append(part if isinstance(part, str) else quote(str(part.value), safe="", errors="replace"))
    return "".join(parts)


def _text(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value


def _detail(response: urllib3.BaseHTTPResponse) -> str:
    with suppress(ValueError, LookupError, TypeError):
        detail = response.json()["detail"]
        if isinstance(detail, list):
            return "; ".join(f"{problem['loc'][-1]}: {problem['msg']}" for problem in detail)
        return str(detail)
    return f"the server answered {response.status} {response.reason}"
