"""The two orchestrators on bench/dags, each timed by its own database from "run queued" to "run ended"."""

import itertools
import re
import statistics
import subprocess

from bench import usage
from bench.floor import remove_pods
from dagpod.wire import names
from tests.chaos.faults import Faults
from tests.cluster.harness.team import Team
from tests.cluster.harness.tools import ROOT

WORKLOADS = ("chain", "relay", "fan")
FAN_TASKS = 100


def dagpod(cluster, name="dagpod"):
    team = Team(cluster, "team-a", ROOT / "bench/dags", "bench")
    try:
        team.apply_folder(team.folder)
        for workload in WORKLOADS:
            cpu, writes = usage.cpu_seconds(cluster), usage.writes(cluster)
            run = team.trigger(workload)
            run.ends()
            if workload == "fan":
                yield name, "cpu", (usage.cpu_seconds(cluster) - cpu) * 1000 / FAN_TASKS
                yield name, "writes", (usage.writes(cluster) - writes) / FAN_TASKS
            if workload == "relay":
                gaps = [after.claimed_at - before.ended_at for before, after in itertools.pairwise(run.launches())]
                yield name, "hand-over", statistics.median(gaps).total_seconds() * 1000
            ((took,),) = cluster.sql("SELECT end_date - queued_at FROM dag_run WHERE name = %s", run.name)
            yield name, workload, took.total_seconds()
            remove_pods(cluster, team.namespace, f"{names.RUN_LABEL}={run.name}")
    finally:
        team.clean_up()
    yield name, "memory", usage.memory_mib(cluster)


def dagpod_without_lookahead(cluster):
    Faults(cluster).upgrade("tasks.lookaheadPods=0")
    try:
        yield from dagpod(cluster, "dagpod, lookahead off")
    finally:
        Faults(cluster).upgrade("tasks.lookaheadPods=32")


def airflow(mode):
    with subprocess.Popen([ROOT / "bench/airflow-peer", mode], stdout=subprocess.PIPE, text=True) as peer:
        for line in peer.stdout:
            if match := re.fullmatch(r"(airflow-\w+) (\w+) ([\d.]+) (success|MiB)\n", line):
                yield match[1], match[2], float(match[3])
            else:
                print(line, end="")  # A run that did not succeed gets no figure.
    if peer.returncode:
        raise subprocess.CalledProcessError(peer.returncode, peer.args)
