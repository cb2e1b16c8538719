"""A nightly extract, transform and load, with retries and a branch."""

from datetime import timedelta

import pendulum
from airflow.sdk import dag, task


@dag(
    schedule="30 6 * * *",
    start_date=pendulum.datetime(2026, 1, 1, tz="Europe/Berlin"),
    catchup=False,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1), "execution_timeout": timedelta(minutes=10)},
    tags=["example"],
)
def daily_sales():
    @task
    def extract(ds):
        print(f"Reading the orders of {ds}")
        return [{"item": "kettle", "cents": 3490}, {"item": "teapot", "cents": 2250}, {"item": "tea", "cents": 480}]

    @task(multiple_outputs=True)
    def summarise(orders):
        return {"count": len(orders), "cents": sum(order["cents"] for order in orders)}

    @task.branch
    def any_orders(count):
        return "load" if count else "warn"

    @task
    def load(cents, ds):
        print(f"Sales on {ds}: {cents / 100:.2f}")

    @task
    def warn():
        print("There were no orders")

    summary = summarise(extract())
    any_orders(summary["count"]) >> [load(summary["cents"]), warn()]


daily_sales()
