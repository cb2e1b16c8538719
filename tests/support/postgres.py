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
    def __init__(self, folder, fsync, host):
        self.folder, self.fsync, self.host = folder, fsync, host
        with socket.create_server((host, 0)) as probe:
            self.port = probe.getsockname()[1]

    def url(self, database="postgres"):
        return f"postgresql://postgres@{self.host}:{self.port}/{database}"

    def run(self, program, *arguments):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}  # Postgres refuses to run as root.
        command = [_program(program), "-D", self.folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd="/", **user)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses={self.host} -c fsync={self.fsync}"
        self.run("pg_ctl", "-o", options, "-l", f"{self.folder}/log", "start")

    def stop(self):
        self.run("pg_ctl", "-m", "immediate", "stop")


@contextmanager
def temporary_postgres(fsync="off", host="127.0.0.1"):
    with tempfile.TemporaryDirectory(prefix="dagpod-postgres-") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
        server = Postgres(folder, fsync, host)
        server.run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale")
        if host != "127.0.0.1":  # For Pods.
            Path(folder, "pg_hba.conf").write_text("host all all all trust\n")
        server.start()
        try:
            yield server
        finally:
            server.stop()
