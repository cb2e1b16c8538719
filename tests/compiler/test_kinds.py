import pytest

from dagpod.sdk.exceptions import DefinitionError
from tests.support.dag_files import spec_of, tasks_of

CONTAINER = "from dagpod.sdk import ContainerOperator"


def kind(arguments, dag="", before=""):
    return tasks_of(f't = BashOperator(task_id="t", {arguments})', dag, before=before, variables={"v": "x"})["t"].kind


@pytest.mark.parametrize(
    ("arguments", "dag", "before"),
    [
        ('bash_command="echo {{ ds }} {{ macros.ds_add(ds, 1) }} {{ dag_run.conf.x }} {{ task.task_id }}"', "", ""),
        ("bash_command=COMMAND, env=ENV", "", 'COMMAND = "echo " + "$A"\nENV = {"A": "{{ var.value.a }}"}'),
        ('bash_command="echo {{ params.a }}{{ params.b }}", params={"b": 1}', 'params={"a": Param(2, minimum=1)}', ""),
        ('bash_command="true"', 'params={"a": Variable.get("v")}', ""),
        ('bash_command="echo task dag", retries=int(os.environ.get("N", 1))', "", ""),
    ],
)
def test_a_literal_command_needs_only_bash(arguments, dag, before):
    assert kind(arguments, dag, before) == "bash"


@pytest.mark.parametrize(
    ("arguments", "dag", "before"),
    [
        ('bash_command=f"echo {datetime.now()}"', "", ""),
        ('bash_command="echo " + Variable.get("v")', "", ""),
        ("bash_command=C", "", 'C = "a"\nif os.getenv("X"):\n    C = "b"'),
        ("bash_command=C", "", 'C = "a"\nC += os.getenv("X", "")'),
        ('bash_command="a", env=E', "", 'E = {"A": "1"}\nif os.getenv("X"):\n    E["B"] = "2"'),
        ('bash_command="a", cwd=os.getenv("NOT_SET_HERE")', "", ""),
        ('bash_command="a", **extra', "", "extra = {}"),
        ('bash_command="a"', 'default_args={"env": None}', ""),
        ('bash_command="a"', "", 'os.environ.setdefault("PATH", "/bin")'),
        ('bash_command="a"', "", 'getattr(os, "environ").__setitem__("SET_BY_A_HELPER", "1")'),
        ('bash_command="run.sh"', "", ""),
        ("bash_command=\"{% include 'x' %}\"", "", ""),
        ('bash_command="{{ dag.owner }}"', "", ""),
        ('bash_command="{{ macros.company.today() }}"', "", ""),
        ('bash_command="{{ params.a }}", params={"a": Variable.get("v")}', "", ""),
        ('bash_command="{{ params.a }}"', 'params={"a": Variable.get("v")}', ""),
        ('bash_command="{{ params.a }}", params={"a": (1, 2)}', "", ""),
        ('bash_command="a"', 'user_defined_macros={"f": len}', ""),
        ('bash_command="a"', "render_template_as_native_obj=True", ""),
        ('bash_command="a", on_failure_callback=print', "", ""),
        ('bash_command="a", output_processor=int', "", ""),
        ('bash_command=EmptyOperator(task_id="e").output', "", ""),
    ],
)
def test_a_command_that_may_differ_in_the_pod_imports_its_file_there(arguments, dag, before):
    assert kind(arguments, dag, before) == "python"


def test_each_call_on_a_line_is_judged_by_its_own_arguments():
    tasks = tasks_of('BashOperator(task_id="a", bash_command="1") >> BashOperator(task_id="b", bash_command=str(1))')
    assert (tasks["a"].kind, tasks["b"].kind) == ("bash", "python")


def test_a_subclass_a_later_change_and_mapping_all_need_python():
    tasks = tasks_of("""
        class Mine(BashOperator): ...
        Mine(task_id="subclass", bash_command="a")
        source = BashOperator(task_id="mapped_over", bash_command="a")
        BashOperator.partial(task_id="mapped").expand(bash_command=source.output)
        setattr(BashOperator(task_id="changed", bash_command="a"), "bash_command", "b")
    """)
    assert {task.kind for task in tasks.values()} == {"python"}


def test_an_empty_task_needs_a_pod_only_for_something_to_run():
    tasks = tasks_of("""
        EmptyOperator(task_id="plain", on_failure_callback=print)
        EmptyOperator.partial(task_id="mapped").expand(params=[{}, {}])
        EmptyOperator(task_id="callback", on_success_callback=print)
    """)
    assert {key: task.kind for key, task in tasks.items()} == {
        "plain": "empty",
        "mapped": "empty",
        "callback": "python",
    }


def test_a_container_task_carries_its_image_and_words():
    body = 'ContainerOperator(task_id="t", image="dbt:1", args=["run", "{{ ds }}"], skip_on_exit_code=3)'
    container = tasks_of(body, before=CONTAINER)["t"].container
    assert (container.image, container.args, container.skip_exit_codes) == ("dbt:1", ["run", "{{ ds }}"], [3])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('args=["{{ macros.ds_add(ds, 1) }}"]', "cannot hold the template"),
        ('command="echo hi"', "list of words"),
        ("on_success_callback=print", "only failure and retry callbacks"),
        ('env={"P": Variable.get("db_password")}', "would show a secret"),
        ('pod={"env": [{"name": "P", "value": Variable.get("db_password")}]}', "would show a secret"),
    ],
)
def test_a_container_task_refuses_what_it_cannot_do(arguments, message):
    with pytest.raises(DefinitionError, match=message):
        body = f'ContainerOperator(task_id="t", image="i", {arguments})'
        tasks_of(body, before=CONTAINER, variables={"db_password": "hunter-two"})


def test_a_secret_read_at_import_is_nowhere_in_the_workflow():
    text = """
        secret = Variable.get("db_password")
        with DAG("d", schedule=None, params=dict([("p", Param(secret, type="string"))])):
            BashOperator(task_id="a", bash_command=f"login {secret}")
            BashOperator(task_id="b", bash_command="login $P", env={"P": secret})
            BashOperator(task_id="c", bash_command="login {{ params.p }}{{ params.q }}", params={"q": secret})
    """
    assert "hunter-two" not in str(spec_of(text, variables={"db_password": "hunter-two"}))
