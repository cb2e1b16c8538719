from types import SimpleNamespace

import pytest

from dagpod.sdk import DAG, BaseOperator, BashOperator, task, task_group
from dagpod.sdk.exceptions import DefinitionError


@pytest.fixture(autouse=True)
def dag():
    with DAG("d", auto_register=False, default_args={"append_env": True}) as made:
        yield made


def output(name):
    return BaseOperator(task_id=name).output


def instance(mapped, index, **outputs):
    """The rendered operator of one index, when the upstream tasks have returned these values."""
    ti = SimpleNamespace(map_index=index, output_of=lambda operator, key: outputs[operator.task_id])
    context = {"ti": ti, "ds": "2024-01-01"}
    operator = getattr(mapped, "operator", mapped).unmap(context)
    operator.render_template_fields(context)
    return operator


def echo(x=None, y=None): ...


def test_the_last_mapped_argument_changes_fastest():
    mapped = task(echo).expand(x=output("a"), y={"k": 1, "j": 2})
    assert [tuple(instance(mapped, index, a=[7, 8]).op_kwargs.values()) for index in range(4)] == [
        *((7, ("k", 1)), (7, ("j", 2))),
        *((8, ("k", 1)), (8, ("j", 2))),
    ]


def test_a_written_value_is_a_template_but_a_task_s_output_is_not():
    mapped = BashOperator.partial(task_id="t").expand(bash_command=output("a"), cwd=["{{ ds }}"])
    made = instance(mapped, 0, a=["{{ ds }}"])
    assert (made.bash_command, made.cwd, made.append_env) == ("{{ ds }}", "2024-01-01", True)
    called = task(echo).partial(y="{{ ds }}").expand_kwargs(output("b"))
    assert instance(called, 0, b=[{"x": "{{ ds }}"}]).op_kwargs == {"x": "{{ ds }}", "y": "2024-01-01"}


def test_unmapping_adds_nothing_to_the_dag(dag):
    mapped = task(echo).expand(x=[1])
    assert instance(mapped, 0).task_id == "echo"
    assert dag.tasks == [mapped.operator]


def test_map_zip_and_concat_work_out_only_the_item_that_is_asked_for():
    a, b = output("a"), output("b")
    mapped = task(echo).expand(x=a.map(lambda n: 6 // n).concat(a.zip(b, fillvalue="-")))
    values = {"a": [0, 2], "b": ["p"]}
    assert [instance(mapped, index, **values).op_kwargs["x"] for index in (1, 2, 3)] == [3, (0, "p"), (2, "-")]
    with pytest.raises(ZeroDivisionError):
        instance(mapped, 0, **values)


def test_a_task_in_a_mapped_group_gets_the_value_of_its_index():
    inner = task_group(lambda x: task(echo)(x), group_id="g").expand(x=output("a"))
    assert instance(inner, 1, a=["p", "q"]).op_args == ("q",)
    assert inner.operator.upstream_task_ids == {"a"}


def test_a_row_may_replace_a_shared_argument_only_if_not_strict():
    shared = task(echo).partial(x=1)
    assert instance(shared.expand_kwargs([{"x": 2}], strict=False), 0).op_kwargs == {"x": 2}
    with pytest.raises(DefinitionError, match="both as a shared and as a mapped"):
        instance(shared.expand_kwargs([{"x": 2}]), 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: task(echo).expand(), "at least one"),
        (lambda: task(echo).expand(x="abc"), "x is a str"),
        (lambda: task(echo).expand(z=[1]), "takes no argument 'z'"),
        (lambda: task(echo).partial(x=1).expand(x=[1]), "both as a shared"),
        (lambda: task(echo).expand(x=output("a")["key"]), "only over what a task returns"),
        (lambda: task(echo, retrys=1).expand(x=[1]), "did you mean 'retries'"),
        (lambda: BashOperator.partial(task_id="t").expand(retries=[1]), "pass it to partial"),
        (lambda: task_group(lambda x: task(echo).expand(x=[1]), group_id="g").expand(x=[1]), "in a mapped group"),
    ],
)
def test_what_cannot_be_mapped_is_refused(make, message):
    with pytest.raises(DefinitionError, match=message):
        make()
