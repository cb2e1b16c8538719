"""`dagpod apply` against the API server and the operator."""

import json

import pytest

from dagpod.kube.kinds import DAG_BUNDLE, WORKFLOW
from dagpod.wire import names
from tests.cluster.harness.tools import command
from tests.command import dag_file, write


def apply(team, files):
    write(team.folder, files)
    team.applied.append((WORKFLOW, team.name))
    done = command("dagpod", "apply", team.folder, "-n", team.namespace, "-o", "json", check=False)
    assert done.stdout, done.stderr
    [row] = json.loads(done.stdout)
    return done.returncode, row


def bundle_name(team):
    return names.chunk_name(team.get(WORKFLOW)["spec"]["code"]["bundle"])


@pytest.mark.disruptive  # It deletes the namespace's unused DagBundles, which another test may be about to name.
def test_apply_creates_updates_and_deletes_the_old_code(team):
    status, row = apply(team, {"a.py": dag_file(team.name, "schedule_interval='@daily'")})
    assert (status, row["change"], row["ready"]) == (0, "created", True)
    assert "unpause" in row["note"]
    old = bundle_name(team)

    assert apply(team, {})[1]["change"] == "unchanged"

    status, row = apply(team, {"a.py": dag_file(team.name)})
    assert (status, row["change"], row["note"]) == (0, "updated", "")
    assert team.get(DAG_BUNDLE, bundle_name(team))
    assert team.get(DAG_BUNDLE, old) is None


@pytest.mark.disruptive
def test_apply_says_why_a_workflow_is_not_ready(team):
    status, row = apply(team, {"a.py": dag_file(team.name), "dagpod.toml": "pod.serviceAccountName = 'admin'"})
    assert (status, row["ready"]) == (1, False)
    assert row["note"].startswith("OverrideRefused")
