"""The real server on a free port, with the real scheduler, Postgres and task processes. Only Kubernetes is left out."""

import base64
import json
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime

import httpx
import uvicorn

from dagpod.local.launcher import ProcessLauncher
from dagpod.model.workflow import WorkflowSpec
from dagpod.scheduler.service import Service
from dagpod.server.app import create_app
from dagpod.server.ports import Installation, User
from dagpod.server.rest import routes
from dagpod.store import code, versions, workflows
from dagpod.store.lease import Lease
from dagpod.wire import names
from tests.support.specs import spec

NAMESPACES = ["default", "team-a", "team-b"]
_VIEWED = {"workflows", "dagruns", "pools", "backfills", "pods", "pods/log", "events"}


class Kubernetes:
    """In memory. A token is its user's name: `admin`, `viewer` (the view role everywhere), `team-a` or `team-b`."""

    def __init__(self):
        self.rules = {
            "admin": lambda namespace, verb, resource: True,
            "viewer": lambda namespace, verb, resource: verb in ("get", "list") and resource in _VIEWED,
            "team-a": lambda namespace, verb, resource: namespace == "team-a",
            "team-b": lambda namespace, verb, resource: namespace == "team-b",
        }
        self.secrets = {}  # (namespace, "connection" or "variable", key) -> text
        self.pools, self.backfills, self.pods, self.events, self.problems = {}, {}, {}, {}, {}  # By (namespace, name).

    def user(self, token):
        return User(token) if token in self.rules else None

    def allows(self, user, namespace, permission):
        return self.rules[user.name](namespace, *permission)

    def get(self, namespace, kind, key):
        return self.secrets.get((namespace, kind, key))

    def all(self, namespace, kind):
        return {key[2]: value for key, value in self.secrets.items() if key[:2] == (namespace, kind)}

    def put_connection(self, namespace, key, fields):
        self.secrets[namespace, "connection", key] = json.dumps(fields)

    def delete_connection(self, namespace, key):
        del self.secrets[namespace, "connection", key]

    def put_pool(self, namespace, spec):
        self.pools[namespace, spec.name] = spec

    def delete_pool(self, namespace, name):
        self.pools.pop((namespace, name), None)

    def create_backfill(self, namespace, spec):
        name = f"backfill-{len(self.backfills)}"
        self.backfills[namespace, name] = spec
        return name, str(uuid.uuid4())

    def delete_run(self, namespace, name, uid):
        """Runs have no objects here."""

    def workflow_problem(self, namespace, name):
        return self.problems.get((namespace, name))

    def pod(self, namespace, name):
        return self.pods.get((namespace, name))

    def pod_events(self, namespace, name):
        return self.events.get((namespace, name), [])


def make_app(database, kubernetes, authenticator=None, max_active_tasks=8):
    app = create_app(database, authenticator, kubernetes)
    settings = {"namespace": "dagpod-system", "watchNamespaces": NAMESPACES, "maxActiveTasks": max_active_tasks}
    routes.install(
        app, Installation(database, kubernetes, kubernetes, kubernetes, NAMESPACES, max_active_tasks, settings)
    )
    return app


def wait_until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Served:
    def __init__(self, url, database, kubernetes, http):
        self.url, self.database, self.kubernetes = url, database, kubernetes
        self.http = http  # An httpx client with the token `admin`.

    def apply(self, path, namespace="default", airflow_version=None):
        """Compiles a DAG file or folder, and puts its Workflows in force."""
        command = [sys.executable, "-m", "dagpod", "compile", str(path), "-o", "json"]
        command += ["--airflow-version", str(airflow_version)] if airflow_version else []
        manifests = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["items"]
        with self.database.begin() as connection:
            for chunk in (manifest["spec"] for manifest in manifests if manifest["kind"] == "DagBundle"):
                data = base64.b64decode(chunk.get("data", ""))
                code.add(connection, namespace, data, chunk.get("parts", []), datetime.now(UTC))
        for manifest in manifests:
            if manifest["kind"] == "Workflow":
                self._register(namespace, manifest["metadata"]["name"], WorkflowSpec.model_validate(manifest["spec"]))

    def add(self, dag_id, *tasks, namespace="default", **fields):
        """Puts a Workflow in force, written as for `specs.spec`."""
        return self._register(namespace, names.object_name(dag_id), spec(*tasks, dag_id=dag_id, **fields))

    def _register(self, namespace, name, spec):
        with self.database.begin() as connection:
            dag = versions.resolve(connection, namespace, name, spec)
            row = workflows.register(connection, namespace, name, dag, datetime.now(UTC))
            workflows.confirm(connection, namespace, name, None)
        return row


@contextmanager
def serve(database, folder):
    """`folder` is for the task processes' own files."""
    kubernetes, stop, leading = Kubernetes(), threading.Event(), threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        launcher = ProcessLauncher(database, url, folder)
        app = make_app(database, kubernetes, launcher)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
        service = Service(database, Lease(database, "test"), launcher, lambda _: leading.set(), max_active_tasks=8)
        scheduling = threading.Thread(target=service.run, args=(stop,), daemon=True)
        serving = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        scheduling.start()
        serving.start()
        assert leading.wait(60)
        http = httpx.Client(base_url=url, headers={"Authorization": "Bearer admin"}, timeout=60, trust_env=False)
        try:
            with http:
                yield Served(url, database, kubernetes, http)
        finally:
            stop.set()
            scheduling.join(30)
            launcher.close()
            server.should_exit = True
            serving.join(30)
