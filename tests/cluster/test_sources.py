"""A DagSource that follows a real git server on the host."""

import json

from dagpod.kube.kinds import DAG_SOURCE, POD, WORKFLOW
from tests.cluster.harness.cluster import condition
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for
from tests.command import dag_file
from tests.support.git import Repository, ssh_server

PYTHON = """\
import os
from airflow.sdk import DAG, task
with DAG({name!r}, description=os.environ["TIER"] + str(os.path.exists("/var/run/secrets/git"))):
    @task
    def say():
        print("version {version}")
    say()
"""


def test_pushes_add_change_break_and_delete_workflows_which_outlive_the_server(team, cluster, tmp_path):
    first, second = f"{team.name}-a", f"{team.name}-b"
    repository = Repository(tmp_path / "served/dags")

    def in_force(commit):
        def settled(body):
            return body.get("status", {}).get("commit") == commit and condition(body, "Ready")["status"] != "Unknown"

        return team.wait(DAG_SOURCE, team.name, f"to reach {commit}", settled)["status"]

    def dagpod(*words):
        return command("dagpod", *words, "-n", team.namespace, check=False)

    with ssh_server(tmp_path / "served", tmp_path / "keys", cluster.host_ip) as (base, secret):
        settings = "pod.env = [{name = 'TIER', value = 'gold'}]"
        commit = repository.push({"dags/a.py": PYTHON.format(name=first, version=1), "dags/dagpod.toml": settings})
        team.apply({"apiVersion": "v1", "kind": "Secret", "stringData": secret})
        spec = {"url": f"{base}/dags", "path": "dags", "interval": "5s", "secretRef": {"name": team.name}}
        team.apply({"kind": "DagSource", "spec": spec})
        in_force(commit)
        assert team.get(WORKFLOW, first)["spec"]["description"] == "goldFalse"

        change = {"dags/a.py": PYTHON.format(name=first, version=2), "dags/b.py": dag_file(second)}
        assert in_force(repository.push(change))["workflows"] == 2

        commit = repository.push({"dags/a.py": PYTHON.format(name=first, version=3) + "1 / 0\n", "dags/b.py": None})
        synced = dagpod("sync", team.name, "--wait", "-o", "json")
        assert (synced.returncode, json.loads(synced.stdout)[0]["commit"]) == (1, commit)
        assert "a.py:8: error: ZeroDivisionError" in synced.stderr
        assert team.get(WORKFLOW, second) is None
        assert [row.filename for row in cluster.sql("SELECT * FROM import_error WHERE source = %s", team.name)] == [
            "a.py"
        ]

    run = team.trigger(first)
    source = team.wait(
        DAG_SOURCE, team.name, "to miss git", lambda body: condition(body, "Ready")["reason"] == "GitFailed"
    )
    assert source["status"]["commit"] == commit
    run.ends("success")
    assert "version 2" in run.logs("say")[0]

    team.api.delete(DAG_SOURCE, source)
    selector = f"dagpod.dev/source={team.name}"
    for kind in (WORKFLOW, POD):
        wait_for(
            f"its {kind.name} to go",
            lambda kind=kind: not any(team.api.items(kind, team.namespace, labelSelector=selector)),
        )
