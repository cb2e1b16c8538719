import socket
import threading

import pytest
from fastapi import FastAPI, HTTPException

from dagpod.runner.client import Client
from dagpod.sdk.runtime.session import Refused
from dagpod.server.listeners import Listeners
from dagpod.wire import limits
from tests.support.certificates import issue


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refusal_that_comes_before_the_whole_request_is_sent_is_heard(scheme, tmp_path, monkeypatch):
    issue(tmp_path, "localhost")
    monkeypatch.setenv("DAGPOD_CA", (tmp_path / "ca.crt").read_text())
    app = FastAPI()

    @app.post("/task/v1/variable-set")
    def refuse():
        raise HTTPException(413, "too large")

    with socket.create_server(("127.0.0.1", 0)) as plain, socket.create_server(("127.0.0.1", 0)) as secure:
        ports = {"http": plain.getsockname()[1], "https": secure.getsockname()[1]}
    listeners = Listeners(app, "127.0.0.1", *ports.values(), tmp_path)
    thread = threading.Thread(target=listeners.run)
    thread.start()
    client, failures = Client(f"{scheme}://localhost:{ports[scheme]}", lambda: "token"), []
    client.keep_trying = lambda problem: "refused" in problem or failures.append(problem) or len(failures) < 5
    try:
        with pytest.raises(Refused, match="too large"):
            client.post("variable-set", bytes(32 * limits.MIB))
    finally:
        listeners.stop()
        thread.join()
