"""Mapping over tasks that failed or were skipped, in whole or in part, and mapped tasks under other trigger rules."""

from datetime import datetime

from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowSkipException
from airflow.operators.empty import EmptyOperator


@task
def act(x):
    if x == "skip":
        raise AirflowSkipException
    if x == "fail":
        raise ValueError
    return x


@task
def gather(values):
    return None if values is None else ["got", *values]


def skip_two(x):
    if x == 2:
        raise AirflowSkipException
    return x * 10


def as_list(x):
    return list(x)


def named(task_id, rule="all_success"):
    return act.override(task_id=task_id, trigger_rule=rule)


with DAG("mapping_after_trouble", schedule=None, start_date=datetime(2024, 1, 1)):
    pair, single = named("pair")([1, 2]), named("single")(["a"])
    skipped, failed = named("skipped")("skip"), named("failed")("fail")
    some_skip = named("some_skip").expand(x=["skip", 1, None])
    some_fail = named("some_fail").expand(x=["fail", 1])
    all_skip = named("all_skip").expand(x=["skip"])
    empty = named("empty").expand(x=[])

    for rule in ("all_success", "none_failed", "all_done"):
        for source in (skipped, failed, some_skip, some_fail, all_skip, empty):
            named(f"over_{source.operator.task_id}_{rule}", rule).expand(x=source)
    for source in (some_skip, all_skip, empty):
        gather.override(task_id=f"gather_{source.operator.task_id}", trigger_rule="all_done")(source)

    for rule in ("all_success", "one_failed", "all_failed", "all_skipped", "none_skipped"):
        for before in (skipped, failed):
            name = f"{before.operator.task_id}_{rule}"
            before >> named(f"literal_after_{name}", rule).expand(x=[1])
    skipped >> named("output_after_skipped").expand(x=pair)
    failed >> named("output_after_failed").expand(x=pair)
    for rule in ("one_success", "one_failed", "all_skipped", "none_failed_min_one_success", "one_done"):
        for before in (some_skip, some_fail, empty):
            before >> EmptyOperator(task_id=f"{rule}_of_{before.operator.task_id}", trigger_rule=rule)

    named("map_skips").expand(x=pair.map(skip_two))
    named("zip_filled").expand(x=pair.zip(single, fillvalue="none").map(as_list))
    named("concat").expand(x=single.concat(pair))
    named("zip_with_skipped", "none_failed").expand(x=pair.zip(skipped))
