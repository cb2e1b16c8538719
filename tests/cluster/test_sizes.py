"""The largest runs and values: no object grows with them, and they hold no other DAG up."""

import json

from dagpod.kube.kinds import DAG_RUN
from tests.cluster.harness.tasks import bash, waiting, workflow


def test_ten_thousand_waiting_instances_make_a_small_object_and_delay_no_other_dag(team, other_team):
    team.apply({"kind": "Pool", "spec": {"slots": 0}})
    workflow(team, *(bash(id=id, pool=team.name, expand={"count": 5000}) for id in ("one", "two")))
    run = team.trigger()
    waiting(run, "WaitingForSlot")

    workflow(other_team, bash())
    other_team.trigger().ends()
    assert [row.state for row in run.rows("task_instance")] == ["scheduled"] * 10_000
    assert len(json.dumps(team.get(DAG_RUN, run.name))) < 16_384
    assert not run.pods()


def test_xcoms_of_50_mib_reach_the_next_tasks_whole_and_stay_out_of_the_object(team):
    team.dags("""
        with DAG(NAME):
            @task
            def produce():
                return "0123456789" * 5 * 2**20

            @task
            def consume(value):
                assert value == produce.function()

            for _ in range(3):
                consume(produce())
    """)
    run = team.trigger()
    run.ends()
    assert len(json.dumps(team.get(DAG_RUN, run.name))) < 16_384
