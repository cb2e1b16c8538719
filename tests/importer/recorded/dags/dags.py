"""What both Airflow versions run to write the recorded databases. The tests then run the same file on dagpod."""

import os
from datetime import UTC, datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.operators.empty import EmptyOperator

try:
    from airflow.sdk import Asset
except ImportError:
    from airflow.datasets import Dataset as Asset

# Airflow gets only as far as this date, which stands for the day of the move.
LAST = datetime.fromisoformat(os.environ.get("LAST_DAY", "2024-01-06T00:00Z"))
DAILY = {"schedule": "@daily", "start_date": datetime(2024, 1, 1, tzinfo=UTC), "end_date": LAST, "catchup": True}
TOTALS = Asset("file:///totals.csv")

with DAG("ledger", **DAILY):
    EmptyOperator(task_id="carry_over", depends_on_past=True)

with DAG("stuck", **DAILY):

    @task(retries=1, retry_delay=timedelta(hours=20))
    def fetch(ds=None):
        if ds == "2024-01-02":
            raise RuntimeError("not there yet")

    fetch()

with DAG("fan_out", schedule=None):

    @task(pool="warehouse")
    def invert(number):
        return 1 / number

    @task(outlets=[TOTALS], trigger_rule="all_done")
    def publish():
        pass

    invert.expand(number=[1, 0]) >> [EmptyOperator(task_id="report"), publish()]

with DAG("on_totals", schedule=[TOTALS], start_date=DAILY["start_date"], catchup=False):
    EmptyOperator(task_id="react")
