"""Runs that nobody triggers by hand: ticks, assets and backfills."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from dagpod.kube.kinds import BACKFILL, WORKFLOW
from tests.cluster.harness.cluster import condition, holds
from tests.cluster.harness.waiting import wait_for


def test_a_cron_schedule_fires_at_its_next_tick(team):
    source = """
        with DAG(NAME, schedule="* * * * *", start_date=datetime.fromisoformat(START), catchup=True):
            BashOperator(task_id="tick", bash_command="echo tick of {{ logical_date.strftime('%H:%M:%S') }}")
    """
    tick = (datetime.now(UTC) + timedelta(seconds=70)).replace(second=0, microsecond=0)
    team.dags(source, START=tick.isoformat())

    run = wait_for("a scheduled run", team.runs)[0]
    status = run.ends()
    assert (status["runType"], status["runId"]) == ("scheduled", f"scheduled__{tick.isoformat()}")
    assert datetime.fromisoformat(status["startTime"]) >= tick
    assert f"tick of {tick:%H:%M:%S}" in run.logs("tick")[0]


def test_a_timedelta_schedule_fires_once_for_each_period(cluster, team):
    start = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=4)
    team.workflow(f"""
        schedule: {{every: {{seconds: 10}}, startDate: "{start.isoformat()}"}}
        tasks: [{{id: nothing, kind: empty}}]
    """)
    wait_for("two scheduled runs", lambda: len(team.runs()) >= 2)

    rows = cluster.sql("SELECT logical_date, queued_at FROM dag_run WHERE dag_id = %s ORDER BY 1", team.name)
    assert all(row.queued_at >= row.logical_date for row in rows)
    assert all(later[0] - earlier[0] >= timedelta(seconds=10) for earlier, later in pairwise(rows))


def test_a_backlog_is_held_but_a_manual_run_starts(cluster, team):
    team.dags("""
        with DAG(NAME, schedule="@daily", start_date=datetime(2019, 1, 1), catchup=True):
            BashOperator(task_id="work", bash_command="true")
    """)
    team.trigger().ends()

    workflow = team.get(WORKFLOW)
    assert holds(workflow, "Ready")
    assert condition(workflow, "Scheduling")["reason"] == "BacklogHeld"
    assert cluster.sql("SELECT run_type FROM dag_run WHERE dag_id = %s", team.name) == [("manual",)]


def test_updating_an_asset_starts_the_dag_that_waits_for_it(team):
    team.dags("""
        from airflow.sdk import Asset

        orders = Asset(f"orders-of-{NAME}")

        with DAG(NAME):
            BashOperator(task_id="produce", bash_command="true", outlets=[orders])

        with DAG(f"{NAME}-consumer", schedule=[orders]):
            @task
            def consume(triggering_asset_events):
                print("updated by", [event.source_run_id for event in triggering_asset_events[orders]])

            consume()
    """)
    producer = team.trigger()
    producer.ends()

    (consumer,) = wait_for("the consumer's run", lambda: team.runs(f"{team.name}-consumer"))
    assert consumer.ends()["runType"] == "asset_triggered"
    assert f"updated by ['{producer.name}']" in consumer.logs("consume")[0]


def test_a_backfill_runs_each_date_of_its_range_within_its_own_limit(cluster, team):
    team.dags("""
        with DAG(NAME, schedule="@daily", start_date=datetime(2024, 1, 1), end_date=datetime(2024, 6, 1)):
            BashOperator(task_id="work", bash_command="echo {{ ds }}")
    """)
    dates = {"from": "2024-02-28T00:00:00Z", "to": "2024-03-01T00:00:00Z"}
    team.apply({"kind": "Backfill", "spec": {"workflow": team.name, "maxActiveRuns": 1, **dates}})

    status = team.wait(BACKFILL, team.name, "to succeed", lambda body: holds(body, "Succeeded"))["status"]
    assert (status["total"], status["succeeded"]) == (3, 3)
    rows = cluster.sql(
        """SELECT convert_from(value, 'UTF8')::json AS printed, start_date, end_date
           FROM dag_run JOIN xcom ON dag_run_id = id WHERE dag_id = %s AND run_type = 'backfill' ORDER BY start_date""",
        team.name,
    )
    assert [row.printed for row in rows] == ["2024-02-28", "2024-02-29", "2024-03-01"]
    assert all(earlier.end_date <= later.start_date for earlier, later in pairwise(rows))
