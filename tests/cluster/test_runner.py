"""What the runner does only as a container's first process."""

import json

from tests.cluster.harness.waiting import wait_for

PASSWORD = "hunter2x"


def test_a_child_killed_for_memory_fails_a_command_that_carries_on(team):
    team.workflow("""
        tasks:
          - id: greedy
            bash: {command: "python -c 'bytes(1) * 2**30'; true"}
            pod: {resources: {limits: {memory: 128Mi}}}
    """)
    (failure,) = team.trigger().ends("failed")["failures"]
    assert failure["reason"] == "OutOfMemory"
    assert "128Mi" in failure["message"]


def test_the_log_of_a_killed_pod_is_stored_with_its_secret_masked(cluster, team):
    connection = {"name": "AIRFLOW_CONN_DB", "value": f"postgres://ada:{PASSWORD}@db"}
    command = "p={{ conn.db.password }}; printf ${p:0:4}; sleep 0.2; echo ${p:4} was printed; sleep 600"
    team.workflow(json.dumps({"tasks": [{"id": "leaky", "bash": {"command": command}, "pod": {"env": [connection]}}]}))
    run = team.trigger()
    pod = run.running_pod("leaky")
    wait_for("the line to be stored", lambda: "\n*** was printed\n" in run.stored_log("leaky"))
    shown = cluster.log(pod)
    cluster.kill(pod)
    run.ends("failed")

    assert "\n*** was printed\n" in shown
    assert run.stored_log("leaky").startswith(shown)
    assert PASSWORD[:4] not in run.stored_log("leaky") + str([row.result for row in run.rows("launch")])
