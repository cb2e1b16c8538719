"""A small installation for Airflow's clients to look at."""

from datetime import UTC, datetime

from dagpod.store.tables import import_error
from tests.support.specs import task

ORDERS = "s3://shop/orders"


def furnish(served):
    """`load` fails until the Variable `mended` is set, and then starts `report` through an asset."""
    served.add(
        "shop",
        task("extract", bash={"command": 'echo "it\'s 안녕 {{ params.size }}"'}),
        task("part", "extract", expand={"count": 2}),
        task(
            "load",
            "part",
            bash={"command": "test {{ var.value.get('mended', 'no') }} = yes"},
            outlets=[{"name": ORDERS}],
        ),
        tags=["sales"],
        params={"size": {"default": 1, "rules": {"type": "integer"}}},
        run_timeout_seconds=3600,
    )
    served.add("report", task("write", kind="empty"), schedule={"assets": {"name": ORDERS}})
    for dag_id, schedule in {
        "daily": {"cron": "@daily"},
        "hourly": {"every": {"seconds": 3600}},
        "monthly": {"every": {"months": 1}},
    }.items():
        served.add(dag_id, task("nothing", kind="empty"), schedule=schedule, start_paused=True)
    with served.database.begin() as connection:
        error = {"source": "git", "filename": "broken.py", "stacktrace": "SyntaxError", "timestamp": datetime.now(UTC)}
        connection.execute(import_error.insert(), {"namespace": "default", **error})
