"""The two orchestrators on bench/dags, each timed by its own database from "run queued" to "run ended"."""

import itertools
import os
import re
import statistics
import subprocess

from bench.floor import remove_pods
from dagpod.wire import names
from tests.chaos.faults import Faults
from tests.cluster.harness.team import Team
from tests.cluster.harness.tools import ROOT

WORKLOADS = ("chain", "relay", "fan")
FAN_TASKS = 100
# Writes that only the operator makes while a run goes on. The kubelet's are to subresources and Events.
WRITES = re.compile(
    r'^apiserver_request_total\{.*(?:group="dagpod.dev".*|resource="(?:pods|tokenreviews)".*subresource="",)'
    r'verb="(?:POST|PUT|PATCH|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


def dagpod(cluster, name="dagpod"):
    team = Team(cluster, "team-a", ROOT / "bench/dags", "bench")
    try:
        team.apply_folder(team.folder)
        for workload in WORKLOADS:
            cpu, writes = _cpu_seconds(cluster), _writes(cluster)
            run = team.trigger(workload)
            run.ends()
            if workload == "fan":
                yield name, "cpu", (_cpu_seconds(cluster) - cpu) * 1000 / FAN_TASKS
                yield name, "writes", (_writes(cluster) - writes) / FAN_TASKS
            if workload == "relay":
                gaps = [after.claimed_at - before.ended_at for before, after in itertools.pairwise(run.launches())]
                yield name, "hand-over", statistics.median(gaps).total_seconds() * 1000
            ((took,),) = cluster.sql("SELECT end_date - queued_at FROM dag_run WHERE name = %s", run.name)
            yield name, workload, took.total_seconds()
            remove_pods(cluster, team.namespace, f"{names.RUN_LABEL}={run.name}")
    finally:
        team.clean_up()
    usage = "".join(_of_operator(cluster, "smaps_rollup"))
    yield name, "memory", sum(map(int, re.findall(r"^Pss: +(\d+) kB", usage, re.MULTILINE))) / 1024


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


def _of_operator(cluster, file):
    return [cluster.execute(pod, "cat", f"/proc/1/{file}") for pod in cluster.operator_pods()]


def _cpu_seconds(cluster):
    ticks = (int(field) for stat in _of_operator(cluster, "stat") for field in stat.rpartition(")")[2].split()[11:13])
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


def _writes(cluster):
    return sum(map(float, WRITES.findall(cluster.api.send("GET", "/metrics").decode())))
