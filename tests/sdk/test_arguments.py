from datetime import date, timedelta
from typing import TYPE_CHECKING

import pytest

from dagpod.sdk import DAG, Asset, BaseOperator, Param, TaskGroup, asset, dag, registry, task
from dagpod.sdk.exceptions import DefinitionError, ParamValidationError
from dagpod.sdk.params import process_params

if TYPE_CHECKING:
    from decimal import Decimal


class Paint(BaseOperator):
    def __init__(self, colour, shade: Decimal | None = None, **kwargs):
        super().__init__(**kwargs)
        self.colour = colour


def test_the_nearest_default_wins_and_unknown_keys_are_left_alone():
    with DAG("d", default_args={"colour": "red", "retries": 1, "owner": "dag", "pool": "dag", "nonsense": 1}):
        with TaskGroup("outer", default_args={"retries": 2, "owner": "outer"}):
            inner = TaskGroup("inner", default_args={"retries": 3})
        made = Paint(task_id="t", task_group=inner, default_args={"pool_slots": 4, "colour": "own"}, colour="blue")
    assert (made.colour, made.pool_slots, made.retries, made.owner, made.pool) == ("blue", 4, 3, "outer", "dag")
    assert made.task_id == "outer.inner.t"


def test_settings_may_be_given_as_people_write_them():
    made = BaseOperator(task_id="수집.1", retries="3", retry_delay=1.5, trigger_rule="dummy", run_as_user=None)
    assert (made.retries, made.retry_delay, made.trigger_rule) == (3, timedelta(seconds=1.5), "always")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Paint(task_id="t"), "Paint needs the argument 'colour'"),
        (lambda: Paint("red", task_id="t"), "only keyword arguments"),
        (lambda: Paint(task_id="t", colour=1, shades=2), "did you mean 'shade'"),
        (lambda: BaseOperator(task_id="t", run_as_user="root"), "not supported: set runAsUser"),
        (lambda: BaseOperator(task_id="t", default_args={"run_as_user": "root"}), "not supported"),
        (lambda: BaseOperator(task_id="t", trigger_rule="all"), "must be one of all_success"),
        (lambda: BaseOperator(task_id="t", execution_timeout=5), "must be a timedelta"),
        (lambda: BaseOperator(task_id="t", pool_slots=0), "at least 1"),
        (lambda: BaseOperator(task_id="t", weight_rule="my.Strategy"), "downstream, upstream or absolute"),
        (lambda: BaseOperator(task_id="t" * 251), "longer than 250"),
        (lambda: DAG("d", start_date=date(2024, 1, 1)), "must be a datetime"),
        (lambda: DAG("d", retries=1), "takes no argument 'retries'"),
        (lambda: DAG("d", access_control={"team": {"can_read"}}), "RBAC"),
        (lambda: DAG("d", tags="etl"), "must be a list"),
        (lambda: task(lambda a: a, task_id="t")(), "missing the argument 'a'"),
        (lambda: task(lambda: 1, task_id="t")(b=1), "unexpected keyword argument 'b'"),
        (lambda: task("name"), "task_id='name'"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_refused(make, message):
    with pytest.raises(DefinitionError, match=message):
        make()


def test_a_dict_annotation_splits_the_output():
    def plain() -> dict[str, Decimal]: ...
    def quoted() -> "dict[str, int]": ...  # noqa: UP037
    def unknown() -> Decimal: ...

    assert [task(each)().operator.multiple_outputs for each in (plain, quoted, unknown)] == [True, True, False]


def test_conf_beats_a_task_s_params_and_must_meet_their_schemas():
    with DAG("d", params={"a": Param(1, maximum=5), "b": 1}) as made:
        own = BaseOperator(task_id="t", params={"b": 2, "c": 2})
    assert process_params(made, own, {"c": 3}) == {"a": 1, "b": 2, "c": 3}
    assert made.params["b"] == 1
    with pytest.raises(ParamValidationError, match="param a: 6 is greater"):
        process_params(made, own, {"a": 6})


def test_the_arguments_of_a_dag_function_become_params():
    @dag(schedule=None)
    def pipeline(size=1, name="x"):
        """Its doc."""

    made = pipeline(name="y")
    assert (made.dag_id, made.doc_md, made.params.dump()) == ("pipeline", "Its doc.", {"size": 1, "name": "y"})


def test_an_asset_function_is_a_dag_whose_task_updates_it():
    @asset(schedule="@daily", uri="s3://lake/raw")
    def raw(): ...

    @asset(schedule=raw)
    def clean(self, context, raw): ...

    made = registry.dags[-1]
    assert (made.dag_id, made.schedule, made.task_ids) == ("clean", Asset("raw", "s3://lake/raw"), ["clean"])
    assert (made.tasks[0].inlets, made.tasks[0].outlets) == ([raw], [clean])
