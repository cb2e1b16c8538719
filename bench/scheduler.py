"""The scheduler and a real Postgres alone: a Launcher whose tasks claim and report at once stands in for Pods."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import sqlalchemy as sa

from dagpod.scheduler.scheduler import utc_now
from dagpod.scheduler.service import Service
from dagpod.server import views
from dagpod.store import launches, runs, versions, workflows
from dagpod.store.database import Database
from dagpod.store.lease import Lease
from dagpod.store.migrate import migrate
from tests.support.postgres import temporary_postgres
from tests.support.specs import spec, task

NAMESPACE = "default"
OLD_ROWS = """
WITH old AS (
    INSERT INTO dag_run (workflow_id, namespace, dag_id, version, run_id, name, run_type, state, conf, active, revision,
        object_state, object_is_ours, logical_date, data_interval_start, data_interval_end, run_after, queued_at,
        start_date, end_date)
    SELECT id, namespace, dag_id, version, 'old' || n, 'old' || n, 'scheduled', 'success', '{}', false, 0,
        'gone', true, t, t, t, t, t, t, t
    FROM workflow, generate_series(1, 10000) n, LATERAL (SELECT now() - n * interval '1 hour') ago (t)
    WHERE dag_id = 'plain'
    RETURNING id, dag_id, run_id, end_date
), instances AS (
    INSERT INTO task_instance (dag_run_id, task_id, map_index, dag_id, run_id, state, try_number, max_tries,
        continuing, resumes, losses)
    SELECT id, 't' || n, -1, dag_id, run_id, 'success', 1, 0, false, 0, 0 FROM old, generate_series(1, 100) n
)
INSERT INTO launch (dag_run_id, namespace, purpose, task_id, map_index, try_number, state, ahead, settled, pod_name,
    outcome, log_size, queued_at)
SELECT id, 'default', 'task', 't' || n, -1, 1, 'ended', false, true, run_id || '-' || n, 'success', 0, end_date
FROM old, generate_series(1, 100) n;
ANALYZE
"""


class InstantLauncher:
    def __init__(self, database):
        self._database, self._pool = database, ThreadPoolExecutor(2)

    def start(self, launch):
        self._pool.submit(self._run, launch)

    def stop(self, launch):
        raise AssertionError("nothing here is stopped")

    def forget(self, launch):
        """There is nothing to clean up."""

    def _run(self, launch):
        with self._database.begin() as connection:
            row = launches.claim(connection, NAMESPACE, launch.pod_name, "uid", "secret", utc_now())
            credential = views.assignment(connection, row, launches.credential(row, "secret"), utc_now())["credential"]
        with self._database.begin() as connection:
            row = launches.authenticate(connection, credential)
            launches.end(connection, row, {"outcome": "success"}, utc_now(), reported=True)


@contextmanager
def leading(url):
    """An operator's scheduler, from its start. It confirms every Workflow, as the controller does."""
    database, stop, leads = Database(url), threading.Event(), threading.Event()
    service = Service(
        database, Lease(database, "bench"), InstantLauncher(database), lambda _: leads.set(), max_active_tasks=128
    )
    thread = threading.Thread(target=service.run, args=(stop,))
    thread.start()
    try:
        leads.wait()
        for name in scalar(database, "SELECT coalesce(array_agg(name), '{}') FROM workflow"):
            with database.begin() as connection:
                workflows.confirm(connection, NAMESPACE, name, None)
        yield database
    finally:
        stop.set()
        thread.join()


def scalar(database, query):
    with database.begin() as connection:
        return connection.scalar(sa.text(query))


def wait_until(database, query):
    deadline = time.monotonic() + 600
    while not scalar(database, query):
        if time.monotonic() > deadline:
            raise TimeoutError(query)
        time.sleep(0.2)


def register(database, name, tasks, **fields):
    with database.begin() as connection:
        dag = versions.resolve(connection, NAMESPACE, name, spec(*tasks, **fields))
        row = workflows.register(connection, NAMESPACE, name, dag, utc_now())
        workflows.confirm(connection, NAMESPACE, name, None)
        return row


def rate(database, name, tasks):
    workflow = register(database, name, tasks)
    with database.begin() as connection:
        run = runs.trigger(connection, workflow, utc_now())
    wait_until(database, f"SELECT state = 'success' FROM dag_run WHERE id = {run.id}")
    count = scalar(database, f"SELECT count(*) FROM task_instance WHERE dag_run_id = {run.id}")
    return count / scalar(database, f"SELECT end_date - queued_at FROM dag_run WHERE id = {run.id}").total_seconds()


def lanes(count):
    """Chains side by side, 20 of them."""
    return [task(f"t{number}", *([f"t{number - 20}"] if number >= 20 else [])) for number in range(count)]


def throughput(url):
    with leading(url) as database:
        yield "1,000 tasks (instances/s)", rate(database, "plain", lanes(1000))
        halves = [task("one", expand={"count": 5000}), task("two", "one", expand={"count": 5000})]
        yield "10,000 instances in a run (instances/s)", rate(database, "large", halves)
        wide = [task(f"t{number}") for number in range(4999)]
        yield "5,000-wide fan-in (instances/s)", rate(database, "wide", [*wide, task("last", *(t["id"] for t in wide))])
        with database.begin() as connection:
            connection.execute(sa.text(OLD_ROWS))
        yield "1,000 tasks after a million old rows (instances/s)", rate(database, "plain", lanes(1000))


def rush(url):
    """A thousand Workflows that are due at one instant, which a newly started operator finds."""
    database, due = Database(url), utc_now() - timedelta(seconds=1)
    for number in range(1000):
        register(database, f"due-{number}", [task("a")], schedule={"once": True, "startDate": due})
    started = utc_now()
    with leading(url):
        wait_until(database, "SELECT count(*) = 1000 FROM dag_run WHERE dag_id LIKE 'due-%' AND state = 'success'")
    for label, which in (("first", "min"), ("last", "max")):
        start = scalar(database, f"SELECT {which}(start_date) FROM task_instance WHERE dag_id LIKE 'due-%'")
        yield f"1,000 Workflows due at a restart, {label} task started (s)", (start - started).total_seconds()


def main():
    with temporary_postgres(fsync="on") as postgres:
        migrate(Database(postgres.url()))
        for label, value in itertools.chain(throughput(postgres.url()), rush(postgres.url())):
            print(f"{label}: {value:.1f}", flush=True)


if __name__ == "__main__":
    main()
