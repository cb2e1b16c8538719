"""Workflows as people write them: the examples, by hand, and wrongly."""

import pytest
import yaml

from dagpod.kube.api import ApiError
from dagpod.kube.kinds import WORKFLOW
from tests.cluster.harness.cluster import condition
from tests.cluster.harness.tools import ROOT


def test_each_example_succeeds(other_team):
    workflows = other_team.apply_folder(ROOT / "dags")
    confs = {"hello": {"name": "$(reader)"}, "daily_sales": {}, "fan_out": {}}
    assert {workflow["status"]["dagId"] for workflow in workflows} == confs.keys()

    runs = {dag_id: other_team.trigger(dag_id, conf=conf) for dag_id, conf in confs.items()}
    for run in runs.values():
        run.ends()
    assert "Hello, $(reader)! Today is" in runs["hello"].logs("greet")[0]
    assert ": 62.20" in runs["daily_sales"].logs("load")[0]
    assert runs["daily_sales"].states()["warn"] == "skipped"
    assert "10 words in 3 lines" in runs["fan_out"].logs("add_up")[0]


def test_a_workflow_of_15_lines_runs_with_no_bundle(team):
    text = (ROOT / "dags/by-hand.yaml").read_text()
    assert len(text.splitlines()) <= 15
    team.apply(yaml.safe_load(text) | {"metadata": {}})

    run = team.trigger(logicalDate="2025-03-04T00:00:00Z")
    run.ends()
    assert "The count for 2025-03-04 is 42" in run.logs("report")[0]


@pytest.mark.parametrize(
    ("task", "complaint"),
    [
        ({"id": "a", "kind": "empty", "retries": -1}, "retries"),
        ({"id": "a", "kind": "empty", "triggerRule": "mostly"}, "triggerRule"),
        ({"id": "a", "kind": "empty", "retrys": 1}, "retrys"),
    ],
)
def test_the_api_server_refuses_a_malformed_workflow(team, task, complaint):
    with pytest.raises(ApiError, match=complaint):
        team.apply({"kind": "Workflow", "spec": {"tasks": [task]}})


@pytest.mark.parametrize(
    ("spec", "reason", "complaint"),
    [
        ("tasks: [{id: a, kind: empty, after: [b]}, {id: b, kind: empty, after: [a]}]", "InvalidSpec", "cycle"),
        ("schedule: {cron: 61 * * * *}", "InvalidSpec", "61 * * * *"),
        (f"code: {{bundle: {'a' * 64}, file: gone.py}}", "CodeMissing", ""),
        ("pod: {containerSecurityContext: {privileged: true}}", "OverrideRefused", "privileged"),
    ],
    ids=["cycle", "cron", "code", "privileged"],
)
def test_an_invalid_workflow_says_why_and_runs_once_it_is_mended(team, spec, reason, complaint):
    tasks = [{"id": "a", "bash": {"command": "true"}}]
    team.apply({"kind": "Workflow", "spec": {"tasks": tasks} | yaml.safe_load(spec)})
    ready = condition(team.wait(WORKFLOW, team.name, "to be judged", lambda body: condition(body, "Ready")), "Ready")
    assert (ready["status"], ready["reason"]) == ("False", reason)
    assert complaint in ready["message"]

    team.workflow("tasks: [{id: a, kind: empty}]")
    team.trigger().ends()


def test_two_namespaces_may_use_the_same_dag_id(team, other_team):
    other_team.name = team.name
    runs = []
    for each in (team, other_team):
        each.workflow(f"tasks: [{{id: say, bash: {{command: echo I belong to {each.namespace}}}}}]")
        runs.append(each.trigger(logicalDate="2025-03-04T00:00:00Z"))

    for run in runs:
        run.ends()
        assert f"I belong to {run.team.namespace}" in run.logs("say")[0]
