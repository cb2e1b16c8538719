"""The commands, run in this process against the real server and scheduler."""

import io
import shlex

import pytest

from dagpod.cli.main import main
from tests.command import Result
from tests.support.served import wait_until
from tests.support.specs import task


@pytest.fixture
def type_in(served, capsys, monkeypatch):
    """Takes a line as it is typed after `dagpod`, and checks the exit status."""
    monkeypatch.setenv("DAGPOD_URL", served.url)
    monkeypatch.setenv("DAGPOD_TOKEN", "admin")

    def run(line, status=0, answer=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        capsys.readouterr()
        try:
            found = main(shlex.split(line))
        except SystemExit as stop:
            found = stop.code
        result = Result(found, *capsys.readouterr())
        assert result.status == status, result
        return result

    return run


@pytest.fixture
def states(type_in):
    """The state and the number of tries of each task, once the run has ended."""

    def read(dag_id, run="latest"):
        wait_until(lambda: type_in(f"dags state {dag_id} {run}").stdout.strip() in ("success", "failed"))
        found = type_in(f"tasks states-for-dag-run {dag_id} {run} -o json").json()
        return {each["task_id"]: (each["state"], each["try_number"]) for each in found}

    return read


@pytest.fixture
def etl(served, tmp_path):
    """`transform` fails until the file that is returned exists."""
    fixed = tmp_path / "fixed"
    transform = task("transform", "extract", bash={"command": f"cat {fixed}"})
    served.add("etl", task("extract", kind="empty"), transform, task("load", "transform", kind="empty"))
    return fixed
