"""`python -m bench.sync`: how long a push takes to be in force, and what compiling a large folder costs."""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from dagpod.compiler.compilation import compile_path
from dagpod.kube.kinds import DAG_SOURCE
from dagpod.syncer.cache import Cache
from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.team import Team
from tests.command import dag_file, write
from tests.support.git import Repository, git_daemon

PUSHES = 8
FILES = 1000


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


def compiling(folder):
    cache = Cache(folder, link=None)
    texts = {f"dag_{number}.py": "import common\n" + dag_file(f"dag_{number}") for number in range(FILES)}
    for what, files in (("Every file", texts | {"common.py": ""}), ("One file", {"dag_0.py": dag_file("changed")})):
        write(folder, files)
        began = time.monotonic()
        compile_path(folder, imports=partial(cache.imports, what)).manifests()
        print(f"{what} of {FILES:,} changed: imported {len(cache.imported)} in {time.monotonic() - began:.2f} s")


def main(parts=()):
    for part in parts or ("compiling", "push"):
        with tempfile.TemporaryDirectory() as temporary:
            {"compiling": compiling, "push": push}[part](Path(temporary).resolve())


if __name__ == "__main__":
    main(sys.argv[1:])
