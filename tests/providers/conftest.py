"""These tests run dagpod from .venv-providers, in a new process each."""

import json
import textwrap

import pytest

from tests.command import write
from tests.support.providers import run


@pytest.fixture(scope="session")
def evaluate():
    """Runs code there, and returns what it prints as JSON on its last line."""

    def evaluate(code, given=None):
        start = "import json, sys\nimport airflow\ngiven = json.load(sys.stdin)\n"
        done = run("python", "-W", "ignore", "-c", start + textwrap.dedent(code), stdin=json.dumps(given))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return evaluate


@pytest.fixture
def run_dag(tmp_path):
    """Runs a DAG with this body for 2025-03-04, and returns each task's XComs."""

    def run_dag(body, *, arguments="", connections=None, files=None, env=None):
        start = (
            f"from airflow import DAG\nfrom airflow.decorators import task\nwith DAG('d', schedule=None, {arguments}):"
        )
        folder = write(tmp_path / "dags", {"dag.py": start + body, **(files or {})})
        given = {f"AIRFLOW_CONN_{name.upper()}": json.dumps(fields) for name, fields in (connections or {}).items()}
        done = run("dagpod", "dags", "test", "d", "2025-03-04", "-S", folder, "-o", "json", env=given | (env or {}))
        assert done.returncode == 0, done.stderr
        return {each["task_id"]: each["xcom"] for each in json.loads(done.stdout)["task_instances"]}

    return run_dag
