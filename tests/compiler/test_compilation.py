import os
import subprocess
import sys
import zipfile

import pytest

from dagpod.compiler.compilation import compile_path
from dagpod.wire import names
from tests.command import dag_file, dagpod, write

HEAD = "from airflow import DAG\n"


def compiled(path, *flags):
    """The specs by DAG id, and the result of the command."""
    result = dagpod("compile", path, "-o", "json", *flags)
    workflows = [each for each in result.json()["items"] if each["kind"] == "Workflow"]
    assert all(each["metadata"]["name"] == names.object_name(each["spec"]["dagId"]) for each in workflows)
    return {each["spec"]["dagId"]: each["spec"] for each in workflows}, result


BROKEN = {
    "syntax error": (HEAD + "\nif True\n", "bad.py:3: error: SyntaxError: expected ':'"),
    "exception": (HEAD + "def f():\n    1 / 0\nf()", "bad.py:3: error: ZeroDivisionError"),
    "exception in a helper": (HEAD + "import helper", "bad.py:2: error: in helper.py:2: KeyError: 'x'"),
    "missing module": (HEAD + "import nowhere", "bad.py:2: error: ModuleNotFoundError: No module named 'nowhere'"),
    "exit": (HEAD + "import sys\nsys.exit(0)", "bad.py:3: error: the file calls exit(0)"),
    "hard exit": (HEAD + "import os\nos._exit(0)", "bad.py: error: the import ended its process, with exit status 0"),
    "killed": (HEAD + "import os\nos.kill(os.getpid(), 9)", "bad.py: error: the import crashed with signal 9"),
    "input": (HEAD + "input()", "bad.py:2: error: "),
    "not UTF-8": (HEAD.encode() + b"x = '\xe9'\n", "bad.py:2: error: SyntaxError"),
    "Variable": ("from airflow.models import DAG, Variable\nVariable.get('k')", "bad.py:2: error: Variable k does not"),
    "cycle": (
        dag_file("bad") + "a = dag.tasks[0]\nb = BashOperator(task_id='b', bash_command='', dag=dag)\na >> b >> a",
        "cycle",
    ),
    "cron": (dag_file("bad", "schedule_interval='61 * * * *'"), "bad.py:4: error: "),
    "cron that never fires": (dag_file("bad", "schedule_interval='0 0 30 2 *'"), "bad.py:4: error: "),
    "unknown argument": (dag_file("bad", "colour='red'"), "bad.py:4: error: "),
    "unknown name": (HEAD + "from airflow.operators.nothing import X", "bad.py:2: error: "),
    "one id twice": (dag_file("bad") + dag_file("bad"), "bad.py:9: error: the DAG id 'bad' is also used at"),
}


@pytest.mark.parametrize(("source", "message"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_is_one_message_and_the_others_compile(source, message, tmp_path):
    specs, result = compiled(write(tmp_path, {"bad.py": source, "good.py": dag_file("good"), "helper.py": "\n{}['x']"}))
    assert (result.status, list(specs)) == (1, ["good"])
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr


def test_a_file_that_hangs_is_stopped_with_what_it_started(tmp_path):
    held = tmp_path / "held"
    os.mkfifo(held)
    reader = os.open(held, os.O_RDONLY | os.O_NONBLOCK)
    loop = "while True:\n    try: time.sleep(99)\n    except BaseException: pass\n"
    files = {
        "dagpod.toml": "import_timeout_seconds = 2",
        "loops.py": f"import time  # airflow dag\n{loop}",
        "deaf.py": "import signal, subprocess, time  # airflow dag\nsignal.alarm(0)\n"
        f"subprocess.Popen(['sleep', '9999'], stdout=open({str(held)!r}, 'w'))\n{loop}",
    }
    _, result = compiled(write(tmp_path / "dags", files))
    assert "loops.py:3: error: the import did not end within 2 s" in result.stderr
    assert "deaf.py: error: the import did not end within 2 s" in result.stderr
    os.set_blocking(reader, True)
    assert os.read(reader, 1) == b""  # It ends only once `sleep` has.
    os.close(reader)


def test_what_a_file_prints_or_changes_reaches_neither_the_output_nor_the_next_file(tmp_path):
    noisy = "import os\nprint('noise')\nos.system('echo more')\nos.environ['SEEN'] = '1'\nos.chdir('/')\n"
    checks = "import os\nassert 'SEEN' not in os.environ\n"
    files = {"a.py": noisy + dag_file("a")} | {f"b{n}.py": checks + dag_file(f"b{n}") for n in range(9)}
    specs, result = compiled(write(tmp_path, files))
    assert (len(specs), result.stderr) == (10, "noise\nmore\n")


def test_an_id_in_two_files_compiles_in_neither(tmp_path):
    files = {"etl.py": dag_file("etl"), "etl copy.py": dag_file("etl"), "other.py": dag_file("other")}
    specs, result = compiled(write(tmp_path, files))
    assert (result.status, list(specs)) == (1, ["other"])
    assert f"etl.py:4: error: the DAG id 'etl' is also used at {tmp_path}/etl copy.py:4" in result.stderr


def test_importing_another_files_dag_is_no_second_claim(tmp_path):
    specs, result = compiled(write(tmp_path, {"z.py": dag_file("z"), "a.py": "import z\n" + dag_file("a")}))
    assert result.status == 0, result.stderr
    assert {dag_id: spec["code"]["file"] for dag_id, spec in specs.items()} == {"a": "a.py", "z": "z.py"}


def test_the_same_files_give_the_same_bytes_anywhere(tmp_path):
    loop = "    for name in set('abcde'):\n        dag.tasks[0] >> BashOperator(task_id=name, bash_command='ls')\n"
    outputs = set()
    for seed in "12":
        root = write(tmp_path / seed, {"a.py": "import helper\n" + dag_file("a") + loop, "helper.py": ""})
        (root / "a.py").chmod(0o600 if seed == "1" else 0o664)
        os.utime(root / "a.py", (0, int(seed)))
        command = [sys.executable, "-m", "dagpod", "compile", root]
        outputs.add(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}))
        assert not (root / "__pycache__").exists()
    assert len(outputs) == 1


def test_a_file_gives_the_same_dag_however_it_was_saved(tmp_path):
    def source(dag_id):
        return dag_file(dag_id).replace("'echo hello'", "'''echo é\necho b'''")

    files = {
        "plain.py": source("plain"),
        "crlf.py": source("crlf").replace("\n", "\r\n"),
        "bom.py": source("bom").encode("utf-8-sig"),
        "latin.py": ("# coding: latin-1\n" + source("latin")).encode("latin-1"),
        "팀 폴더/일일 보고.v2.py": source("일일_보고"),
    }
    write(tmp_path / "dags", files)
    (tmp_path / "dags/linked.py").symlink_to(write(tmp_path, {"elsewhere.py": source("linked")}) / "elsewhere.py")
    (tmp_path / "link").symlink_to("dags")
    specs, result = compiled(tmp_path / "link")
    assert (len(specs), result.stderr) == (6, "")
    assert specs["plain"]["tasks"][0]["bash"]["command"] == "echo é\necho b"
    assert all(spec["tasks"] == specs["plain"]["tasks"] for spec in specs.values())


@pytest.mark.parametrize(("plugins", "path"), [("dags/plugins", "dags"), ("plugins", "dags"), ("plugins", ".")])
def test_plugins_are_importable_when_compiling_and_in_tasks(plugins, path, tmp_path):
    source = (
        "from airflow.sdk import DAG, task\nimport greeting, helper\n"
        "with DAG('a'):\n    task(lambda: greeting.TEXT + helper.MARK, task_id='t')()\n"
    )
    write(tmp_path, {"dags/a.py": source, "dags/helper.py": "MARK = '!'", f"{plugins}/greeting.py": "TEXT = 'hi'"})
    run = dagpod("dags", "test", "a", "-S", path, "-o", "json", cwd=tmp_path).json()
    assert run["task_instances"][0]["xcom"] == {"return_value": "hi!"}


def test_a_single_file_compiles_alone_with_its_folders_bundle(tmp_path):
    write(tmp_path, {"a.py": dag_file("a"), "b.py": dag_file("b")})
    assert compiled(tmp_path / "a.py")[0] == {"a": compiled(tmp_path)[0]["a"]}


def test_the_folders_settings_reach_the_workflow_and_the_flag_wins(tmp_path):
    settings = "airflow_version = 3\n[defaults]\ntime_zone = 'Asia/Seoul'\ncatchup = true\n[pod]\nimage = 'team:1'"
    write(tmp_path, {"dagpod.toml": settings, "a.py": dag_file("a", "schedule='@daily'")})
    spec = compiled(tmp_path)[0]["a"]
    assert (spec["airflowVersion"], spec["pod"]) == (3, {"image": "team:1"})
    assert (spec["schedule"]["timeZone"], spec["schedule"]["catchup"]) == ("Asia/Seoul", True)
    assert compiled(tmp_path, "--airflow-version", 2)[0]["a"]["schedule"]["intervals"] == "Elapsed"


def test_what_git_ignores_is_pointed_out(tmp_path):
    files = {
        ".gitignore": "local*",
        "local_dag.py": dag_file("b"),
        "local.py": "",
        "a.py": "import local\n" + dag_file("a"),
    }
    specs, result = compiled(write(tmp_path, files))
    assert (result.status, list(specs)) == (0, ["a"])
    assert "local_dag.py: warning: git ignores this file" in result.stderr
    assert "a.py: warning: it imports local.py, which is left out of the bundle" in result.stderr


def test_zipped_dags_are_refused_rather_than_passed_over(tmp_path):
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.writestr("a.py", dag_file("a"))
    assert "packed.zip: error: zipped DAGs are not supported" in compiled(tmp_path)[1].stderr


def test_a_file_reads_the_given_variables_and_an_error_hides_their_secrets(tmp_path):
    reads = "from airflow.models import DAG, Variable\n"
    files = {
        "dags/a.py": reads + "dag = DAG(Variable.get('name'), schedule=None)",
        "dags/b.py": reads + "int(Variable.get('db_password'))",
        "v.json": '{"name": "given", "db_password": "hunter22"}',
    }
    specs, result = compiled(write(tmp_path, files) / "dags", "--variables", tmp_path / "v.json")
    assert list(specs) == ["given"]
    assert "b.py:2: error: ValueError" in result.stderr
    assert "hunter22" not in result.stderr


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_variables_that_each_file_asked_for_are_recorded_even_if_it_failed(tmp_path):
    reads = "from airflow.models import DAG, Variable\n"
    write(tmp_path, {"a.py": reads + "Variable.get('x', None)", "b.py": reads + "Variable.get('y')"})
    assert compile_path(tmp_path).variables_read == {"a.py": ["x"], "b.py": ["y"]}
