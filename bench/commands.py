"""Whole commands as users type them, against the installed operator, and the largest XCom and a fast log in Pods."""

import statistics
import tempfile
import timeit
from functools import partial
from pathlib import Path

from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.team import Team
from tests.cluster.harness.tools import command

REPEATS = 3
DAGS = """
with DAG(NAME):
    @task
    def produce():
        return "0123456789" * 5 * 2**20

    task(len, task_id="consume")(produce()) >> BashOperator(task_id="flood", bash_command="seq -f %063g 819200")
    BashOperator(task_id="small", bash_command="echo hello")
"""
WORK = {"produce": "Returning a 50 MiB XCom", "consume": "Reading it", "flood": "Printing 50 MiB of lines"}
COMMANDS = [
    "--help",
    "compile dags",
    "apply dags",
    "diff dags",
    "migrate check dags",
    "dags test hello -S dags",
    "dags preview daily_sales -S dags",
    "dags list",
    "dags list-runs",
    "dags trigger hello --wait",
    "why {dag}",
    "tasks states-for-dag-run {dag}",
    "tasks logs {dag} small",
    "tasks logs {dag} flood",
    "tasks logs {dag} flood --tail 10",
    "tasks clear {dag} --dry-run",
    "variables list",
    "connections list",
    "pools list",
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Cluster(), "default", Path(folder), "bench")
        try:
            team.dags(DAGS)
            run = team.trigger()
            run.ends()
            for row in run.launches():
                if row.task_id in WORK:
                    print(f"| {WORK[row.task_id]} | {(row.ended_at - row.claimed_at).total_seconds():.2f} s |")
            for line in COMMANDS:
                action = partial(command, "dagpod", *line.format(dag=team.name).split())
                seconds = statistics.median(timeit.repeat(action, number=1, repeat=REPEATS))
                print(f"| `{line.format(dag='DAG')}` | {seconds:.2f} s |", flush=True)
        finally:
            team.clean_up()
