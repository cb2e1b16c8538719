"""The runner's side of the task API.

A call is repeated until the operator answers it, however long that takes. Each has a connection
of its own, so threads and forked children can all make calls. The HTTP is written out here since
importing `http.client` takes longer than the rest of a short task.
"""

import json
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dagpod.sdk.runtime.session import Refused
from dagpod.wire.task_api import AUTHORITY_VARIABLE, PREFIX

if TYPE_CHECKING:
    import ssl

_CONNECT_SECONDS = 3
_SILENCE_SECONDS = 90  # Longer than the operator holds a claim open.
_LONGEST_PAUSE = 2.0
_TRY_AGAIN = (408, 429)


class Gone(BaseException):
    """This process has no claim, or has lost it. No `except Exception` in a task may hold it up."""


class Client:
    def __init__(self, url: str, token: Callable[[], str], prefix: str = PREFIX) -> None:
        scheme, _, rest = url.partition("://")
        if scheme not in ("http", "https"):
            raise ValueError(f"the operator's address must start with http:// or https://, but is {url!r}")
        self._tls = _tls_context() if scheme == "https" else None
        self._authority, _, base = rest.partition("/")
        self._base = f"/{base}".rstrip("/") + prefix
        host, _, port = self._authority.rpartition(":")
        if not port.isdigit():
            host, port = self._authority, "443" if self._tls else "80"
        self._host, self._port = host.strip("[]").encode(), int(port)  # As bytes, it needs no IDNA codec.
        self._peer: Any = None
        self.token = token
        self.on_gone: Callable[[], None] = lambda: None
        self.keep_trying: Callable[[str], bool] = lambda problem: True  # Asked after each failed attempt.

    def post(self, name: str, body: bytes, **query: str) -> bytes:
        return self.exchange(name, body, **query)[1]

    def exchange(self, name: str, body: bytes, **query: str) -> tuple[int, bytes]:
        target = f"{self._base}/{name}" + "".join(f"?{key}={_escaped(value)}" for key, value in query.items())
        pause = 0.05
        while True:
            try:
                status, answer = self._attempt(target, body)
                if status < 500 and status not in _TRY_AGAIN:
                    break
                problem = f"status {status}"
            except (OSError, ValueError) as error:
                self._peer, problem = None, str(error)
            if not self.keep_trying(problem):
                status = 410
                break
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)
        if status == 410:
            self.on_gone()
            raise Gone
        if status >= 300:
            raise Refused(status, _detail(answer))
        return status, answer

    def _attempt(self, target: str, body: bytes) -> tuple[int, bytes]:
        kind = "application/octet-stream" if "/log?" in target else "application/json"
        head = (
            f"POST {target} HTTP/1.1\r\nHost: {self._authority}\r\nAuthorization: Bearer {self.token()}\r\n"
            f"Content-Type: {kind}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        with self._connect() as connection, connection.makefile("rb") as answer:
            connection.settimeout(_SILENCE_SECONDS)
            with suppress(ConnectionError):  # The operator refuses a large request, and hangs up, before its end.
                connection.sendall(head.encode() + body)
            return _read_answer(answer)

    def _connect(self) -> socket.socket:
        """The address is kept, since a name in a cluster can take several DNS queries."""
        address: Any = self._peer or (self._host, self._port)
        connection = socket.create_connection(address, _CONNECT_SECONDS)
        host, port, *_ = connection.getpeername()
        self._peer = host.encode(), port
        return self._tls.wrap_socket(connection, server_hostname=self._host) if self._tls else connection


def _tls_context() -> ssl.SSLContext:
    import ssl

    return ssl.create_default_context(cadata=os.environ.get(AUTHORITY_VARIABLE) or None)


def _read_answer(stream: Any) -> tuple[int, bytes]:
    """Raises ValueError if the answer was cut short."""
    if not (line := stream.readline()):
        raise ValueError("the connection was closed with no answer")
    status = int(line[9:12])
    headers = {}
    while (line := stream.readline()) != b"\r\n":
        name, value = line.lower().split(b":", 1)
        headers[name] = value.strip()
    if headers.get(b"transfer-encoding") == b"chunked":
        chunks = []
        while size := int(stream.readline().partition(b";")[0], 16):
            chunks.append(stream.read(size + 2)[:size])
        return status, b"".join(chunks)
    length = int(headers.get(b"content-length", -1))
    body = stream.read(length)
    if len(body) < length:
        raise ValueError("the answer was cut short")
    return status, body


def _escaped(value: str) -> str:
    return "".join(chr(byte) if bytes([byte]).isalnum() else f"%{byte:02X}" for byte in value.encode())


def _detail(answer: bytes) -> str:
    try:
        return str(json.loads(answer)["detail"])
    except ValueError, KeyError, TypeError:
        return answer[:500].decode(errors="replace")
