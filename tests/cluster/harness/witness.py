"""A server on the host that tasks call, to show from outside dagpod what ran and how often.

A task does `urlopen(f"{WITNESS}/NAME")`. The call is noted at once, and answered when NAME is not held.
"""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

from tests.cluster.harness.waiting import wait_for


class Witness(ThreadingHTTPServer):
    def __init__(self, host):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.calls = []
        self.held = {}
        self.traps = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def hold(self, name):
        self.held[name] = threading.Event()

    def catch(self, name, seconds):
        """Holds the next call of `NAME?QUERY`, and no other, for some seconds. Returns its query."""
        trap = self.traps[name] = Queue()
        try:
            call = trap.get(timeout=30)
        finally:
            self.traps.pop(name, None)
        threading.Timer(seconds, self.held[call].set).start()
        return call.partition("?")[2]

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
        if trap := self.server.traps.pop(name.partition("?")[0], None):
            self.server.hold(name)
            trap.put(name)
        if gate := self.server.held.get(name):
            gate.wait()
        with suppress(ConnectionError):  # The test may have killed the caller.
            self.send_response(HTTPStatus.NO_CONTENT)
            self.end_headers()
