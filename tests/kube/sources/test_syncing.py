import httpx

from dagpod.kube.kinds import DAG_SOURCE, POD, WORKFLOW
from dagpod.kube.overrides import merge
from dagpod.kube.pods import levels
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire import sources
from tests.command import dag_file
from tests.support.specs import task


def files(*ids, command="one"):
    return {f"{dag_id}.py": dag_file(dag_id, command=command) for dag_id in ids}


def described(dag_id, expression):
    """A file whose DAG's description is worked out while it is imported."""
    return "import os\nfrom airflow.models import Variable\n" + dag_file(
        dag_id, f"schedule=None, description={expression}"
    )


def test_a_file_that_hangs_raises_or_exits_keeps_its_workflow_while_the_rest_update(source, rig):
    ids = ("hangs", "raises", "exits", "crashes", "garbage", "invalid", "copied", "fine")
    source.start(files(*ids) | {"dagpod.toml": "import_timeout_seconds = 4"})
    before = {name: rig.get(WORKFLOW, name)["spec"] for name in ids[:-1]}
    tails = {"hangs": "import time; time.sleep(600)", "raises": "raise ValueError('a\\0\\udc80')", "exits": "exit(0)"}
    tails["crashes"] = "import os; os._exit(3)"
    broken = {f"{name}.py": dag_file(name, command="two") + tail for name, tail in tails.items()}
    broken |= {"garbage.py": "(", "z.py": dag_file("copied", command="two")}
    broken["invalid.py"] = dag_file("invalid", "schedule=None, pod={'serviceAccountName': 'admin'}")
    status = source.push(broken | files("fine", command="two"))
    assert {name: rig.get(WORKFLOW, name)["spec"] for name in before} == before
    assert source.commands()["fine"] == "two"
    assert status["reason"] == "ImportFailed"
    assert {error["file"]: error.get("line") for error in status["errors"]} == {
        "hangs.py": 6,
        "raises.py": 6,
        "exits.py": 6,
        "z.py": 4,
        **dict.fromkeys(("crashes.py", "garbage.py", "invalid.py")),
    }
    assert {name for (name,) in rig.sql("SELECT filename FROM import_error")} == broken.keys()

    status = source.push(files(*ids, command="three") | {"z.py": None})
    assert (status["reason"], status["workflows"], set(source.commands().values())) == ("Ready", 8, {"three"})
    assert rig.sql("SELECT * FROM import_error") == []


def test_a_broken_folder_or_an_absent_server_changes_nothing(source, rig):
    good = source.start({f"dags/{name}": text for name, text in files("a").items()}, path="dags")["commit"]
    before = rig.all(WORKFLOW)
    for change, cause in (
        ({"dags/dagpod.toml": "[pod"}, "dags/dagpod.toml:1: not valid TOML"),
        ({"dags/dagpod.toml": "pod.serviceAccountName = 'admin'"}, "not in the chart's allow.serviceAccounts"),
        ({"dags/dagpod.toml": None, "dags/a.py": None}, "the repository has no folder 'dags'"),
    ):
        status = source.push(change)
        assert (status["reason"], status["commit"]) == ("InvalidFolder", good)
        assert cause in status["message"]
    source.git_server.close()
    assert source.sync()["reason"] == "GitFailed"
    assert rig.all(WORKFLOW) == before


def test_a_small_prune_happens_and_a_large_one_waits_for_its_own_confirmation(source, rig):
    source.start(files(*"abcde"))
    assert source.push({"a.py": None, "b.py": "# No airflow dag is left."})["reason"] == "Ready"
    assert source.commands().keys() == set("cde")
    first = source.push({"c.py": None, "d.py": None})
    assert (first["reason"], first["message"][-4:]) == ("PruneHeld", "c, d")
    rig.restart()
    second = source.push(files(*"fghi") | {"e.py": None})
    assert source.sync(**{sources.PRUNE_ANNOTATION: first["pruneToken"]})["reason"] == "PruneHeld"
    assert source.commands().keys() == set("cdefghi")
    assert source.sync(**{sources.PRUNE_ANNOTATION: second["pruneToken"]})["reason"] == "Ready"
    assert source.commands().keys() == set("fghi")


def test_it_leaves_others_workflows_alone_and_repairs_its_own(source, rig):
    def change(name, path, value):
        rig.server.patch(WORKFLOW, rig.get(WORKFLOW, name), {"op": "add", "path": path, "value": value})

    for name in ("by-hand", "theirs"):
        rig.apply(WORKFLOW, name, tasks=[task("a", kind="empty")])
    change("theirs", "/metadata/labels", {sources.SOURCE_LABEL: "other"})
    status = source.start(files("by-hand", "theirs", "mine"), startPaused=True)
    assert source.commands() == {"by-hand": None, "theirs": None, "mine": "one"}
    assert ["not made by" in status["errors"][0]["message"], "other" in status["errors"][1]["message"]] == [True, True]
    assert rig.verdict(WORKFLOW, "mine", "Scheduling") == ("False", "Paused")

    change("mine", "/spec/tasks/0/bash/command", "edited")
    change("mine", "/spec/suspend", True)
    change("by-hand", "/metadata/labels", {sources.SOURCE_LABEL: "git"})
    source.push({"theirs.py": None})
    assert source.commands() == {"by-hand": "one", "theirs": None, "mine": "one"}
    assert rig.get(WORKFLOW, "mine")["spec"]["suspend"]
    assert rig.get(WORKFLOW, "by-hand")["metadata"]["ownerReferences"][0]["name"] == "git"

    writes = len(rig.server.writes)
    rig.settle(60)
    assert len(rig.server.writes) == writes


def test_a_file_follows_the_variables_and_the_environment_that_it_reads(source, rig):
    def description(name):
        return (rig.get(WORKFLOW, name) or {"spec": {}})["spec"].get("description")

    status = source.start(
        {"a.py": described("a", "Variable.get('colour')"), "b.py": described("b", "os.getenv('TIER')")}
    )
    assert "set it in this namespace" in status["message"]
    rig.sql("INSERT INTO variable (namespace, key, value) VALUES ('default', 'colour', 'red')")
    source.wait(lambda _: description("a") == "red")
    source.secrets["default", "variable", "colour"] = "blue"
    source.wait(lambda _: description("a") == "blue")
    source.push({"dagpod.toml": "pod.env = [{name = 'TIER', value = 'gold'}]"})
    assert description("b") == "gold"


def test_only_its_present_pod_may_call_and_a_lost_database_row_is_refilled(source, rig):
    def call(token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.post(
            f"{source.operator}{sources.PREFIX}/missing", json=[], headers=headers, trust_env=False
        ).status_code

    source.start(files("a"))
    (pod,) = rig.all(POD)
    assert (call(pod["metadata"]["uid"]), call("a-task-pods-uid")) == (200, 401)
    rig.server.delete(POD, pod)
    assert source.push(files("a", command="two"))["reason"] == "Ready"
    assert (call(pod["metadata"]["uid"]), source.commands()) == (401, {"a": "two"})

    rig.sql("DELETE FROM dag_source")
    source.wait(lambda _: rig.sql("SELECT 1 FROM dag_source WHERE compiled IS NOT NULL"))
    rig.server.delete(DAG_SOURCE, rig.get(DAG_SOURCE, "git"))
    rig.settle()
    assert rig.sql("SELECT * FROM dag_source") == []


def test_a_file_is_imported_again_only_when_something_that_it_used_changes(source, tmp_path):
    journal = tmp_path / "journal"
    here = "os.path.dirname(__file__)"
    uses = {
        "plain": "",
        "module": "import helpers.sql",
        "optional": "try: import extra\nexcept ImportError: pass",
        "reader": f"open({here} + '/config.json').read()",
        "lister": f"os.listdir({here} + '/tables')",
        "tester": f"import pathlib; pathlib.Path({here}, 'flag').exists()",
        "shell": "os.system('true')",
    }
    note = f"import os\nprint(%r, file=open({str(journal)!r}, 'a'), flush=True)\n"
    folder = {f"{name}.py": f"{note % name}{use}\n{dag_file(name)}" for name, use in uses.items()}
    source.start(folder | {"helpers/sql.py": "", "config.json": "1", "tables/a": ""})

    def imported(action, *arguments):
        journal.write_text("")
        assert action(*arguments)["reason"] == "Ready"
        return set(journal.read_text().split())

    unrelated = {"new.py": dag_file("new"), "tables/a": "longer", "plain.py": folder["plain.py"] + "\n"}
    assert imported(source.push, unrelated) == {"plain", "shell"}
    assert imported(source.push, {"helpers/sql.py": "#", "tables/b": ""}) == {"module", "lister", "shell"}
    assert imported(source.push, {"extra.py": "", "config.json": "2", "flag": ""}) == {
        "optional",
        "reader",
        "tester",
        "shell",
    }
    assert imported(source.sync) == set()
    assert imported(source.sync, sources.ALL_FILES) == uses.keys()


def test_its_image_replaces_the_folders_and_gives_way_to_a_dags(source, rig):
    own = {"b.py": dag_file("b", "schedule=None, pod={'image': 'dag:1'}"), "dagpod.toml": "pod.image = 'folder:1'"}
    source.start(files("a") | own, image="source:1")
    specs = [WorkflowSpec.model_validate(rig.get(WORKFLOW, name)["spec"]) for name in "ab"]
    assert [merge(*levels(spec, None))["image"] for spec in specs] == ["source:1", "dag:1"]
    assert [each["image"] for each in rig.all(POD)[0]["spec"]["containers"]] == ["python:1", "source:1"]
