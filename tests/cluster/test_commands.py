"""The commands with nothing but the cluster's kubeconfig, which holds a client certificate."""

import json
import subprocess
from urllib.request import ProxyHandler, build_opener

from dagpod.kube.kinds import POD
from tests.cluster.harness.tools import command, environment
from tests.cluster.harness.waiting import wait_for


def start(*words):
    return subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, text=True)


def test_a_log_is_followed_across_a_retry_and_read_after_its_pod_is_gone(team):
    team.workflow("""
        tasks:
          - id: flaky
            retries: 1
            retryDelaySeconds: 1
            bash: {command: 'echo "attempt $(({{ ti.try_number }}))"; test {{ ti.try_number }} = 2'}
    """)

    def dagpod(*words):
        return command("dagpod", "-n", team.namespace, *words).stdout

    run_id = json.loads(dagpod("dags", "trigger", team.name, "-o", "json"))["dag_run_id"]
    followed = dagpod("tasks", "logs", team.name, "flaky", run_id, "-f")
    assert followed.index("attempt 1") < followed.index("attempt 2")

    for pod in team.pods(workflow=team.name):
        team.api.delete(POD, pod)
    wait_for("the Pods to go", lambda: not team.pods(workflow=team.name))
    assert (
        dagpod("tasks", "logs", team.name, "flaky", "--try", "1") + dagpod("tasks", "logs", team.name, "flaky")
        == followed
    )


def test_the_ui_is_served_through_the_api_server(team):
    fetch = build_opener(ProxyHandler({})).open
    with start("dagpod", "ui", "-n", team.namespace) as ui:
        try:
            link = ui.stdout.readline().strip()
            assert 'href="static/' in fetch(link).read().decode()
            user = json.load(fetch(link.partition("/ui/")[0] + "/api/dagpod/whoami"))["user"]
        finally:
            ui.terminate()
    assert user == f"dagpod.dev:{team.namespace}:dagpod-editor"


def test_a_namespace_that_is_not_watched_is_named(cluster):
    done = command("dagpod", "dags", "list", "-n", "kube-public", check=False)
    assert done.stderr == "error: no dagpod watches the namespace kube-public. Choose another with -n\n"
