"""Objects as XComs, outputs in templates, what callbacks see, and operators that are used in less common ways."""

import enum
import json
import tempfile
from datetime import datetime, time, timedelta
from typing import TypedDict

from airflow import DAG
from airflow.decorators import task, task_group
from airflow.io.path import ObjectStoragePath
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.datetime import BranchDateTimeOperator
from airflow.operators.empty import EmptyOperator
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.python import PythonOperator
from airflow.sensors.base import PokeReturnValue
from airflow.utils.task_group import TaskGroup


class Colour(str, enum.Enum):
    RED = "red"


class Totals(TypedDict):
    n: int


def note(context):
    ti = context["ti"]
    seen = [ti.try_number, type(context.get("exception")).__name__, ti.xcom_pull(task_ids=ti.task_id, key="early")]
    Variable.set(f"{ti.task_id}_{ti.try_number}", json.dumps(seen))


with DAG("odd_data_flow", schedule=None, start_date=datetime(2024, 1, 1), params={"p": 1}, default_args={"retry_delay": timedelta(0)}):

    @task
    def show(value):
        return repr(value)

    @task
    def same(value):
        return value

    @task
    def objects():
        return {"colour": Colour.RED, "nested": {1: [None, 1.0, True]}, "text": "{{ ds }}"}

    @task
    def totals() -> Totals:
        return {"n": 1}

    @task
    def items():
        return {"a": 1, "b": 2}

    made = objects()
    show(made)
    show([totals()["n"], {"k": (made, "{{ ds }}")}])
    counted = totals()
    counted >> BashOperator(task_id="in_f_string", bash_command=f"echo {counted['n']}")
    pairs = same.expand(value=items())
    PythonOperator(task_id="by_index", python_callable=lambda ti: [ti.xcom_pull("same", map_indexes=1), list(ti.xcom_pull("same", map_indexes=[1, 0]))]) << pairs
    PythonOperator(task_id="own_params", python_callable=lambda task, params: [task.params["p"], params["p"]])
    PythonOperator(task_id="templates_dict", python_callable=lambda templates_dict: templates_dict, templates_dict={"d": "{{ ds }}"})
    PythonOperator.partial(task_id="classic_rows", python_callable=lambda a, b=0: a + b).expand_kwargs([{"op_args": [1]}, {"op_kwargs": {"a": 1, "b": 2}}])

    @task(multiple_outputs=True)
    def split(x):
        return {"twice": 2 * x}

    @task
    def total(values):
        return sum(values)

    total(split.expand(x=[1, 2])["twice"])

    @task(retries=1, on_retry_callback=note, on_success_callback=note)
    def flaky(ti=None):
        earlier = ti.xcom_pull(task_ids="flaky", key="early")
        ti.xcom_push("early", ti.try_number)
        if ti.try_number == 1:
            raise KeyError
        return [earlier]

    flaky()

    @task.bash(env={"DAY": "{{ ds }}"})
    def command(word):
        return f"echo {word} $DAY {{{{ params.p }}}}"

    command.expand(word=["x"])
    BashOperator(task_id="blank_last_line", bash_command="echo a; echo")
    BashOperator(task_id="processed", bash_command="echo '[1]'", output_processor=json.loads)

    @task.sensor(poke_interval=0)
    def ready(x):
        return PokeReturnValue(is_done=True, xcom_value=[x])

    show.override(task_id="over_sensor").expand(value=ready(1))

    @task
    def stored():
        folder = ObjectStoragePath(f"file://{tempfile.mkdtemp()}")
        (folder / "a.txt").write_text("hello")
        (folder / "a.txt").copy(folder / "b.txt")
        found = [sorted(path.name for path in folder.iterdir()), (folder / "b.txt").read_text(), (folder / "b.txt").size()]
        folder.rmdir(recursive=True)
        return found

    stored()
    LatestOnlyOperator(task_id="latest") >> EmptyOperator(task_id="after_latest")
    BranchDateTimeOperator(
        task_id="at_night",
        target_lower=time(22),
        target_upper=time(11),
        use_task_logical_date=True,
        follow_task_ids_if_true="night",
        follow_task_ids_if_false="day",
    ) >> [EmptyOperator(task_id="night"), EmptyOperator(task_id="day")]

    @task_group
    def outer():
        with TaskGroup("flat", prefix_group_id=False):
            EmptyOperator(task_id="inside")

    outer()
    EmptyOperator(task_id="too_early", start_date=datetime(2030, 1, 1))
    EmptyOperator(task_id="too_late", end_date=datetime(2024, 2, 1))
