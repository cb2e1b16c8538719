"""Times each list and view over 1,000 DAGs and a million task instances, in a Postgres of its own. Needs no cluster.

Each DAG has 20 tasks and 47 runs, one more has 5,000 tasks, and another a task mapped 9,999 times.
"""

import math
import statistics
import sys
import tempfile
import time
import timeit
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from dagpod.store import versions
from dagpod.store.database import Database
from dagpod.store.migrate import migrate
from tests.support.chromium import chromium
from tests.support.postgres import temporary_postgres
from tests.support.served import serve
from tests.support.specs import spec, task

TARGET_MS = 300
REPEATS = 5
LOG_MIB = 100

FILL = """
SET LOCAL session_replication_role = replica;  -- Skips the checks of foreign keys, which would take most of the time.
SET LOCAL idle_in_transaction_session_timeout = 0;
INSERT INTO workflow (namespace, dag_id, name, version, deleted, is_paused, suspended, unplanned, first_seen)
SELECT namespace, spec::json->>'dagId', spec::json->>'dagId', digest, false, false, false, false, now()
FROM workflow_version;

INSERT INTO dag_run (workflow_id, namespace, dag_id, run_id, run_type, version, state, reason, logical_date,
    data_interval_start, data_interval_end, run_after, queued_at, start_date, end_date, conf, active, revision, name,
    object_state, object_is_ours)
SELECT id, namespace, dag_id, 'run-' || n, 'scheduled', version, CASE WHEN bad THEN 'failed' ELSE 'success' END,
    CASE WHEN bad THEN 'TaskFailed' ELSE 'Succeeded' END, t, t, t, t, t, t, t + interval '20 min', '{}', false, 0,
    dag_id || '-' || n, 'gone', true
FROM generate_series(47, 1, -1) n, workflow,
    LATERAL (SELECT now() - n * interval '1 day' + id * interval '1 s' t, (id + n) % 23 = 0 bad) x
WHERE n <= CASE dag_id WHEN 'wide' THEN 10 WHEN 'mapped' THEN 2 ELSE 47 END
ORDER BY t;

INSERT INTO task_instance (dag_run_id, task_id, map_index, dag_id, run_id, state, operator, pool, try_number,
    max_tries, continuing, resumes, losses, start_date, end_date)
SELECT id, 't' || CASE WHEN mapped THEN 1 ELSE n END, CASE WHEN mapped THEN n - 1 ELSE -1 END, dag_id, run_id,
    CASE WHEN n = 19 THEN state ELSE 'success' END, 'BashOperator', 'default_pool', 1, 0, false, 0, 0,
    start_date + n * interval '0.1 s', start_date + (n + 1) * interval '0.1 s'
FROM dag_run, generate_series(0, CASE dag_id WHEN 'wide' THEN 4999 WHEN 'mapped' THEN 9999 ELSE 19 END) n,
    LATERAL (SELECT dag_id = 'mapped' AND n > 0 mapped) x;

INSERT INTO launch (dag_run_id, namespace, purpose, task_id, map_index, try_number, state, ahead, settled, pod_name,
    outcome, log_size, queued_at, claimed_at, ended_at)
SELECT dag_run_id, 'default', 'task', task_id, map_index, 1, 'ended', false, true,
    dag_run_id || '-' || task_id || '-' || map_index, state, 0, start_date - interval '1 s', start_date, end_date
FROM task_instance;

WITH one AS (
    UPDATE launch SET log_size = :mib * 1024 * 1024
    WHERE task_id = 't0' AND dag_run_id = (SELECT id FROM dag_run WHERE name = 'dag-0500-1') RETURNING id
), chunk AS (
    SELECT string_agg(md5(n::text) || repeat('.', 31) || chr(10), '')::bytea data FROM generate_series(1, 16384) n
)
INSERT INTO log_chunk SELECT id, n * 1024 * 1024, data FROM one, chunk, generate_series(0, :mib - 1) n;

INSERT INTO audit_event (namespace, owner, event, timestamp, dag_id, run_id, extra)
SELECT namespace, 'admin', 'trigger', queued_at, dag_id, run_id, '{}' FROM dag_run;
"""

RUN = "dags/dag-0500/dagRuns/run-1"
PATHS = {
    "UI: DAG list": "/ui/api/dags",
    "UI: DAG list, searched": "/ui/api/dags?q=dag-09&tag=team-3",
    "UI: grid, 25 runs": "/ui/api/grid?dag_id=dag-0500",
    "UI: graph": "/ui/api/run?dag_id=dag-0500&run_id=run-1",
    "UI: Gantt": "/ui/api/gantt?dag_id=dag-0500&run_id=run-1",
    "UI: grid, 5,000 tasks by 10 runs": "/ui/api/grid?dag_id=wide&limit=10",
    "UI: graph, 5,000 tasks": "/ui/api/run?dag_id=wide&run_id=run-1",
    "UI: Gantt, 10,000 instances": "/ui/api/gantt?dag_id=mapped&run_id=run-1",
    "UI: a mapped task's instances": "/ui/api/instances?dag_id=mapped&run_id=run-1&task_id=t1",
    f"End of a {LOG_MIB} MiB log": f"/api/dagpod/{RUN}/taskInstances/t0/log?offset=-131072&limit=131072",
    "why": "/api/dagpod/dags/dag-0500/why",
    "REST: DAGs": "/api/v2/dags?limit=100",
    "REST: a DAG's runs": "/api/v2/dags/dag-0500/dagRuns?limit=100",
    "REST: all runs": "/api/v2/dags/~/dagRuns?limit=100&order_by=-start_date",
    "REST: a run's instances": f"/api/v2/{RUN}/taskInstances",
    "REST: all instances": "/api/v2/dags/~/dagRuns/~/taskInstances?limit=100",
    "REST: all instances, latest first": "/api/v2/dags/~/dagRuns/~/taskInstances?limit=100&order_by=-start_date",
    "REST: all failed instances": "/api/v2/dags/~/dagRuns/~/taskInstances?limit=100&state=failed",
    "REST v1: DAGs": "/api/v1/dags",
    "REST v1: all instances": "/api/v1/dags/~/dagRuns/~/taskInstances",
    "REST: pools": "/api/v2/pools",
    "REST: audit trail": "/api/v2/eventLogs?limit=100&order_by=-event_log_id",
}
# From following a link until the content is in the page. The first load also fetches the UI's files.
PAGES = {
    "Browser: DAG list": ("dags", ".history a"),
    f"Browser: grid with a {LOG_MIB} MiB log open": ("dags/dag-0500/grid?run=run-1&task=t0", ".log .line"),
}


def specs():
    def tree(size):
        return [task("t0"), *(task(f"t{n}", f"t{n // 2}") for n in range(1, size))]

    yield from (spec(*tree(20), dag_id=f"dag-{n:04}", tags=[f"team-{n % 10}"]) for n in range(998))
    yield spec(*tree(5000), dag_id="wide")
    yield spec(task("t0"), task("t1", "t0", expand={"count": 9999}), dag_id="mapped")


def fill(database):
    migrate(database)
    with database.begin() as connection:
        for one in specs():
            versions.save(connection, "default", one, datetime.now(UTC))
        connection.execute(sa.text(FILL), {"mib": LOG_MIB})
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")
        return connection.scalar(sa.text("SELECT count(*) FROM task_instance"))


def report(name, action, target=TARGET_MS):
    first, *rest = (1000 * seconds for seconds in timeit.repeat(action, number=1, repeat=1 + REPEATS))
    median = statistics.median(rest)
    print(f"| {name:42} | {first:10.0f} | {median:21.0f} |{' over the target' * (median > target)}", flush=True)


def measure(served):
    def get(path):
        return served.http.get(path).raise_for_status()

    print(f"| {'':42} | first (ms) | median of {REPEATS} more (ms) |\n| --- | --- | --- |")
    version = get("/ui/api/dag?dag_id=wide").json()["version"]
    structure = {"UI: tasks and edges, 5,000 tasks": f"/ui/api/structure?dag_id=wide&version={version}"}
    for name, path in (structure | PATHS).items():
        report(name, partial(get, path))

    with chromium() as browser:
        page = browser.new_page(extra_http_headers={"Authorization": "Bearer admin"})

        def load(place, selector):
            page.goto("about:blank")
            page.goto(f"{served.url}/ui/#/default/{place}", wait_until="commit")
            page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)

        for name, goal in PAGES.items():
            report(name, partial(load, *goal), target=math.inf)


def main():
    with temporary_postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        database, began = Database(postgres.url()), time.monotonic()
        print(f"Stored {fill(database):,} task instances in {time.monotonic() - began:.0f} s", file=sys.stderr)
        with serve(database, Path(folder)) as served:
            measure(served)


if __name__ == "__main__":
    main()
