"""A server on the host that tasks call, to show from outside dagpod what ran and how often.

A task does `urlopen(f"{WITNESS}/NAME")`. The call is noted at once, and answered when NAME is not held.
A query is noted with the name, and plays no part in holding.
"""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.cluster.harness.waiting import wait_for


class Witness(ThreadingHTTPServer):
    def __init__(self, host):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.calls = []
        self.held = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def hold(self, name):
        self.held[name] = threading.Event()

    def release(self, name):
        self.held.pop(name).set()

    def wait_for(self, name):
        wait_for(f"a task to call {name}", lambda: name in self.calls)

    def close(self):
        for name in list(self.held):
            self.release(name)
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        """`calls` is the record."""

    def do_GET(self):
        name = self.path.removeprefix("/")
        self.server.calls.append(name)
        if gate := self.server.held.get(name.partition("?")[0]):
            gate.wait()
        with suppress(ConnectionError):  # The test may have killed the caller.
            self.send_response(HTTPStatus.NO_CONTENT)
            self.end_headers()
