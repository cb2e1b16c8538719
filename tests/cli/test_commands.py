import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from dagpod import __version__
from dagpod.cli.commands import COMMANDS
from tests.command import dag_file, dagpod, write

TWO_STEPS = """\
from airflow.sdk import DAG, Param, task
with DAG("steps", params={"size": Param(1, type="integer")}):
    @task
    def first():
        raise RuntimeError("broken")
    @task
    def second(ds=None, params=None):
        print("from the task")
        return [ds, params["size"]]
    first() >> second()
"""
WITHOUT_THE_EXTRA = """\
import sys
for name in ("pydantic", "kopf", "kubernetes", "sqlalchemy", "fastapi", "rich"):
    sys.modules[name] = None
from dagpod.cli.main import main
sys.exit(main())
"""


@pytest.fixture
def project(tmp_path):
    daily = dag_file("daily", "schedule_interval='0 6 * * *', catchup=False")
    others = {"empty/notes.txt": "", "empty/run.yaml": ""}
    return write(tmp_path, {"dags/steps.py": TWO_STEPS, "dags/daily.py": daily} | others)


def python(*arguments, **settings):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **settings)


def test_help_imports_no_command_and_no_library():
    result = python("-X", "importtime", "-m", "dagpod", "--help")
    assert "compile" in result.stdout
    assert not [name for name in ("pydantic", "yaml", "dagpod.sdk", "dagpod.cli.source") if name in result.stderr]


@pytest.mark.parametrize("words", COMMANDS)
def test_every_command_has_help(words):
    result = dagpod(*words.split(), "--help")
    assert (result.status, result.stderr) == (0, "")
    assert f"dagpod {words}" in result.stdout


def test_version_is_the_packages():
    assert dagpod("version").stdout == f"{__version__}\n"


def test_compile_needs_no_extra_and_a_command_that_does_says_how_to_install_it(project):
    assert (
        python("-c", WITHOUT_THE_EXTRA, "compile", "dags", cwd=project).stdout
        == dagpod("compile", "dags", cwd=project).stdout
    )
    result = python("-c", WITHOUT_THE_EXTRA, "dags", "test", "daily", cwd=project)
    assert result.returncode == 1
    assert result.stderr.endswith("pip install '.[operator]'\n")


def test_yaml_and_json_hold_the_same_objects(project):
    documents = list(yaml.safe_load_all(dagpod("-n", "team", "compile", project / "dags").stdout))
    assert documents == dagpod("compile", project / "dags", "-o", "json", "-n", "team").json()["items"]
    assert {each["metadata"]["namespace"] for each in documents} == {"team"}


def test_manifests_are_utf_8_in_any_locale(tmp_path):
    write(tmp_path, {"a.py": dag_file("été")})
    result = python("-m", "dagpod", "compile", tmp_path, env={"PYTHONIOENCODING": "ascii"}, encoding="utf-8")
    assert "dagId: été" in result.stdout


@pytest.mark.parametrize("dag_id", ["y", "1e3", "0o17"])
def test_yaml_quotes_what_kubectl_would_not_read_as_text(dag_id, tmp_path):
    assert f"dagId: '{dag_id}'" in dagpod("compile", write(tmp_path, {"a.py": dag_file(dag_id)})).stdout


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("compile nowhere", 1, "nowhere: no such file or folder"),
        ("compile empty", 1, "empty: no DAG was found"),
        ("compile empty/notes.txt", 1, "expected a folder or a .py file"),
        ("apply empty/run.yaml", 1, "kubectl apply -f"),
        ("compile dags --variables nowhere.json", 1, "nowhere.json: No such file"),
        ("compyle dags", 2, "maybe you meant 'compile'"),
        ("dags test dayly", 1, "there is no DAG 'dayly'. Did you mean 'daily'?"),
        ("dags test daily 01/02/2024", 2, "is not a time such as"),
        ("dags test steps -c [1]", 2, "expected a JSON object"),
        ("dags test steps -c {size:1}", 2, "not valid JSON"),
        ('dags test steps -c {"size":"big"}', 1, "size"),
        ("tasks test steps secnd", 1, "Did you mean 'second'?"),
        ("dags preview daily --count 0", 2, "not a whole number above 0"),
        ("apply dags --kubeconfig nowhere", 1, "cannot use the kubeconfig"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(line, status, message, project):
    result = dagpod(*line.split(), cwd=project)
    assert (result.status, result.stdout) == (status, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_preview_reads_a_time_in_the_folders_zone_and_shows_a_table(project):
    write(project, {"dags/dagpod.toml": "[defaults]\ntime_zone = 'Asia/Seoul'"})
    header, row = dagpod(
        "dags", "preview", "daily", "--now", "2024-5-6 5:00", "--count", 1, cwd=project
    ).stdout.splitlines()
    assert header.split()[:2] == ["RUN_ID", "LOGICAL_DATE"]
    assert row.split()[1] == "2024-05-03T21:00:00+00:00"


def test_dags_test_fails_with_the_run_and_keeps_logs_off_stdout(project):
    result = dagpod("dags", "test", "steps", "-o", "json", cwd=project)
    assert (result.status, result.json()["state"]) == (1, "failed")
    assert "RuntimeError: broken" in result.stderr


def test_another_files_error_does_not_stop_dags_test(project):
    write(project, {"dags/bad.py": "from airflow import DAG\n1 / 0"})
    result = dagpod("dags", "test", "daily", "-S", "dags", "2024-05-06", cwd=project)
    assert result.status == 0
    assert "dags/bad.py:2: warning: ZeroDivisionError" in result.stderr


@pytest.mark.parametrize("words", ["tasks test", "test"])
def test_tasks_test_runs_one_task_whatever_it_depends_on(words, project):
    result = dagpod(*words.split(), "steps", "second", "2024-05-06", "-t", '{"size": 7}', "-o", "json", cwd=project)
    assert result.status == 0
    assert [each["xcom"] for each in result.json()["task_instances"]] == [{"return_value": ["2024-05-06", 7]}]
    assert "from the task" in result.stderr
    assert dagpod(*words.split(), "steps", "first", cwd=project).status == 1


@pytest.mark.parametrize(
    ("installed", "printed"),
    [
        ({}, "dagpod.sdk.dag"),
        ({"airflow/providers/x.py": ""}, "dagpod.sdk.dag"),
        ({"airflow/__init__.py": "class DAG: ..."}, "airflow"),
    ],
)
def test_the_fallback_is_airflow_only_where_no_real_one_is_installed(installed, printed, tmp_path):
    source = Path(__file__).parents[2] / "operator/fallback"
    write(tmp_path, installed | {"dagpod-fallback.pth": (source / "dagpod-fallback.pth").read_text()})
    write(tmp_path, {"dagpod-fallback/airflow.py": (source / "airflow.py").read_text()})
    # The test's folder stands in for site-packages, in place of any fallback that is installed.
    setup = (
        f"import site, sys; sys.path = [p for p in sys.path if 'fallback' not in p]; site.addsitedir({str(tmp_path)!r})"
    )
    result = python("-c", f"{setup}\nfrom airflow import DAG\nprint(DAG.__module__)")
    assert result.stdout == f"{printed}\n", result.stderr
