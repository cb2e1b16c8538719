import pytest

from dagpod.sdk import DAG, BaseOperator, Label, TaskGroup, chain, chain_linear, setup, task, task_group, teardown
from dagpod.sdk.exceptions import DefinitionError, DuplicateTaskIdFound
from dagpod.wire import limits
from tests.support.caps import capped


@pytest.fixture
def dag():
    with DAG("d", auto_register=False) as made:
        yield made


def make(names):
    return [BaseOperator(task_id=name) for name in names]


def edges(dag):
    return {f"{task.task_id}>{below}" for task in dag.tasks for below in task.downstream_task_ids}


def test_a_label_names_every_edge_that_passes_through_it(dag):
    a, b, c, d = make("abcd")
    [a, b] >> Label("in") >> c
    d << Label("out") << c
    assert dag.edge_labels == {"c": {"a": "in", "b": "in"}, "d": {"c": "out"}}
    assert edges(dag) == {"a>c", "b>c", "c>d"}


def test_chain_pairs_up_lists_of_labels(dag):
    a, b, c, d = make("abcd")
    chain(a, [Label("x"), Label("y")], [b, c], d)
    assert edges(dag) == {"a>b", "a>c", "b>d", "c>d"}
    assert dag.edge_labels == {"b": {"a": "x"}, "c": {"a": "y"}}


def test_a_labelled_edge_that_leaves_a_group_starts_at_the_group_s_last_tasks(dag):
    with TaskGroup("g"):
        a, b = make("ab")
        a >> b
    a >> Label("x") >> BaseOperator(task_id="c")
    assert edges(dag) == {"g.a>g.b", "g.b>c"}


def test_an_empty_group_passes_an_edge_on(dag):
    a, b = make("ab")
    a >> TaskGroup("empty") >> b
    assert edges(dag) == {"a>b"}


def test_a_task_without_a_dag_joins_that_of_its_neighbour():
    dag = DAG("d")
    BaseOperator(task_id="a") >> BaseOperator(task_id="b", dag=dag)
    assert edges(dag) == {"a>b"}


def test_repeated_calls_are_numbered_within_their_group(dag):
    step = task(lambda: None, task_id="step")

    @task_group
    def part():
        step(), step()

    part(), part(), step(), step.override(task_id="step__7")(), step()
    assert dag.task_ids == [
        *("part.step", "part.step__1", "part__1.step", "part__1.step__1"),
        *("step", "step__7", "step__8"),
    ]


def test_a_with_block_puts_its_tasks_between_setup_and_teardown(dag):
    start, stop = setup(task(lambda: 1, task_id="start")), teardown(task(lambda: 1, task_id="stop"))
    with start() >> stop():
        a, b = make("ab")
        a >> b
        rent, give_back = make("rg")
        with give_back.as_teardown(setups=rent):
            make("c")
    outer = {"start>stop", "start>a", "a>b", "b>stop"}
    assert edges(dag) == outer | {"start>r", "r>g", "r>c", "c>g", "g>stop"}


def test_an_output_anywhere_in_a_template_field_makes_an_edge(dag):
    class Show(BaseOperator):
        template_fields = ("shown",)

        def __init__(self, shown=None, other=None, **kwargs):
            super().__init__(**kwargs)
            self.shown, self.other = shown, other

    a, b, c = make("abc")
    show = Show(task_id="s", shown={"k": [a.output["key"]]}, other=b.output)
    show.shown = c.output
    assert edges(dag) == {"a>s", "c>s"}


@pytest.mark.parametrize(
    ("wire", "message"),
    [
        (lambda a, b: a >> task(print), "call it first"),
        (lambda a, b: a >> "b", "'b' is neither"),
        (lambda a, b: a >> [[b]], "is neither"),
        (lambda a, b: chain([a], [a, b]), "list of 1 with a list of 2"),
        (lambda a, b: chain_linear([a, b]), "at least two"),
        (lambda a, b: a >> BaseOperator(task_id="x", dag=DAG("other")), "cannot join"),
        (lambda a, b: list(a.output), "expand"),
        (lambda a, b: a.__enter__(), "only setup tasks or teardown tasks"),
    ],
)
def test_bad_wiring_says_what_is_wrong(dag, wire, message):
    with pytest.raises(DefinitionError, match=message):
        wire(*make("ab"))


def test_a_task_and_a_group_cannot_share_an_id(dag):
    make("a")
    with pytest.raises(DuplicateTaskIdFound):
        TaskGroup("a")


@capped(128)
def test_a_task_past_the_limit_is_refused(dag):
    make(map(str, range(limits.TASKS_PER_DAG)))
    with pytest.raises(DefinitionError, match="more than 5000 tasks"):
        make("a")
