import os
import pickle

import pytest
import sqlalchemy as sa

from dagpod.store.tables import metadata
from dagpod.wire import limits
from tests.support.specs import task

RUN = {"run_id": "one", "run_type": "manual", "state": "success", "run_after": "2024-01-01T00:00:00Z"}


def contents(served):
    names = ("dag_run", "task_instance", "variable", "pool", "audit_event", "outbox", "asset_event")
    with served.database.begin() as connection:
        rows = {name: connection.execute(metadata.tables[name].select()).all() for name in names}
        rows["workflow"] = connection.execute(
            sa.text("SELECT dag_id, is_paused, hold_reason, last_logical_date FROM workflow ORDER BY 1")
        ).all()
    return rows, dict(served.kubernetes.secrets), dict(served.kubernetes.pools)


def test_runs_and_their_instances_are_as_airflow_had_them(airflow, tmp_path):
    airflow.apply(tmp_path)
    airflow.copy()

    run = airflow.runs("fan_out")["by_hand"]
    assert (run["state"], run["run_type"], run["conf"]) == ("failed", "manual", {"reason": "검사"})
    instances = airflow.get("v2/dags/fan_out/dagRuns/by_hand/taskInstances")["task_instances"]
    assert {
        (each["task_id"], each["map_index"]): (each["state"], each["try_number"], each["pool"]) for each in instances
    } == {
        ("invert", 0): ("success", 1, "warehouse"),
        ("invert", 1): ("failed", 1, "warehouse"),
        ("publish", -1): ("success", 1, "default_pool"),
        ("report", -1): ("upstream_failed", 0, "default_pool"),
    }
    assert all(run["start_date"] <= each["start_date"] <= each["end_date"] <= run["end_date"] for each in instances)
    first = airflow.runs("ledger")["scheduled__2024-01-01T00:00:00+00:00"]
    end = "2024-01-02T00:00:00Z" if airflow.version == 2 else "2024-01-01T00:00:00Z"
    assert (first["data_interval_start"], first["data_interval_end"], first["run_after"]) == (
        "2024-01-01T00:00:00Z",
        end,
        end,
    )
    assert [run["run_type"] for run in airflow.runs("on_totals").values()] == ["asset_triggered"]
    (retrying,) = airflow.get("v2/dags/stuck/dagRuns/scheduled__2024-01-02T00:00:00+00:00/taskInstances")[
        "task_instances"
    ]
    assert retrying["state"] is None
    rows = contents(airflow.served)[0]
    assert {(row.object_state, row.active) for row in rows["dag_run"]} == {("gone", False)}
    assert not rows["outbox"] and not rows["asset_event"]
    assert sum(row.event == "import_history" for row in rows["audit_event"]) == 4


def test_a_dry_run_reports_the_same_and_neither_it_nor_a_repeat_changes_anything(airflow3, tmp_path):
    airflow3.apply(tmp_path)
    before = contents(airflow3.served)
    foreseen = airflow3.copy("--dry-run")
    assert contents(airflow3.served) == before

    assert airflow3.copy() == foreseen
    after = contents(airflow3.served)
    assert after != before
    table = airflow3.run()
    assert contents(airflow3.served) == after
    assert " ".join(table.stdout.splitlines()[2].split()) == "ledger 0 0 4 0 0 2024-01-04T00:00:00Z unpause it here"


def test_notes_come_along(airflow, tmp_path):
    airflow.apply(tmp_path)
    key = "dag_id, task_id, run_id, map_index" if airflow.version == 2 else "id"
    columns = key if airflow.version == 2 else "ti_id"
    airflow.change(
        f"INSERT INTO task_instance_note ({columns}, content, created_at, updated_at) "
        f"SELECT {key}, 'zero', start_date, start_date FROM task_instance "
        "WHERE task_id = 'invert' AND state = 'failed';"
        "INSERT INTO dag_run_note (dag_run_id, content, created_at, updated_at) "
        "SELECT id, 'known', start_date, start_date FROM dag_run WHERE run_id = 'by_hand'"
    )
    airflow.copy("--only", "history")
    assert airflow.runs("fan_out")["by_hand"]["note"] == "known"
    assert airflow.get("v2/dags/fan_out/dagRuns/by_hand/taskInstances/invert/1")["note"] == "zero"


def test_since_leaves_out_old_runs_but_not_the_one_that_the_schedule_goes_on_from(airflow2, tmp_path):
    airflow2.apply(tmp_path)
    report = airflow2.copy("--only", "history", "--since", "2025-01-01")
    assert list(airflow2.days("ledger")) == [3]
    assert report["ledger"]["next_logical_date"] == "2024-01-04T00:00:00Z"


def test_a_pickled_conf_runs_no_code(airflow2, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    airflow2.apply(tmp_path)
    airflow2.change(f"UPDATE dag_run SET conf = X'{pickle.dumps({'a': Payload()}).hex()}' WHERE run_id = 'by_hand'")
    result = airflow2.run("--only", "history")
    assert "the conf of the run by_hand is too large or is not plain JSON" in result.stderr
    assert airflow2.runs("fan_out")["by_hand"]["conf"] == {}
    assert not (tmp_path / "ran").exists()


def test_a_long_history_and_the_largest_run_come_in_and_tasks_that_are_gone_can_be_listed(airflow2):
    airflow2.served.add("fan_out", task("other"), startPaused=True)
    numbers = "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
    airflow2.change(
        f"{numbers.format(451)} INSERT INTO dag_run (dag_id, run_id, run_type, state, execution_date) "
        "SELECT 'fan_out', 'r' || i, 'manual', 'success', datetime('2020-01-01', i || ' hours') FROM n;"
        f"{numbers.format(limits.INSTANCES_PER_RUN - 3)} "
        "INSERT INTO task_instance (task_id, dag_id, run_id, map_index, state, pool, pool_slots, start_date, end_date) "
        "SELECT task_id, dag_id, run_id, i, state, pool, 1, start_date, end_date "
        "FROM n, task_instance WHERE map_index = 0"
    )
    assert airflow2.copy("--only", "history", "--dag", "fan_*")["fan_out"]["added"] == 451
    listed = airflow2.get("v2/dags/fan_out/dagRuns/by_hand/taskInstances?limit=1")
    assert listed["total_entries"] == limits.INSTANCES_PER_RUN
    assert "by_hand" in airflow2.get("dagpod/dags/fan_out/why?run_id=by_hand")["sentence"]


def test_a_run_that_dagpod_has_for_the_same_date_is_kept(served):
    served.add("etl", task("a", kind="empty"))
    served.http.post("/api/v2/dags/etl/dagRuns", json={"dag_run_id": "ours", "logical_date": RUN["run_after"]})
    body = {"paused": False, "runs": [RUN | {"logical_date": RUN["run_after"]}]}
    assert served.http.post("/api/dagpod/dags/etl/history", json=body).json()["runs"] == {"kept": 1}


@pytest.mark.parametrize(
    ("token", "run", "status"),
    [
        ("viewer", RUN, 403),
        ("team-a", RUN, 403),
        ("admin", RUN | {"run_after": "2024-01-01T00:00:00"}, 422),
        ("admin", RUN | {"conf": {"a": "x" * limits.CONF_BYTES}}, 400),
    ],
)
def test_the_endpoint_refuses_and_stores_nothing(served, token, run, status):
    served.add("etl", task("a"))
    before = contents(served)
    body, headers = {"paused": True, "runs": [RUN | {"run_id": "first"}, run]}, {"Authorization": f"Bearer {token}"}
    assert served.http.post("/api/dagpod/dags/etl/history", json=body, headers=headers).status_code == status
    assert contents(served) == before
