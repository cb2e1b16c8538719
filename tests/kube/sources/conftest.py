"""A DagSource from end to end, with real git, HTTP, Postgres and syncer processes. Only Kubernetes is left out."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from uuid import uuid4

import pytest
import uvicorn

from dagpod.kube.kinds import DAG_SOURCE, POD, WORKFLOW
from dagpod.server import source_api
from dagpod.server.app import create_app
from dagpod.server.ports import PodIdentity
from dagpod.wire import sources, task_api
from tests.kube.support import NAMESPACE
from tests.support.git import Repository, git_daemon
from tests.support.served import Kubernetes, wait_until


class Source(Kubernetes):
    """Acts as the kubelet for the source's Pod, whose token is its uid."""

    def __init__(self, rig, folder, stack):
        super().__init__()
        self.rig, self.folder, self.running = rig, folder, {}
        self.repository = Repository(folder / "served/dags")
        self.git_server = stack.enter_context(ExitStack())
        self.url = self.git_server.enter_context(git_daemon(folder / "served")) + "/dags"
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.operator = f"http://127.0.0.1:{listener.getsockname()[1]}"
        app = create_app(rig.database, self, self)
        source_api.install(app, rig.database, self, self)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
        serving = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
        serving.start()
        stack.callback(serving.join, 30)
        stack.callback(setattr, server, "should_exit", True)
        stack.callback(self._run, [])

    def pod(self, token):
        return PodIdentity(NAMESPACE, "pod", token)

    def start(self, files, **spec):
        commit = self.repository.push(files)
        self.rig.apply(DAG_SOURCE, "git", url=self.url, interval="1s", **spec)
        return self.wait(lambda status: status.get("commit") == commit)

    def push(self, files):
        self.repository.push(files)
        return self.sync()

    def sync(self, request="", **annotations):
        notes = {sources.SYNC_ANNOTATION: request + uuid4().hex} | annotations
        body = self.rig.get(DAG_SOURCE, "git")
        self.rig.server.patch(DAG_SOURCE, body, {"op": "add", "path": "/metadata/annotations", "value": notes})
        return self.wait(lambda status: status.get("lastRequest") == notes[sources.SYNC_ANNOTATION])

    def wait(self, check):
        """The status, with the fields of its condition, once that is not Unknown and the check holds."""

        def probe():
            self.rig.settle()
            self._run(self.rig.all(POD))
            status = self.rig.get(DAG_SOURCE, "git")["status"]
            status |= status["conditions"][0]
            return status["status"] != "Unknown" and check(status) and status

        return wait_until(probe)

    def commands(self):
        """The command of each Workflow's first task."""
        return {each["metadata"]["name"]: _command(each["spec"]) for each in self.rig.all(WORKFLOW)}

    def _run(self, pods):
        wanted = {pod["metadata"]["uid"]: pod for pod in pods}
        for uid in self.running.keys() - wanted.keys():
            for process in self.running.pop(uid):
                process.terminate()
                process.wait()
        for uid in wanted.keys() - self.running.keys():
            (shared := self.folder / uid).mkdir()
            (shared / "token").write_text(uid)
            self.running[uid] = [self._container(each, shared) for each in wanted[uid]["spec"]["containers"]]

    def _container(self, container, shared):
        env = {each["name"]: each["value"] for each in container["env"]} | {"PATH": os.environ["PATH"]}
        env[sources.SETTINGS_VARIABLE] = json.dumps(
            json.loads(env[sources.SETTINGS_VARIABLE]) | {"shared": str(shared)}
        )
        env |= {task_api.URL_VARIABLE: self.operator, task_api.TOKEN_FILE_VARIABLE: str(shared / "token")}
        return subprocess.Popen([sys.executable, *container["command"][1:]], env=env, cwd=self.folder)


def _command(spec):
    return spec["tasks"][0].get("bash", {}).get("command")


@pytest.fixture
def source(rig, tmp_path):
    with ExitStack() as stack:
        yield Source(rig, tmp_path, stack)
