"""The two orchestrators on bench/dags, each timed by its own database from "run queued" to "run ended"."""

import re
import subprocess

from bench.floor import remove_pods
from dagpod.wire import names
from tests.cluster.harness.team import Team
from tests.cluster.harness.tools import ROOT

WORKLOADS = ("chain", "relay", "fan")


def dagpod(cluster):
    team = Team(cluster, "team-a", ROOT / "bench/dags", "bench")
    try:
        team.apply_folder(team.folder)
        for workload in WORKLOADS:
            run = team.trigger(workload)
            run.ends()
            ((took,),) = cluster.sql("SELECT end_date - queued_at FROM dag_run WHERE name = %s", run.name)
            yield "dagpod", workload, took.total_seconds()
            remove_pods(cluster, team.namespace, f"{names.RUN_LABEL}={run.name}")
    finally:
        team.clean_up()
    usage = "".join(cluster.execute(pod, "cat", "/proc/1/smaps_rollup") for pod in cluster.operator_pods())
    yield "dagpod", "memory", sum(map(int, re.findall(r"^Pss: +(\d+) kB", usage, re.MULTILINE))) / 1024


def airflow(mode):
    with subprocess.Popen([ROOT / "bench/airflow-peer", mode], stdout=subprocess.PIPE, text=True) as peer:
        for line in peer.stdout:
            if match := re.fullmatch(r"(airflow-\w+) (\w+) ([\d.]+) (success|MiB)\n", line):
                yield match[1], match[2], float(match[3])
            else:
                print(line, end="")  # A run that did not succeed gets no figure.
    if peer.returncode:
        raise subprocess.CalledProcessError(peer.returncode, peer.args)
