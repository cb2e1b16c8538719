import base64
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.command import dagpod

RECORDED = Path(__file__).with_name("recorded")
KEY = base64.urlsafe_b64encode(b"the key of the recorded database").decode()


class Airflow:
    """A database that a real Airflow wrote, and the command that imports it into the real server."""

    def __init__(self, version, folder, served):
        self.version, self.path, self.served, self.key = version, folder / "air flow?.db", served, KEY
        self.url = f"sqlite:///{self.path}".replace("?", "%3F")
        self.change((RECORDED / f"airflow{version}.sql").read_text())

    def change(self, script):
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(script)

    def apply(self, folder, version=None, paused=True):
        """The DAG file that Airflow ran, whose schedules go on for three more days here."""
        (folder / "dags").mkdir(exist_ok=True)
        (folder / "dags/dags.py").write_bytes((RECORDED / "dags/dags.py").read_bytes())
        (folder / "dags/dagpod.toml").write_text(f"[defaults]\nstart_paused = {str(paused).lower()}\n")
        self.served.apply(folder / "dags", airflow_version=version or self.version)

    def run(self, *arguments, **env):
        server = {"DAGPOD_URL": self.served.url, "DAGPOD_TOKEN": "admin", "AIRFLOW__CORE__FERNET_KEY": KEY}
        return dagpod(
            "import", "airflow", *arguments, env=server | {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": self.url} | env
        )

    def copy(self, *arguments):
        """What was reported, by DAG id or by (kind, name)."""
        result = self.run("-o", "json", *arguments)
        assert result.status == 0, result
        report = result.json()
        settings = {(entry["kind"], entry["name"]): entry["outcome"] for entry in report["settings"]}
        return settings | {dag["dag_id"]: dag for dag in report["dags"]}

    def get(self, path):
        return self.served.http.get(f"/api/{path}").raise_for_status().json()

    def post(self, path, **body):
        return self.served.http.post(f"/api/{path}", json=body).raise_for_status().json()

    def runs(self, dag_id):
        return {run["dag_run_id"]: run for run in self.get(f"v2/dags/{dag_id}/dagRuns")["dag_runs"]}

    def days(self, dag_id):
        """The state and reason of each scheduled run, by its day in January."""
        scheduled = (run for run in self.runs(dag_id).values() if run["run_type"] == "scheduled")
        return {int(run["logical_date"][8:10]): (run["state"], run["reason"]) for run in scheduled}


@pytest.fixture(params=[2, 3], ids="airflow{}".format)
def airflow(request, tmp_path, served):
    return Airflow(request.param, tmp_path, served)


@pytest.fixture
def airflow2(tmp_path, served):
    return Airflow(2, tmp_path, served)


@pytest.fixture
def airflow3(tmp_path, served):
    return Airflow(3, tmp_path, served)
