import pytest

from dagpod.cli.applier import Applier
from dagpod.cli.comparison import compare
from dagpod.wire.sources import SOURCE_LABEL
from tests.cli.test_apply import Server
from tests.command import dag_file, dagpod, write

NULL_PARAM = "schedule=None, params={'limit': {'of': None}}, max_active_runs=%d"


@pytest.fixture
def compiled(tmp_path):
    return lambda files: dagpod("compile", write(tmp_path, files), "-o", "json").json()["items"]


def test_it_shows_changed_fields_and_code_and_no_digest(compiled):
    server = Server()
    folder = {"a.py": dag_file("a", NULL_PARAM % 1), "b.py": dag_file("b"), "gone.py": dag_file("gone"), "q.sql": "1\n"}
    Applier(server, "default").apply(manifests := compiled(folder))
    assert compare(server, "default", manifests) == []

    changes = {"a.py": dag_file("a", NULL_PARAM.replace("'of'", "'to'") % 2), "c.py": dag_file("c"), "gone.py": ""}
    lines = compare(server, "default", compiled(changes | {"q.sql": "2\n", "logo.png": b"\0"}))
    assert lines[:4] == [
        "# New: c",
        "# Changed: a",
        "# Only the folder's files change: b",
        "# No longer compiled from this folder, and not deleted by an apply: gone",
    ]
    assert {"-maxActiveRuns: 1", "+maxActiveRuns: 2", "+      to: null", "# logo.png is new"} <= set(lines)
    assert lines[-5:] == ["--- live/q.sql", "+++ new/q.sql", "@@ -1 +1 @@", "-1", "+2"]
    assert not [line for line in lines if "bundle" in line or "graph" in line]


def test_a_sources_workflow_is_compared_without_its_code_and_is_not_applied_over(compiled):
    server = Server()
    Applier(server, "default").apply(compiled({"a.py": dag_file("a")}))
    server.objects["dagbundles"].clear()
    server.objects["workflows"]["a"]["metadata"]["labels"] = {SOURCE_LABEL: "git"}
    manifests = compiled({"a.py": dag_file("a", command="echo new")})
    lines = compare(server, "default", manifests)
    assert {"# A DagSource's, which only a push changes: a", "+      command: echo new"} <= set(lines)
    assert "not compared" in lines[-1]
    assert "DagSource git" in Applier(server, "default").apply(manifests)["a"].refusal
