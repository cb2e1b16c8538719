import os
import subprocess
import sys

import pytest

from dagpod.compiler.discovery import dag_files
from dagpod.compiler.folder import read_folder
from dagpod.compiler.problems import CompileError
from dagpod.wire import limits
from tests.command import dag_file, write

DAG = "from airflow import DAG"


def bundled(root):
    return set(read_folder(root).files)


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def test_secrets_environments_and_caches_stay_out(tmp_path):
    out = [".git/config", ".env", "sub/.env.production", "prod.env", ".aws/credentials", "__pycache__/a.pyc"]
    out += ["myenv/pyvenv.cfg", "myenv/lib/x.py", "conda/conda-meta/history", ".mypy_cache/x", "a.py~", ".a.py.swp"]
    kept = {"a.py", "env/settings.py", "sql/environment.sql", ".dbt/project.yml"}
    write(tmp_path, dict.fromkeys([*out, *kept], ""))
    (tmp_path / "innocent.txt").symlink_to(".env")
    assert bundled(tmp_path) == kept


def test_gitignore_holds_without_a_repository(tmp_path):
    rules = {".gitignore": "\ufeff*.key\r\n!public.key\r\n/data/\r\n!\r\n", "sub/.gitignore": "/local.py\n!other.key"}
    kept = {"public.key", "sub/data/a", "local.py", "sub/other.key"}
    write(tmp_path, rules | dict.fromkeys(["a.key", "sub/b.key", "data/x", "sub/local.py", *kept], ""))
    assert bundled(tmp_path) == kept | rules.keys()


def test_rules_above_the_folder_hold_and_a_file_added_by_force_is_kept(tmp_path):
    names = ["a.py", "token.secret", "private.txt", "sql/forced.sql", "sql/scratch.sql"]
    write(tmp_path / "dags", {".gitignore": "sql/"} | dict.fromkeys(names, ""))
    git(tmp_path, "init")
    write(tmp_path, {".gitignore": "*.secret", ".git/info/exclude": "private.txt"})
    git(tmp_path, "add", "--force", "dags/sql/forced.sql")
    assert bundled(tmp_path / "dags") == {".gitignore", "a.py", "sql/forced.sql"}


@pytest.mark.parametrize("folder", ["build", "build/dags"])
def test_a_folder_that_its_repository_ignores_whole_still_compiles(folder, tmp_path):
    git(write(tmp_path, {".gitignore": "build/", f"{folder}/a.py": ""}), "init")
    assert bundled(tmp_path / folder) == {"a.py"}


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"shared/lib.py": "x = 1", "dags/a.py": ""})
    root = tmp_path / "dags"
    for name, target in {
        "common": "../shared",
        "b.py": "../shared/lib.py",
        "up": "..",
        "me": "me",
        "gone": "no",
    }.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.py")
    files = read_folder(root).files
    assert {name: file.content for name, file in files.items()} == {
        "a.py": b"",
        "b.py": b"x = 1",
        "common/lib.py": b"x = 1",
    }


def test_a_folder_at_the_limit_is_read_and_one_byte_more_is_refused(tmp_path):
    with (tmp_path / "data.csv").open("wb") as stream:
        stream.truncate(limits.BUNDLE_BYTES)
    assert bundled(tmp_path) == {"data.csv"}
    with pytest.raises(CompileError, match=r"more than 32 MiB \(data.csv has 32.0\)"):
        read_folder(write(tmp_path, {"one.txt": "1"}))


def discovered(root, syntax=None):
    return set(dag_files(read_folder(root).files, syntax))


def test_only_files_that_might_hold_a_dag_are_imported(tmp_path):
    files = {"a.py": DAG, "b.py": "import dagpod.sdk", "helper.py": "dag = 1", "plugins/op.py": DAG, "notes.txt": DAG}
    assert discovered(write(tmp_path, files)) == {"a.py", "b.py"}


@pytest.mark.parametrize(
    ("syntax", "lines", "hidden"),
    [
        ("regexp", "old  # Gone.\r\n", {"old/a.py", "gold.py"}),
        ("regexp", "^old$\n*.py\n", {"old/a.py"}),
        ("regexp", r"test_\w+", {"team/test_b.py"}),
        ("glob", "old\n", {"old/a.py"}),
        ("glob", "*.py\n!gold.py\n", {"old/a.py", "team/test_b.py"}),
        (None, "^old$\n**/test_*.py", {"old/a.py", "team/test_b.py"}),
    ],
)
def test_airflowignore_hides_files_from_discovery_but_not_from_the_bundle(syntax, lines, hidden, tmp_path):
    names = {"old/a.py", "gold.py", "team/test_b.py"}
    write(tmp_path, {".airflowignore": lines} | dict.fromkeys(names, DAG))
    assert discovered(tmp_path, syntax) == names - hidden
    assert names < bundled(tmp_path)


@pytest.mark.parametrize("syntax", ["regexp", "glob"])
def test_an_airflowignore_holds_only_below_its_own_folder(syntax, tmp_path):
    write(tmp_path, {"a/.airflowignore": "x.py", "a/x.py": DAG, "ab/x.py": DAG})
    assert discovered(tmp_path, syntax) == {"ab/x.py"}


def test_an_airflowignore_matches_an_accented_name_in_any_locale(tmp_path):
    write(tmp_path, {".airflowignore": "café", "café.py": dag_file("hidden"), "a.py": dag_file("shown")})
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-m", "dagpod", "compile", tmp_path], env=ascii_locale)
    assert b"shown" in printed
    assert b"hidden" not in printed
