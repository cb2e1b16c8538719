"""A whole installation inside one process, for as long as a `with` block lasts."""

import socket
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from dagpod.local.launcher import ProcessLauncher
from dagpod.scheduler.scheduler import Scheduler
from dagpod.server.app import create_app
from dagpod.server.ports import SecretKind
from dagpod.store.database import Database
from dagpod.store.tables import metadata

_MAX_ACTIVE_TASKS = 16


@dataclass(frozen=True)
class _Connections:
    values: Mapping[str, str]

    def get(self, namespace: str, kind: SecretKind, key: str) -> str | None:
        return self.values.get(key) if kind == "connection" else None


@contextmanager
def site(connections: Mapping[str, str]) -> Iterator[tuple[Database, Scheduler]]:
    database = Database("sqlite://")
    metadata.create_all(database.engine)
    with tempfile.TemporaryDirectory(prefix="dagpod-") as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        launcher = ProcessLauncher(database, f"http://127.0.0.1:{listener.getsockname()[1]}", Path(folder))
        app = create_app(database, launcher, _Connections(connections))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
        threading.Thread(target=server.run, args=([listener.dup()],), daemon=True).start()
        scheduler = Scheduler(database.begin, launcher, epoch=None, schedules=False, max_active_tasks=_MAX_ACTIVE_TASKS)
        database.subscribe(scheduler.agenda.add)
        try:
            with closing(launcher):
                yield database, scheduler
        finally:
            server.should_exit = True
