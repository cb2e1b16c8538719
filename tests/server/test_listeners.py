import socket
import threading

import pytest
from fastapi import FastAPI

from dagpod.runner.client import Client, Gone
from dagpod.server.listeners import Listeners
from tests.support.certificates import issue


def test_a_runner_talks_only_to_a_certificate_for_its_address_and_a_renewal_needs_no_restart(tmp_path, monkeypatch):
    issue(tmp_path, "elsewhere")
    monkeypatch.setenv("DAGPOD_CA", (tmp_path / "ca.crt").read_text())
    app = FastAPI()
    app.post("/task/v1/ping")(lambda: "pong")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listeners = Listeners(app, "127.0.0.1", 0, port, tmp_path)
    thread = threading.Thread(target=listeners.run)
    thread.start()
    client = Client(f"https://localhost:{port}", lambda: "token")
    client.keep_trying = lambda problem: "Hostname mismatch" not in problem
    try:
        with pytest.raises(Gone):
            client.post("ping", b"")
        issue(tmp_path, "localhost")
        assert client.post("ping", b"") == b'"pong"'
    finally:
        listeners.stop()
        thread.join()
