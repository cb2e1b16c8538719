import subprocess
import sys

import pytest

from dagpod.sdk.airflow_paths import table
from tests.command import write


def python(code, folder=None):
    start = "from dagpod.sdk import airflow_paths; airflow_paths.install()\n"
    return subprocess.run([sys.executable, "-c", start + code], capture_output=True, text=True, cwd=folder)


def test_every_name_in_the_table_exists():
    targets = {target for names in table.modules.values() for target in names.values()}
    for target in sorted(targets | set(table.WHOLE_MODULES.values())):
        assert table.load(target) is not None


def test_a_plain_dag_file_imports_no_heavy_library():
    result = python("""
import sys, datetime, airflow
from airflow.operators.python import PythonOperator
from airflow.decorators import task
with airflow.DAG("d", schedule="@daily", start_date=datetime.datetime(2024, 1, 1), params={"a": 1}):
    PythonOperator(task_id="t", python_callable=print, start_date=airflow.utils.dates.days_ago(1))
print(sorted({"jinja2", "pendulum", "jsonschema", "croniter", "dateutil", "yaml"} & sys.modules.keys()))
""")
    assert result.stdout == "[]\n", result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("from airflow.sdk import AssetWatcher", "no airflow.sdk.AssetWatcher: use a sensor"),
        ("from airflow.models import BashOperator", "import BashOperator from airflow.operators.bash"),
        ("from airflow.operators.bash import BashOperater", "did you mean airflow.operators.bash.BashOperator?"),
        ("import airflow; airflow.utils.nothing", "dagpod has no airflow.utils.nothing"),
        ("from airflow.providers.absent.hooks.x import Hook", "apache-airflow-providers-absent"),
    ],
)
def test_an_unknown_name_is_named_with_what_to_use(line, message):
    assert message in python(line).stderr.splitlines()[-1]


def test_an_installed_provider_is_found_with_its_decorators_even_beside_a_real_airflow(tmp_path):
    provider = """
from airflow.sdk.bases.decorator import DecoratedOperator, task_decorator_factory
def info():
    return {"task-decorators": [{"name": "loud", "class-name": "airflow.providers.acme.loud"}]}
def loud(python_callable=None, **kwargs):
    return task_decorator_factory(python_callable, decorated_operator_class=DecoratedOperator, **kwargs)
"""
    files = {
        "airflow/__init__.py": "raise SystemExit('the real Airflow was imported')",
        "airflow/providers/acme/__init__.py": provider,
        "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": "[apache_airflow_provider]\nprovider_info = airflow.providers.acme:info\n",
    }
    write(tmp_path, files)
    result = python("from airflow.sdk import task\nprint(task.loud(task_id='t')(lambda: 1)().operator)", tmp_path)
    assert result.stdout == "<Task(DecoratedOperator): t>\n", result.stderr


def test_the_dag_decorator_is_not_hidden_by_the_module_of_its_name():
    result = python("import dagpod.sdk.dag\nfrom dagpod.sdk import dag\nprint(dag(lambda: 1).__name__)")
    assert result.stdout == "<lambda>\n", result.stderr
