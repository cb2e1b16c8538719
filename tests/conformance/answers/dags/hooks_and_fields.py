"""Hooks around execute, nested template fields, params, sensors' failure modes, and odd return values."""

import dataclasses
import sys
from datetime import datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.models import Variable
from airflow.models.baseoperator import BaseOperator
from airflow.models.param import Param
from airflow.notifications.basenotifier import BaseNotifier
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator, ShortCircuitOperator, get_current_context
from airflow.sensors.python import PythonSensor
from airflow.utils.task_group import TaskGroup


def raising(error):
    def call(*args):
        raise error

    return call


class Note(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, key, text):
        super().__init__()
        self.key, self.text = key, text

    def notify(self, context):
        Variable.set(self.key, self.text)


@dataclasses.dataclass
class Inner:
    path: str
    template_fields = ("path",)


class Nested(BaseOperator):
    template_fields = ("inner", "more")

    def __init__(self, inner, more=None, **kwargs):
        super().__init__(**kwargs)
        self.inner, self.more = inner, more

    def execute(self, context):
        return [self.inner.path, self.more]


class Own(BaseOperator):
    def pre_execute(self, context):
        context["ti"].xcom_push("method", 1)

    def execute(self, context):
        return None


class Busy(EmptyOperator):
    def execute(self, context):
        return "ran"


with DAG(
    "hooks_and_fields",
    schedule=None,
    start_date=datetime(2024, 1, 1),
    params={"a": "dag", "b": "dag", "c": "dag", "n": Param(1, type="integer")},
    default_args={"params": {"b": "defaults", "d": "defaults"}, "retry_delay": timedelta(0)},
):
    PythonOperator(task_id="pre_skips", python_callable=lambda: 1, pre_execute=raising(AirflowSkipException()))
    PythonOperator(task_id="pre_fails", python_callable=lambda: 1, pre_execute=raising(ValueError()))
    PythonOperator(task_id="post_fails", python_callable=lambda: 1, post_execute=raising(ValueError()))
    PythonOperator(task_id="post_skips", python_callable=lambda: 1, post_execute=raising(AirflowSkipException()))
    Own(task_id="own_hook", pre_execute=lambda context: context["ti"].xcom_push("argument", 1))
    Busy(task_id="busy")
    EmptyOperator(task_id="empty_with_callback", on_success_callback=Note("empty", "{{ ds }} {{ ti.task_id }}"))
    BashOperator(task_id="notifies", bash_command="exit 3", on_failure_callback=[Note("failed", "{{ ti.try_number }} {{ params.a }}")])
    Nested(task_id="nested", inner=Inner("{{ ds }}"), more={"{{ ds }}": ["{{ ds_nodash }}\n", 1]})
    Nested.partial(task_id="nested_mapped", inner=Inner("{{ ti.map_index }}")).expand(more=["{{ ds }}"])

    with TaskGroup("group", default_args={"params": {"c": "group", "e": "group"}}):
        BashOperator(task_id="params", params={"a": "task", "e": "task", "n": 2}, bash_command="echo {{ params | dictsort | map('last') | join(',') }}")
    BashOperator.partial(task_id="mapped_params", bash_command="echo {{ params.a }} {{ params.n }}").expand(params=[{"a": "mapped", "n": 3}])

    @task(map_index_template="{{ label }}")
    def labelled(x, label_it):
        if label_it:
            get_current_context()["label"] = x
        return x

    labelled.expand_kwargs([{"x": "{{ ds }}", "label_it": True}, {"x": 2, "label_it": False}])
    PythonOperator(task_id="exits", python_callable=lambda: sys.exit(0))
    PythonOperator(task_id="int_keys", python_callable=lambda: {1: "a"})
    PythonOperator(task_id="not_json", python_callable=lambda: object())
    PythonOperator(task_id="bytes", python_callable=lambda: b"abc")
    PythonOperator(task_id="pushes_none", python_callable=lambda ti: ti.xcom_push("nothing", None))
    PythonOperator(task_id="pushes_twice", python_callable=lambda ti: ti.xcom_push("k", 1) or ti.xcom_push("k", 2))
    PythonOperator(task_id="pushes_return", python_callable=lambda ti: ti.xcom_push("return_value", 1) or 2)
    ShortCircuitOperator(task_id="closed_leaf", python_callable=lambda: 0)
    ShortCircuitOperator(task_id="closed_quietly", python_callable=lambda: False, do_xcom_push=False) >> EmptyOperator(task_id="behind")

    for flag in ("soft_fail", "silent_fail", "never_fail"):
        for name, call in (("error", raising(ValueError())), ("fail", raising(AirflowFailException()))):
            PythonSensor(task_id=f"{flag}_{name}", python_callable=call, timeout=0, poke_interval=0, **{flag: True})

    @task.external_python(python=sys.executable, expect_airflow=False, skip_on_exit_code=7)
    def outside(a, b=2, ds=None):
        if a == "skip":
            raise SystemExit(7)
        return {"sum": a + b, "ds": ds}

    outside(1)
    outside("skip")
