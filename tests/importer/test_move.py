"""The whole move, from databases that Airflow wrote to the real scheduler. Airflow has taken on 1 to 3 January."""

import sqlalchemy as sa

from dagpod.store.tables import dag_run, launch
from tests.command import dagpod
from tests.support.served import wait_until
from tests.support.specs import task

THEIRS, OURS = ("success", "Imported"), ("success", "Succeeded")
FIRST_THREE, LAST_THREE = dict.fromkeys((1, 2, 3), THEIRS), dict.fromkeys((4, 5, 6), OURS)


def launched_days(served, dag_id):
    query = sa.select(dag_run.c.logical_date).join(launch).where(dag_run.c.dag_id == dag_id, ~launch.c.ahead)
    with served.database.begin() as connection:
        return sorted(date.day for date in connection.scalars(query))


def test_one_dag_moves_with_no_interval_lost_or_run_twice_and_a_later_import_leaves_it_running(airflow, tmp_path):
    airflow.apply(tmp_path)
    report = airflow.copy("--only", "history")
    assert (report["ledger"]["status"], report["stuck"]["status"]) == ("ready", "in_airflow")
    assert report["ledger"]["next_logical_date"] == "2024-01-04T00:00:00Z"

    airflow.post("dagpod/dags/ledger/unpause")
    wait_until(lambda: airflow.days("ledger") == FIRST_THREE | LAST_THREE)

    again = airflow.copy("--only", "history")["ledger"]
    assert (again["status"], again["added"], again["updated"], again["unchanged"]) == ("moved", 0, 0, 4)
    assert not airflow.get("v2/dags/ledger")["is_paused"]
    assert airflow.get("v2/dags/stuck")["is_paused"]


def test_a_run_that_airflow_is_still_at_is_not_run_here_and_gets_its_result_later(airflow, tmp_path):
    airflow.apply(tmp_path)
    airflow.change("UPDATE dag SET is_paused = 1")
    report = airflow.copy("--only", "history", "--dag", "stuck")["stuck"]
    assert report["status"] == "unfinished"
    assert report["unfinished_in_airflow"] == ["scheduled__2024-01-02T00:00:00+00:00"]

    airflow.post("dagpod/dags/stuck/unpause")
    wait_until(lambda: airflow.days("stuck") == FIRST_THREE | {2: ("failed", "UnfinishedInAirflow")} | LAST_THREE)
    assert launched_days(airflow.served, "stuck") == [4, 5, 6]

    airflow.change("UPDATE dag_run SET state = 'success' WHERE state = 'running'")
    assert airflow.copy("--only", "history", "--dag", "stuck")["stuck"]["updated"] == 1
    assert airflow.days("stuck") == FIRST_THREE | LAST_THREE


def test_a_run_that_is_cleared_here_runs_here_and_is_no_longer_airflows(airflow2, tmp_path):
    airflow2.apply(tmp_path)
    airflow2.copy()
    airflow2.change("UPDATE dag SET is_paused = 1")

    airflow2.post("v2/dags/fan_out/dagRuns/by_hand/clear", dry_run=False, only_failed=False)
    wait_until(lambda: airflow2.runs("fan_out")["by_hand"]["reason"] == "TaskFailed")

    instances = airflow2.get("v2/dags/fan_out/dagRuns/by_hand/taskInstances?task_id=invert")["task_instances"]
    assert sorted((each["state"], each["try_number"]) for each in instances) == [("failed", 2), ("success", 2)]
    assert airflow2.copy("--only", "history")["fan_out"]["kept"] == 1
    assert airflow2.runs("fan_out")["by_hand"]["reason"] == "TaskFailed"


def test_depends_on_past_waits_for_airflows_last_run_and_goes_on_when_that_is_imported(airflow2, tmp_path):
    last = "dag_id = 'ledger' AND run_id LIKE '%01-03T%'"
    airflow2.apply(tmp_path)
    airflow2.change(
        f"UPDATE task_instance SET state = 'failed' WHERE {last}; UPDATE dag_run SET state = 'failed' WHERE {last}"
    )
    airflow2.copy("--only", "history")

    airflow2.post("dagpod/dags/ledger/unpause")
    why = "dagpod/dags/ledger/why?run_id=scheduled__2024-01-04T00:00:00%2B00:00"
    wait_until(lambda: 4 in airflow2.days("ledger") and airflow2.get(why)["reason"] == "WaitingForPast")

    airflow2.change(
        f"UPDATE task_instance SET state = 'success' WHERE {last}; UPDATE dag_run SET state = 'success' WHERE {last}"
    )
    airflow2.copy("--only", "history")
    wait_until(lambda: airflow2.days("ledger") == FIRST_THREE | LAST_THREE)


def test_unpause_after_moves_a_dag_with_no_import(airflow2, tmp_path):
    airflow2.apply(tmp_path)
    server = {"DAGPOD_URL": airflow2.served.url, "DAGPOD_TOKEN": "admin"}
    assert dagpod("dags", "unpause", "ledger", "--after", "2024-01-03", env=server).status == 0
    wait_until(lambda: airflow2.days("ledger") == LAST_THREE)


def test_a_run_with_no_logical_date_takes_no_ticks_place_and_is_nobodys_past(airflow3):
    tick = "2024-01-04T00:00:00Z"
    schedule = {"cron": "0 0 * * *", "intervals": "Instant", "startDate": tick, "endDate": tick}
    airflow3.served.add(
        "ledger", task("carry_over", kind="empty", dependsOnPast=True), schedule=schedule, startPaused=True
    )
    airflow3.change(
        "UPDATE dag_run SET run_after = '2024-01-04 00:00:00.000000', state = 'failed' WHERE run_id = 'extra';"
        "UPDATE task_instance SET state = 'failed' WHERE run_id = 'extra'"
    )
    airflow3.copy("--only", "history")
    extra = airflow3.runs("ledger")["extra"]
    assert (extra["logical_date"], extra["reason"]) == ("2024-01-04T00:00:00.000001Z", "ImportedUndated")

    airflow3.post("v2/dags/ledger/dagRuns", dag_run_id="after", logical_date="2024-01-05T00:00:00Z")
    wait_until(lambda: airflow3.runs("ledger")["after"]["state"] == "success")
    assert airflow3.copy("--only", "history")["ledger"]["unchanged"] == 4


def test_a_dag_that_dagpod_lacks_is_listed_and_comes_in_with_the_next_import(airflow2, tmp_path):
    assert airflow2.copy("--only", "history")["ledger"]["status"] == "unknown"
    assert airflow2.run("--only", "history", "--dag", "ledger").status == 1

    airflow2.apply(tmp_path)
    assert airflow2.copy("--only", "history")["ledger"]["added"] == 4


def test_airflows_pause_is_copied_and_an_import_starts_nothing(airflow2, tmp_path):
    airflow2.apply(tmp_path, paused=False)  # The two with a backlog are held.
    airflow2.change("UPDATE dag SET is_paused = dag_id = 'on_totals'")
    airflow2.served.add("stuck", task("fetch"), schedule={"cron": "0 0 * * *", "intervals": "Elapsed", "catchup": True,
        "startDate": "2024-01-01T00:00:00Z", "endDate": "2024-01-04T00:00:00Z"})  # fmt: skip

    report = airflow2.copy("--only", "history")

    reasons = {dag_id: dag["schedule_reason"] for dag_id, dag in report.items()}
    assert reasons == {"on_totals": "Paused", "fan_out": "Active", "ledger": "BacklogHeld", "stuck": "Paused"}
    assert report["ledger"]["schedule_message"].startswith("3 past runs are waiting")
    assert report["fan_out"]["status"] == "in_both"


def test_a_file_compiled_for_the_other_version_is_held_with_the_line_to_add(airflow, tmp_path):
    airflow.apply(tmp_path, version=5 - airflow.version)
    report = airflow.copy("--only", "history")["ledger"]
    assert (report["status"], report["schedule_reason"]) == ("held", "IntervalsChanged")
    assert f"airflow_version = {airflow.version}" in report["next_step"]
