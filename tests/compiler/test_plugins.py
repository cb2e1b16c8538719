from tests.command import dagpod, write

PLUGIN = """\
from airflow.plugins_manager import AirflowPlugin
import operators

def shout(text):
    return text.upper()

class Company(AirflowPlugin):
    name = "company"
    macros = [shout]
    operators = [operators.Greet]
"""
OPERATOR = """\
from airflow.models import BaseOperator

class Greet(BaseOperator):
    def execute(self, context):
        return "hello"
"""
DAG = """\
from airflow import DAG
from airflow.operators import Greet
from airflow.operators.company import Greet as Same
from airflow.operators.bash import BashOperator
assert Greet is Same
with DAG("a", schedule=None):
    Greet(task_id="greet")
    BashOperator(task_id="shout", bash_command="echo {{ macros.company.shout('hi') }}")
"""


def test_a_plugin_adds_macros_and_operators_and_a_broken_one_is_passed_over(tmp_path):
    files = {"plugins/__init__.py": PLUGIN, "plugins/operators/__init__.py": OPERATOR, "dags/a.py": DAG}
    write(tmp_path, files | {"plugins/views.py": "import no_flask  # AirflowPlugin"})
    result = dagpod("dags", "test", "a", "-o", "json", cwd=tmp_path)
    pushed = {each["task_id"]: each["xcom"].get("return_value") for each in result.json()["task_instances"]}
    assert pushed == {"greet": "hello", "shout": "HI"}, result.stderr
    assert "views.py cannot be loaded" in result.stderr
