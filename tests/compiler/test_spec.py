import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from dagpod.compiler.tasks import SETTINGS
from dagpod.model.task import TaskSettings
from dagpod.sdk.exceptions import DefinitionError
from tests.command import write
from tests.support.dag_files import HEADER, checked, spec_of, tasks_of


def test_the_compiler_knows_the_model_s_task_defaults():
    assert TaskSettings().model_dump(mode="json") == SETTINGS


def test_what_most_tasks_share_is_said_once_and_each_keeps_its_own():
    spec = spec_of("""
        with DAG("d", schedule=None, default_args={"retries": 2, "execution_timeout": timedelta(minutes=1)}):
            for name in "abc":
                EmptyOperator(task_id=name)
            BashOperator(task_id="d", bash_command="true", retries=0, execution_timeout=None)
    """)
    assert spec["taskDefaults"] == {"kind": "empty", "operator": "EmptyOperator", "retries": 2}
    assert spec["tasks"][0] == {"id": "a", "timeoutSeconds": 60}
    last = checked(spec).tasks["d"]
    assert (last.kind, last.retries, last.timeout_seconds) == ("bash", 0, None)


def test_the_order_of_a_set_does_not_show_in_the_output(tmp_path, monkeypatch):
    text = """
names = {"ant", "bee", "cat", "dog", "eel"}
with DAG("d", schedule=None, tags=list(names), params={name: 1 for name in names}):
    [EmptyOperator(task_id=name, email=names) for name in names] >> EmptyOperator(task_id="end")
"""
    write(tmp_path, {"d.py": HEADER + text})
    outputs = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        outputs.add(subprocess.check_output([Path(sys.executable).with_name("dagpod"), "compile", tmp_path]))
    assert len(outputs) == 1


@pytest.mark.parametrize("seed", range(5))
def test_priority_sums_the_weights_that_the_rule_names(seed):
    chance = random.Random(seed)
    nodes = [(chance.randint(-50, 900), chance.choice(["downstream", "upstream", "absolute"])) for _ in range(12)]
    edges = [(a, b) for a in range(12) for b in range(a + 1, 12) if chance.random() < 0.25]
    body = f"""
        t = [EmptyOperator(task_id=str(n), priority_weight=w, weight_rule=r) for n, (w, r) in enumerate({nodes})]
        for a, b in {edges}:
            t[a] >> t[b]
    """
    dag = checked(spec_of(f'with DAG("d", schedule=None):{body}'))
    for number, (_, rule) in enumerate(nodes):
        counted = [number] if rule == "absolute" else dag.reach([str(number)], downstream=rule == "downstream")
        assert dag.tasks[str(number)].priority == sum(nodes[int(other)][0] for other in counted)


def test_a_task_lists_the_setups_further_up_whose_teardown_it_precedes():
    tasks = tasks_of("""
        lone, rent, first, second, give_back, later = (EmptyOperator(task_id=name) for name in "abcdef")
        lone.as_setup() >> first
        rent >> first >> second >> give_back.as_teardown(setups=rent)
        second >> later
    """)
    assert {key: task.setups for key, task in tasks.items() if task.setups} == {"d": ["a", "b"], "f": ["a"]}
    assert (tasks["b"].role, tasks["e"].role, tasks["e"].trigger_rule) == (
        "setup",
        "teardown",
        "all_done_setup_success",
    )


def test_a_mapped_task_states_its_length():
    tasks = tasks_of("""
        f = task(lambda x=0, y=0: x, task_id="f")
        a, b = f.override(task_id="a")(), f.override(task_id="b")()
        f.expand(x=a.map(str).concat(a.zip(b), a.zip(b, fillvalue=0)), y={"k": 1})
    """)
    both = [{"task": "a"}, {"task": "b"}]
    assert tasks["f"].expand.model_dump(exclude_none=True) == {
        "product": [{"sum": [{"task": "a"}, {"min": both}, {"max": both}]}, {"count": 1}]
    }


def test_mail_settings_and_sla_are_kept():
    body = 'EmptyOperator(task_id="t", email="b@x.org; a@x.org", email_on_retry=False, sla=timedelta(hours=1))'
    alerts = tasks_of(body)["t"].alerts
    assert (alerts.email, alerts.on_failure, alerts.on_retry) == (["a@x.org", "b@x.org"], True, False)
    assert alerts.sla_seconds == 3600


def test_a_param_s_default_is_published_only_if_every_import_gives_the_same():
    spec = spec_of("""
        params = {
            "size": Param(2, "How many", type="integer"),
            "needed": Param(type="string"),
            "day": Param(f"{datetime.now():%F}", type="string"),
            "moment": datetime(2024, 1, 1),
        }
        d = DAG("d", schedule=None, params=params, workspace="5Gi")
    """)
    assert spec["params"] == {
        "size": {"default": 2, "description": "How many", "rules": {"type": "integer"}},
        "needed": {"required": True, "rules": {"type": "string"}},
        "day": {"rules": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
        "moment": {},
    }
    assert spec["workspace"] == {"size": "5Gi"}


def test_pod_override_becomes_pod_settings():
    body = """
        from kubernetes.client import models as k8s
        main = k8s.V1Container(name="base", image="mine", env=[k8s.V1EnvVar(name="A", value="1")])
        spec = k8s.V1PodSpec(containers=[main, k8s.V1Container(name="proxy")], node_selector={"disk": "ssd"})
        pod = k8s.V1Pod(metadata=k8s.V1ObjectMeta(labels={"team": "a"}), spec=spec)
        BaseOperator(task_id="new", executor_config={"pod_override": pod})
        BaseOperator(task_id="old", executor_config={"KubernetesExecutor": {"image": "i", "request_cpu": 2}})
    """
    pods = {key: task.pod.model_dump(exclude_none=True) for key, task in tasks_of(body).items()}
    assert pods["old"] == {"image": "i", "resources": {"requests": {"cpu": "2"}}}
    assert pods["new"] == {
        "image": "mine",
        "env": [{"name": "A", "value": "1"}],
        "labels": {"team": "a"},
        "nodeSelector": {"disk": "ssd"},
        "sidecars": [{"name": "proxy"}],
    }


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('BaseOperator(task_id="t", executor_config={"pod_override": {"spec": {"hostNetwork": True}}})', "hostNetwork"),
        ('BaseOperator(task_id="t", executor_config={"pod_template_file": "p.yaml"})', "dagpod.toml"),
        ('BaseOperator(task_id="t", pod={"node_selector": {}})', "did you mean 'nodeSelector'"),
        ('BaseOperator(task_id="s").as_setup() >> BaseOperator(task_id="t", trigger_rule="all_done")', "all_success"),
        ('t = BaseOperator(task_id="t"); t >> t', "cycle: t >> t"),
    ],
)
def test_a_task_that_cannot_run_is_refused_at_its_line(body, message):
    with pytest.raises(DefinitionError, match=message) as caught:
        tasks_of(body)
    assert caught.value.lineno == HEADER.count("\n") + 3


def test_each_example_in_the_manual_compiles():
    page = Path(__file__).parents[2] / "docs" / "writing-dags.md"
    examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    kinds = {task.kind for text in examples for task in checked(spec_of(text, header="")).tasks.values()}
    assert kinds == {"bash", "python", "container"}
