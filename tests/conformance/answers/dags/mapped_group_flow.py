"""Branches, short circuits, failures and outputs inside mapped groups."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.operators.empty import EmptyOperator


@task
def echo(x):
    if x == "fail":
        raise ValueError
    return x


@task.branch
def choose(x):
    return x


@task.short_circuit
def gate(x):
    return x


@task
def pull(task_id, ti=None):
    value = ti.xcom_pull(task_ids=task_id)
    return {"pulled": value if value is None or isinstance(value, (str, int)) else list(value)}


@task
def gather(values):
    return ["got", *values]


@task_group
def branching(side):
    left, right = EmptyOperator(task_id="left"), EmptyOperator(task_id="right")
    choose(side) >> [left, right] >> EmptyOperator(task_id="join", trigger_rule="none_failed_min_one_success")


@task_group
def gated(flag):
    gate(flag) >> EmptyOperator(task_id="next") >> EmptyOperator(task_id="last", trigger_rule="all_done")


@task_group
def failing(x):
    first = echo(x)
    first >> EmptyOperator(task_id="on_failure", trigger_rule="one_failed")
    first >> pull("failing.echo")
    return echo.override(task_id="second")(first)


@task_group
def plain(x):
    EmptyOperator(task_id="first") >> EmptyOperator(task_id="second") >> EmptyOperator(task_id="done", trigger_rule="all_done")


@task_group
def rows(a, b=5):
    return echo([a, b])


with DAG("mapped_group_flow", schedule=None, start_date=datetime(2024, 1, 1)):
    branching.expand(side=echo.override(task_id="sides")(["branching.left", "branching.right"]))
    gated.expand(flag=[True, False]) >> EmptyOperator(task_id="after_gated", trigger_rule="all_done")
    results = failing.expand(x=["fail", "fine"])
    gather.override(trigger_rule="all_done")(results)
    echo.override(task_id="over_group", trigger_rule="all_done").expand(x=results)

    plain.override(group_id="over_nothing").expand(x=echo.override(task_id="nothing")([]))
    plain.override(group_id="over_failed").expand(x=echo.override(task_id="failed")("fail"))
    two = echo.override(task_id="two")([1, 2])
    choose.override(task_id="outside")("other") >> [plain.override(group_id="not_taken").expand(x=two), EmptyOperator(task_id="other")]
    rows.expand_kwargs([{"a": 1, "b": 2}])

    gate.override(task_id="mapped_gate").expand(x=[False, True]) >> EmptyOperator(task_id="after_mapped_gate")
    choose.override(task_id="mapped_branch").expand(x=["a"]) >> [EmptyOperator(task_id="a"), EmptyOperator(task_id="b")]
    mapped = [echo.override(task_id="literal_not_taken").expand(x=[1, 2]), echo.override(task_id="output_not_taken").expand(x=two)]
    choose.override(task_id="before_mapped")(None) >> mapped
    gate.override(task_id="closed")(False) >> EmptyOperator(task_id="between") >> echo.override(task_id="far", trigger_rule="all_done").expand(x=[1])
