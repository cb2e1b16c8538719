"""Setups and teardowns in blocks, groups and chains, with branches and short circuits among them."""

from datetime import datetime

from airflow import DAG
from airflow.models.baseoperator import chain, chain_linear
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator, ShortCircuitOperator
from airflow.utils.edgemodifier import Label
from airflow.utils.task_group import TaskGroup


def empty(task_id, **options):
    return EmptyOperator(task_id=task_id, **options)


def fails(task_id):
    return PythonOperator(task_id=task_id, python_callable=lambda: 1 / 0)


with DAG("setup_scopes", schedule=None, start_date=datetime(2024, 1, 1)):
    with empty("outer_down").as_teardown(setups=empty("outer_up")):
        empty("a") >> empty("b")
        with empty("inner_down").as_teardown(setups=empty("inner_up")):
            fails("inner_work")
        with TaskGroup("in_block"):
            empty("one") >> empty("two")

    before = empty("before")
    with empty("up2").as_setup() >> empty("down2").as_teardown():
        before >> empty("has_upstream") >> empty("c")
        empty("alone")

    with TaskGroup("group") as group:
        up = fails("up")
        up >> empty("work") >> empty("later", trigger_rule="all_done") >> empty("down").as_teardown(setups=up)
    group >> empty("after_group", trigger_rule="all_done")

    up3 = empty("up3")
    gate = ShortCircuitOperator(task_id="gate", python_callable=lambda: False)
    up3 >> gate >> empty("work3") >> empty("down3").as_teardown(setups=up3) >> empty("after_down3")
    up4, down4 = empty("up4"), empty("down4")
    up4 >> BranchPythonOperator(task_id="branch", python_callable=lambda: "taken") >> [empty("taken"), down4.as_teardown(setups=up4)]
    up5 = empty("up5")
    gate2 = ShortCircuitOperator(task_id="gate2", python_callable=lambda: False)
    up5 >> gate2 >> empty("down5").as_teardown(setups=up5)
    fails("work6") >> empty("lone_teardown").as_teardown()

    with TaskGroup("first") as first:
        empty("a")
        with TaskGroup("deep"):
            empty("a") >> empty("b")
    with TaskGroup("second") as second:
        empty("a") >> empty("b", trigger_rule="all_done")
    with TaskGroup("hollow") as hollow:
        pass
    BranchPythonOperator(task_id="to_group", python_callable=lambda: "first") >> Label("which") >> [first, second]
    first >> hollow >> empty("after_hollow")
    BranchPythonOperator(task_id="far", python_callable=lambda: "grandchild") >> empty("child") >> empty("grandchild")
    chain(empty("c1"), [Label("x"), Label("y")], [empty("c2"), empty("c3")], [empty("c4"), empty("c5")], empty("c6"))
    chain_linear(empty("l1"), [empty("l2"), empty("l3")], [empty("l4"), empty("l5"), empty("l6")])
