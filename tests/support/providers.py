""".venv-providers, where real provider packages are installed, and servers for them to talk to."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".venv-providers/bin"
# No cloud library may look for credentials on the network.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}


def run(program, *arguments, env=None, stdin=None):
    assert BIN.exists(), "these tests need providers: run `make .venv-providers/.installed`"
    environment = (
        os.environ | OFFLINE | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {})
    )  # So each module is compiled once.
    words = [BIN / program, *arguments]
    return subprocess.run(words, input=stdin, env=environment, capture_output=True, text=True, timeout=600)


def free_port(host):
    with socket.create_server((host, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(host, port, *words):
    """Runs a server until the block ends. The block starts once it listens."""
    server = subprocess.Popen(words, env=os.environ | OFFLINE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not _listens(host, port):
            assert server.poll() is None, f"{words} exited {server.returncode}"
            time.sleep(0.1)
        yield
    finally:
        server.kill()
        server.wait()


def _listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
