from datetime import datetime

from tests.support.served import wait_until

SOURCE = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, get_parsing_context, task

PARSED_FOR = get_parsing_context()

with DAG("child"):
    EmptyOperator(task_id="only")

with DAG("parent"):
    @task
    def look(ti):
        return [
            f"{PARSED_FOR.dag_id}.{PARSED_FOR.task_id}",
            ti.get_dagrun_state("child", "later"),
            ti.get_dr_count("child", states=["queued"]),
            ti.get_dr_count("child", states=["success"]),
            ti.get_ti_count("parent", task_ids=["start"], states=["success"]),
        ]

    options = {"trigger_run_id": "later", "run_after": "2100-01-01T00:00:00Z", "note": "from the parent"}
    TriggerDagRunOperator(task_id="start", trigger_dag_id="child", **options) >> look()
"""


def test_a_triggered_run_keeps_its_note_and_waits_for_its_time_where_a_task_can_see_it(served, tmp_path):
    (tmp_path / "pair.py").write_text(SOURCE)
    served.apply(tmp_path / "pair.py")
    run = "/api/v2/dags/parent/dagRuns/now"
    served.http.post("/api/v2/dags/parent/dagRuns", json={"dag_run_id": "now", "logical_date": None}).raise_for_status()
    wait_until(lambda: served.http.get(run).json()["end_date"])
    seen = served.http.get(f"{run}/taskInstances/look/xcomEntries/return_value").json()["value"]
    assert seen == ["parent.look", "queued", 1, 0, 1]
    child = served.http.get("/api/v2/dags/child/dagRuns/later").json()
    assert (child["note"], datetime.fromisoformat(child["run_after"]).year) == ("from the parent", 2100)


PRODUCER = """
from airflow.sdk import asset

@asset(schedule=None, uri="s3://lake/raw")
def raw(self, outlet_events):
    outlet_events[self].extra = {"rows": 3}
"""
CONSUMER = """
from airflow.sdk import Asset, asset

@asset(schedule=Asset.ref(name="raw"))
def clean(raw, context):
    return [raw.uri, context["inlet_events"][Asset.ref(uri=raw.uri)][-1].extra]
"""


def test_an_asset_function_gets_the_asset_of_another_file_and_what_it_recorded(served, tmp_path):
    (tmp_path / "dags").mkdir()
    for name, source in (("producer", PRODUCER), ("consumer", CONSUMER)):
        (tmp_path / "dags" / f"{name}.py").write_text(source)
    served.apply(tmp_path / "dags")
    served.http.post("/api/v2/dags/raw/dagRuns", json={"logical_date": None}).raise_for_status()
    runs = "/api/v2/dags/clean/dagRuns"
    [run] = wait_until(lambda: [run for run in served.http.get(runs).json()["dag_runs"] if run["end_date"]])
    seen = served.http.get(f"{runs}/{run['dag_run_id']}/taskInstances/clean/xcomEntries/return_value")
    assert seen.json()["value"] == ["s3://lake/raw", {"rows": 3}]
