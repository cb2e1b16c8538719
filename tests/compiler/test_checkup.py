"""`dagpod migrate check`, on one folder with a file for each kind of problem."""

import subprocess
import sys
from textwrap import dedent

import pytest

from tests.command import dag_file, dagpod, write

HEAD = """\
from datetime import datetime
from airflow import DAG
from airflow.decorators import task
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator
"""


def dag(name, body, arguments="schedule=None"):
    """The body starts on line 8."""
    lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
    return {f"{name}.py": f"{HEAD}with DAG({name!r}, start_date=datetime(2024, 1, 1), {arguments}):\n{lines}"}


FILES = {
    "plain.py": dag_file("plain"),
    "한글 crlf.py": ("\ufeff" + dag_file("crlf")).replace("\n", "\r\n"),
    "syntax.py": "from airflow import DAG\ndef (",
    "common/__init__.py": "from .lazy import notify",
    "common/lazy.py": "def notify():\n    import absent_chat\n",
    "common/db.py": dedent("""\
        from airflow import settings  # For DAGs.
        from airflow.models import DagModel
        from airflow.utils.session import create_session as session_of
        from common import notify
        def harmless(model: DagModel = None):
            return 1
        def _count():
            with session_of() as session:
                return notify()
        def count_runs():
            return _count(), settings.Session()
        """),
    **dag("harmless", "from common.db import harmless\nPythonOperator(task_id='a', python_callable=harmless)"),
    **dag("database", "from common.db import count_runs as n\nPythonOperator(task_id='a', python_callable=n)"),
    **dag(
        "everything",
        """
        from airflow.providers.apache.kylin.operators.kylin_cube import KylinCubeOperator
        from airflow.operators.bash import BashOperatr
        import absent_library.sub
        from airflow.hooks.base import BaseHook
        from airflow.operators.subdag import SubDagOperator
        def setting(name):
            return Variable.get(f"app_{name}")
        limit, tables = int(setting("limit")), Variable.get("tables", deserialize_json=True)["names"]
        host = BaseHook.get_connection("db").host
        KylinCubeOperator(task_id="cube") >> BashOperator(task_id="b", bash_command="cd /; airflow dags trigger x")
        SubDagOperator(task_id="sub")
        @task
        def later():
            import sklearn.svm
        """,
        "schedule='@daily'",
    ),
    **dag("ambiguous", "BashOperator(task_id='a', bash_command='true')", "schedule='@daily'"),
    **dag("variable", "BashOperator(task_id='a', bash_command='true', retries=Variable.get('retries'))"),
    **dag("argument", "BashOperator(task_id='a', bash_command='true', retrys=1)"),
    **dag("attribute", "import airflow\n@task\ndef a():\n    airflow.utils.nothing.here()\na()"),
    **dag("library", "import pytest, yaml, json\nBashOperator(task_id='a', bash_command='true')"),
    **dag("insisting", "try:\n    Variable.get('retries')\nexcept Exception:\n    raise RuntimeError('set it')"),
    **dag("effects", "open(__file__ + Variable.get('suffix'), 'w')"),
    **dag(
        "guarded",
        """
        try:
            import absent_library
            raise SystemExit("the import went on")
        except ImportError:
            pass
        try:
            Variable.get("optional")
        except KeyError:
            Variable.get("other", default_var=1)
        @task.virtualenv(requirements=["absent-library"])
        def apart():
            import absent_library
        apart()
        """,
    ),
    **dag(
        "files",
        """
        PATH = "/tmp/rows.csv"
        def save(path):
            open(path, "w")
        PythonOperator(task_id="save", python_callable=save, op_args=[PATH])
        BashOperator(task_id="load", bash_command=f"wc {PATH} > /data/count")
        @task
        def export(name):
            path = f"{name}.out"
            frame.to_csv(path)
            return path
        @task
        def show(path):
            print(open("/data/count"))
        show(export("x"))
        """,
    ),
    **dag(
        "no_files",
        """
        BashOperator(task_id="a", bash_command="date > /tmp/scratch.txt; date > /workspace/day.txt")
        BashOperator(task_id="b", bash_command="date > /tmp/scratch.txt; cat /workspace/day.txt /opt/given.csv")
        @task
        def upload():
            path = "s3://bucket/tmp/rows.csv"
            frame.to_csv(path)
            return path
        upload()
        """,
        "schedule=None, workspace=True",
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("dags"), FILES)


@pytest.fixture(scope="module")
def report(folder):
    result = dagpod("migrate", "check", folder, "-o", "json")
    assert result.status == 1, result
    return result.json()


def found(report, name):
    (file,) = (file for file in report["files"] if file["file"] == f"{name}.py")
    return [(each["kind"], each["subject"], f"{each['file']}:{each['line']}") for each in file["findings"]]


def test_each_dag_file_gets_a_status_and_a_shared_module_none(report):
    by_status = {status: [] for status in report["summary"]}
    for file in report["files"]:
        by_status[file["status"]].append(file["file"].removesuffix(".py"))
    assert by_status == {
        "ready": ["guarded", "harmless", "library", "no_files", "plain", "한글 crlf"],
        "review": ["files"],
        "setup": ["ambiguous", "effects", "insisting", "variable"],
        "change": ["argument", "attribute", "database", "everything", "syntax"],
    }


def test_all_of_a_files_problems_are_found_at_once(report):
    assert found(report, "everything") == [
        ("version", "everything", "everything.py:7"),
        ("package", "apache-airflow-providers-apache-kylin", "everything.py:8"),
        ("name", "airflow.operators.bash.BashOperatr", "everything.py:9"),
        ("package", "absent_library", "everything.py:10"),
        ("variable", "app_limit", "everything.py:14"),
        ("variable", "tables", "everything.py:15"),
        ("connection", "db", "everything.py:16"),
        ("internal", "airflow dags", "everything.py:17"),
        ("internal", "airflow.operators.subdag.SubDagOperator", "everything.py:18"),
        ("package", "scikit-learn", "everything.py:21"),
    ]


def test_a_shared_modules_use_of_the_database_counts_only_for_the_file_that_reaches_it(report):
    expected = [
        ("internal", "airflow.utils.session.create_session", "common/db.py:8"),
        ("internal", "airflow.settings.Session", "common/db.py:11"),
        ("package", "absent_chat", "common/lazy.py:2"),
    ]
    assert found(report, "database") == found(report, "harmless") == expected


def test_a_name_that_is_reached_as_an_attribute_in_a_task_is_found(report):
    assert found(report, "attribute") == [("name", "airflow.utils.nothing", "attribute.py:11")]


def test_what_a_file_can_do_without_is_no_finding(report):
    assert found(report, "guarded") == found(report, "no_files") == []


def test_tasks_that_pass_files_are_pointed_out(report):
    assert found(report, "files") == [
        ("files", "/tmp/rows.csv", "files.py:11"),
        ("files", "/data/count", "files.py:12"),
        ("files", "export", "files.py:14"),
    ]


def test_a_library_that_is_here_but_not_in_the_image_is_listed(report):
    assert found(report, "library") == [("package", "pytest", "library.py:8")]
    assert report["needs"]["variables"] == ["app_limit", "retries", "suffix", "tables"]


def test_a_made_up_value_changes_no_file(report, folder):
    assert [kind for kind, _, _ in found(report, "effects")] == ["variable", "warning"]
    assert not list(folder.glob("effects.py?*"))


def test_the_table_gives_the_fix_and_a_file_is_ready_once_it_is_applied(folder, tmp_path):
    assert dagpod("migrate", "check", folder / "ambiguous.py").stdout.splitlines()[1::2][:2] == [
        "setup   ambiguous.py",
        "            fix: add the line `airflow_version = 2` (or 3) to dagpod.toml in the DAG folder",
    ]
    variables = write(tmp_path, {"variables.json": '{"retries": "2"}'}) / "variables.json"
    for name, *options in (("ambiguous.py", "--airflow-version", 2), ("variable.py", "--variables", variables)):
        result = dagpod("migrate", "check", folder / name, *options)
        assert (result.status, result.stdout.splitlines()[1]) == (0, f"ready   {name}")


def test_it_needs_nothing_of_the_operator_extra(folder):
    program = (
        "import sys; from dagpod.cli.main import _EXTRA, main; sys.modules.update(dict.fromkeys(_EXTRA));"
        f"sys.exit(main(['migrate', 'check', {str(folder / 'plain.py')!r}]))"
    )
    assert (
        "ready   plain.py"
        in subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    )
