import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from kubernetes import client

from dagpod.kube.api import Api, ApiError


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        if status := self.server.statuses.pop(0):
            self.send_response(status)
            if status == 429:
                self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(b'{"message": "as scripted"}')


@pytest.fixture
def server(monkeypatch):
    """Answers with each of `statuses` in turn, and hangs up for 0."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.api = Api(client.Configuration(f"http://127.0.0.1:{server.server_port}"))
        server.bodies, server.pauses = [], []
        monkeypatch.setattr("urllib3.util.retry.time.sleep", server.pauses.append)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_throttled_call_is_repeated_when_the_server_says(server):
    server.statuses = [429, 429, 201]
    assert server.api.call("POST", "/things", {"a": 1}) == {"message": "as scripted"}
    assert (server.pauses.count(7), server.bodies) == (2, [b'{"a": 1}'] * 3)


@pytest.mark.parametrize(("status", "calls"), [(429, 4), (500, 1), (503, 1), (0, 1)])
def test_throttling_is_borne_a_few_times_and_no_other_failure_is_repeated(server, status, calls):
    server.statuses = [status] * 9
    with pytest.raises(ApiError) as raised:
        server.api.call("POST", "/things", {})
    assert (raised.value.status, len(server.bodies)) == (status, calls)


def test_idle_connections_are_kept_alive(server, monkeypatch):
    options, setsockopt = [], socket.socket.setsockopt
    monkeypatch.setattr(socket.socket, "setsockopt", lambda *call: options.append(call[1:]) or setsockopt(*call))
    server.statuses = [201]
    server.api.call("POST", "/things", {})
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options
