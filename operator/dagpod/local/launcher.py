"""A Launcher that starts a process where the operator would start a Pod, and vouches for it as Kubernetes would."""

import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from dagpod.model.reasons import Reason
from dagpod.scheduler.launcher import Launch
from dagpod.server.ports import PodIdentity
from dagpod.store import launches
from dagpod.store.database import Database
from dagpod.wire import messages, task_api

_GRACE_SECONDS = 10


class ProcessLauncher:
    def __init__(self, database: Database, url: str, folder: Path) -> None:
        self._database, self._url, self._folder = database, url, folder
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._identities: dict[str, PodIdentity] = {}

    def pod(self, token: str) -> PodIdentity | None:
        return self._identities.get(token)

    def start(self, launch: Launch) -> None:
        if launch.id in self._processes:
            return
        if launch.purpose == "task" and launch.task and launch.task.container:
            message = "A container task needs a cluster: `dagpod apply` the DAG to run it"
            self._report(launch, {"outcome": "fatal", "reason": Reason.POD_REJECTED, "message": message})
            return
        token, token_file = secrets.token_hex(), self._folder / launch.pod_name
        token_file.write_text(token)
        self._identities[token] = PodIdentity(launch.namespace, launch.pod_name, str(launch.id))
        levels = (launch.workflow.folder_pod, launch.workflow.pod, launch.task and launch.task.pod)
        environment = os.environ | {
            entry["name"]: entry["value"] for pod in levels if pod for entry in pod.env or () if "value" in entry
        }
        environment |= {task_api.URL_VARIABLE: self._url, task_api.TOKEN_FILE_VARIABLE: str(token_file)}
        if launch.workflow.workspace:
            workspace = self._folder / f"workspace-{launch.run_pk}"
            workspace.mkdir(exist_ok=True)
            environment[task_api.WORKSPACE_VARIABLE] = str(workspace)
        command = [sys.executable, "-P", "-m", "dagpod.runner"]
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True)
        self._processes[launch.id] = process
        threading.Thread(target=self._watch, args=(launch, process), daemon=True).start()

    def stop(self, launch: Launch) -> None:
        if process := self._processes.get(launch.id):
            threading.Thread(target=_end, args=(process,), daemon=True).start()
        else:
            self._report(launch, {"outcome": "lost", "reason": Reason.TERMINATED})

    def forget(self, launch: Launch) -> None:
        """The process is reaped by its watcher."""

    def close(self) -> None:
        for process in list(self._processes.values()):
            _end(process)

    def _watch(self, launch: Launch, process: subprocess.Popen[bytes]) -> None:
        message = f"The task's process ended with status {process.wait()} and no result"
        self._report(launch, {"outcome": "lost", "reason": Reason.NO_RESULT, "message": message})

    def _report(self, launch: Launch, result: messages.Result) -> None:
        with self._database.begin() as connection:
            launches.finish(connection, launch.id, result, datetime.now(UTC))


def _end(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    process.kill()
