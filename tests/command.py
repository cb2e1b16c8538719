"""Running the `dagpod` command from tests."""

import json
import multiprocessing
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# Each call gets a process of its own, as a user's does, but forked from one that has the slow imports behind it.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["dagpod.compiler.compilation", "dagpod.local.run", "pendulum", "yaml", "rich.cells"])


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def dagpod(*arguments, cwd=".", env=None):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        environment = {**os.environ, **(env or {})}
        process = _PROCESSES.Process(
            target=_run, args=(list(map(str, arguments)), Path(cwd).absolute(), environment, streams)
        )
        process.start()
        try:
            process.join()
        finally:
            process.kill()
        return Result(process.exitcode, *(stream.read_text(errors="replace") for stream in streams))


def write(folder, files):
    """Writes files, given as text or bytes by their relative paths, and returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def dag_file(dag_id, arguments="schedule=None", command="echo hello"):
    """The text of a file with one task. The DAG is made on line 4, and the task on line 5."""
    return (
        "from datetime import datetime\n"
        "from airflow import DAG\n"
        "from airflow.operators.bash import BashOperator\n"
        f"with DAG({dag_id!r}, start_date=datetime(2024, 1, 1), {arguments}) as dag:\n"
        f"    BashOperator(task_id='only', bash_command={command!r})\n"
    )


def _run(arguments, cwd, environment, streams):
    from dagpod.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams, 1):
        os.dup2(os.open(stream, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.exit(main(arguments))
