"""A door on loopback to the operator's web UI, which adds the user's credentials to each request.

Any program on the machine, and any page in the browser, can reach loopback. So every path starts with a secret,
and the Host header must be loopback's, which defeats DNS rebinding. The secret is not a cookie, because a browser
sends those to every port of a host. It never reaches the operator.
"""

import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from json import dumps
from urllib.parse import unquote

from dagpod.cli.client import Client, Refusal
from dagpod.wire import limits
from dagpod.wire.access import CSRF_HEADER

_TARGET = re.compile(r"(?:/ns/([a-z0-9-]+))?(/(?:ui|api)/[!-~]*)")
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)  # An SSH tunnel may change the port.
# With the last three the operator refuses a change that another site asks for.
_PASSED_IN = ("Accept", "Content-Type", "Origin", "Sec-Fetch-Site", CSRF_HEADER)
_PASSED_OUT = re.compile(r"content-(type|security-policy|disposition)|cache-control|referrer-policy|x-.*")


class Proxy(ThreadingHTTPServer):
    def __init__(self, api: Client, port: int, view: str) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.api, self.secret = api, secrets.token_urlsafe(24)
        self.link = f"http://127.0.0.1:{self.server_port}/{self.secret}/ui/#/{view}"
        self.tickets: dict[str, str] = {}

    def single_use_link(self) -> str:
        """For a browser's command line, which the machine's other users can read."""
        ticket = secrets.token_urlsafe(24)
        self.tickets[f"/{ticket}"] = self.link
        return f"http://127.0.0.1:{self.server_port}/{ticket}"


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page was closed.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """A request's line holds the secret."""

    def do_GET(self) -> None:
        try:
            self._forward()
        except Refusal as refusal:
            headers = {"Content-Type": "application/json", "Connection": "close"}
            self._answer(refusal.status or HTTPStatus.BAD_GATEWAY, headers, dumps({"detail": str(refusal)}).encode())

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def _forward(self) -> None:
        if not _HOST.fullmatch(self.headers.get("Host", "")):
            raise Refusal(HTTPStatus.FORBIDDEN, "this server answers only as 127.0.0.1 or localhost")
        if link := self.server.tickets.pop(self.path, None):
            return self._answer(HTTPStatus.SEE_OTHER, {"Location": link, "Connection": "close"}, b"")
        secret, slash, rest = self.path[1:].partition("/")
        if not secrets.compare_digest(secret.encode(), self.server.secret.encode()):
            raise Refusal(HTTPStatus.FORBIDDEN, "open the link that `dagpod ui` printed")
        target = _TARGET.fullmatch(slash + rest)
        if not target or ".." in unquote(rest.partition("?")[0]).split("/"):  # It would lead to the API server.
            raise Refusal(HTTPStatus.NOT_FOUND, "there is no such page")
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal() or int(length) > limits.REQUEST_BYTES:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"a body needs a Content-Length of at most {limits.REQUEST_BYTES}")
        headers = {name: self.headers[name] for name in _PASSED_IN if name in self.headers}
        body = self.rfile.read(int(length)) or None
        response = self.server.api.send(self.command, target[2], body, headers, target[1] or "")
        passed = {name: value for name, value in response.headers.items() if _PASSED_OUT.fullmatch(name.lower())}
        return self._answer(response.status, passed, response.data)

    def _answer(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
