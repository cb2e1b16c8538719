"""A scripted task API, for the cases that need the operator to misbehave at an exact moment."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.assignments import assignment


class ScriptedOperator(ThreadingHTTPServer):
    """`script[name]` iterates over the first answers to a call: a status, a function, or "drop" to act and hang up."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.token_file = folder / "token"
        self.token_file.write_text("first\n")
        self.folder, self.script, self.calls, self.tokens = folder, {}, [], []
        self.log, self.finish, self.process = bytearray(), None, None

    def start(self, command, *python_options, env=None, **task_fields):
        self.assignment = assignment({"bash": {"command": command, "cwd": str(self.folder)}, **task_fields})
        address = {"DAGPOD_URL": f"http://127.0.0.1:{self.server_port}", "DAGPOD_TOKEN_FILE": str(self.token_file)}
        with (self.folder / "output").open("w") as output:
            argv = [sys.executable, *python_options, "-m", "dagpod.runner"]
            self.process = subprocess.Popen(argv, env=os.environ | address | (env or {}), stdout=output, stderr=output)
        return self.process

    def run(self, *arguments, **keywords):
        return self.start(*arguments, **keywords).wait(120)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.output
            time.sleep(0.02)

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def act(self, name, query, body):
        if name == "finish":
            self.finish = json.loads(body)
            query, body = f"offset={self.finish['log_offset']}", self.finish["log"].encode()
        if name in ("log", "finish"):
            offset = int(query.removeprefix("offset="))
            assert offset <= len(self.log)
            self.log += body[len(self.log) - offset :]
        return {"claim": self.assignment, "connection-get": "postgres://ada:hunter2x@db"}.get(name)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        name, _, query = self.path.removeprefix("/task/v1/").partition("?")
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append(name)
        self.server.tokens.append(self.headers["Authorization"].removeprefix("Bearer "))
        step = next(self.server.script.get(name, iter(())), 200)
        step = step() if callable(step) else step
        answer = json.dumps(self.server.act(name, query, body) if step in (200, "drop") else {"detail": "no"}).encode()
        self.send_response(200 if step == "drop" else step)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer[:-1] if step == "drop" else answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def operator(tmp_path):
    with ScriptedOperator(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        if server.process:
            server.process.kill()
            server.process.wait()
        server.shutdown()
