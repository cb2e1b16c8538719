"""How long a push takes to be in force."""

import statistics
import tempfile
import time
from pathlib import Path

from dagpod.kube.kinds import DAG_SOURCE
from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.team import Team
from tests.command import dag_file
from tests.support.git import Repository, git_daemon

PUSHES = 8


def push(folder):
    cluster = Cluster()
    team, repository = Team(cluster, "team-a", folder, "bench"), Repository(folder / "dags")

    def seconds_until_in_force(version):
        commit, began = repository.push({"a.py": dag_file(team.name, command=f"echo {version}")}), time.monotonic()
        team.wait(DAG_SOURCE, team.name, "to sync", lambda body: body.get("status", {}).get("commit") == commit)
        return time.monotonic() - began

    with git_daemon(folder, cluster.host_ip) as base:
        try:
            team.apply({"kind": "DagSource", "spec": {"url": f"{base}/dags", "interval": "5s"}})
            print(f"A new DagSource: {seconds_until_in_force('first'):.1f} s")
            # Each push comes just after a poll, and so waits for most of an interval.
            times = [seconds_until_in_force(version) for version in range(PUSHES)]
        finally:
            team.clean_up()
    print(f"A push, polled every 5 s: median {statistics.median(times):.1f} s, slowest {max(times):.1f} s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        push(Path(folder).resolve())
