"""The smallest useful DAG: a Python task hands a value to a Bash task, each in a Pod of its own."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Param, task

with DAG("hello", schedule=None, params={"name": Param("world", type="string")}, tags=["example"]):

    @task
    def compose(params):
        greeting = f"Hello, {params['name']}!"
        print(f"Composed {greeting!r}")
        return greeting

    # A value that a user can set goes in the environment, where the shell cannot mistake it for a command.
    greet = BashOperator(
        task_id="greet",
        bash_command='echo "$GREETING Today is {{ ds }}."',
        env={"GREETING": "{{ ti.xcom_pull(task_ids='compose') }}"},
    )

    compose() >> greet
