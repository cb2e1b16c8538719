"""A temporary Postgres server, from the programs installed on this machine."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def _program(name):
    found = [*map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), shutil.which(name)]
    assert found[0], f"these tests need Postgres's {name}"
    return found[0]


class Postgres:
    def __init__(self, folder, fsync):
        self.folder, self.fsync = folder, fsync
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def run(self, program, *arguments):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # Postgres refuses to run as root.
        command = [_program(program), "-D", self.folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", **user)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync={self.fsync}"
        self.run("pg_ctl", "-o", options, "-l", f"{self.folder}/log", "start")

    def stop(self):
        self.run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def temporary_postgres(fsync="off"):
    with tempfile.TemporaryDirectory(prefix="dagpod-postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server = Postgres(folder, fsync)
        server.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale")
        server.start()
        try:
            yield server
        finally:
            server.stop()
