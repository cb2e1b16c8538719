from datetime import UTC, datetime, timedelta

import pytest

from tests.command import dag_file, dagpod, write
from tests.support.served import wait_until
from tests.support.specs import task

NOTHING = task("only", kind="empty")
TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)


def daily(served, dag_id="daily", start="2024-01-01T00:00:00Z"):
    served.add(dag_id, NOTHING, schedule={"cron": "@daily", "startDate": start, "catchup": True})


def dates(type_in, dag_id="daily"):
    return [run["execution_date"][:10] for run in type_in(f"dags list-runs -d {dag_id} -o json").json()]


def test_a_namespace_lists_only_its_own_dags(served, type_in):
    daily(served)
    served.add("theirs", NOTHING, namespace="team-a")
    assert type_in("dags list").stdout.splitlines()[1].split()[::2][:2] == ["daily", "BacklogHeld"]
    assert [dag["dag_id"] for dag in type_in("-n team-a list_dags -o json").json()] == ["theirs"]
    assert "does not watch the namespace other" in type_in("dags list -n other", 1).stderr
    assert type_in("dags list-import-errors").stdout == ""


def test_pause_and_unpause_in_both_spellings_and_by_pattern(served, type_in):
    for dag_id in ("sales_a", "sales_b", "other"):
        served.add(dag_id, NOTHING)

    def paused():
        return [dag["dag_id"] for dag in type_in("dags list -o json").json() if dag["is_paused"]]

    assert "sales_b" in type_in("dags pause ^sales --treat-dag-id-as-regex", 1, "n\n").stderr
    assert paused() == []
    type_in("dags pause ^sales --treat-dag-id-as-regex", answer="y\n")
    type_in("unpause sales_a")
    type_in("pause other")
    assert paused() == ["other", "sales_b"]


def test_unpause_can_skip_what_another_scheduler_has_run(served, type_in):
    daily(served)
    daily(served, "skipping")
    result = type_in("dags next-execution daily --num-executions 2")
    assert result.stdout.split() == ["2024-01-01T00:00:00+00:00", "2024-01-02T00:00:00+00:00"]
    assert "BacklogHeld" in result.stderr

    type_in(f"dags unpause daily --after {TODAY - timedelta(days=3):%F}")
    wait_until(lambda: len(dates(type_in)) >= 2)
    assert dates(type_in)[-1] == f"{TODAY - timedelta(days=2):%F}"
    type_in("dags unpause skipping --skip-past")
    assert type_in("next_execution skipping").stdout[:10] >= f"{TODAY:%F}"


def test_trigger_waits_tells_the_progress_and_exits_with_the_outcome(type_in, etl):
    result = type_in("dags trigger etl --wait -o json", 1)
    assert result.json()["state"] == "failed"
    for told in ("extract: success", "transform: failed", "load: upstream_failed", "No such file", "tasks clear"):
        assert told in result.stderr
    etl.touch()
    assert "load: success" in type_in("dags trigger etl --wait").stderr


def test_a_run_is_named_by_its_id_its_date_or_latest(served, type_in, states):
    served.add("plain", NOTHING)
    type_in("""trigger_dag -c '{"sday": "20200401"}' plain --exec_date 2024-01-01 --run_id 20240102""")
    type_in("dags trigger plain --exec-date 2024-01-02 -r second")

    def named(run):
        return type_in(f"why plain {run} -o json").json()["run_id"]

    assert [named(run) for run in ("20240102", "2024-01-01", "2024/1/2", "latest")] == ["20240102"] * 2 + ["second"] * 2
    assert states("plain", "2024-01-01")["only"][0] == "success"
    assert type_in("list_dag_runs plain -e 2024-01-01 -o json").json()[0]["conf"] == {"sday": "20200401"}
    assert "no run with the logical date 2024-01-03" in type_in("dags state plain 2024-01-03", 1).stderr


def test_a_date_with_no_offset_is_in_the_folders_default_zone(served, type_in, tmp_path):
    served.apply(write(tmp_path, {"a.py": dag_file("seoul"), "dagpod.toml": "defaults.time_zone = 'Asia/Seoul'"}))
    assert type_in("dags trigger seoul -e 2024-03-01 -o json").json()["logical_date"] == "2024-02-29T15:00:00Z"


def test_mistakes_get_one_line_and_the_nearest_id(type_in, etl, states, monkeypatch):
    type_in("dags trigger etl -r nightly")
    states("etl")
    for line, expected in {
        "dags trigger elt": "Did you mean 'etl'?",
        "dags state etl nigtly": "Did you mean 'nightly'?",
        "tasks logs etl trnsform": "Did you mean 'transform'?",
        "tasks logs etl trnsform -f": "Did you mean 'transform'?",
        "tasks logs etl transform --try 7 -f": "no try 7",
        "tasks clear etl -t trnsform": "Did you mean 'transform'?",
        "tasks clear etl -t (": "not a regular expression",
        "dags trigger etl -r nightly": "already has a run",
        "dags cancel etl nightly": "already ended",
        "dags delete etl": "kubectl delete workflow",
        "dags state etl ..": "cannot be used as a name",
        "dags pause 'a?b#c\x1b'": "a?b#c\\x1b",
        "pools set big -5": "slots",
    }.items():
        (message,) = type_in(line, 1).stderr.splitlines()
        assert expected in message
    monkeypatch.setenv("DAGPOD_TOKEN", "viewer")
    assert "viewer may not create dagruns" in type_in("dags trigger etl", 1).stderr


@pytest.mark.parametrize(
    ("line", "ending"), [("cancel slow latest", "failed"), ("mark slow latest success", "success")]
)
def test_a_run_is_ended_only_after_a_yes(served, type_in, states, line, ending):
    served.add("slow", task("nap", bash={"command": "sleep 600"}))
    assert "goes on" in type_in("dags trigger slow --timeout 1", 1).stderr
    wait_until(lambda: type_in("tasks state slow nap").stdout == "running\n")
    refused = type_in(f"dags {line}", 1)
    assert "nap   running" in refused.stderr
    assert "give -y" in refused.stderr
    assert type_in("dags state slow").stdout == "running\n"
    type_in(f"dags {line} -y")
    assert states("slow")["nap"][0] == ending


def test_backfill_runs_each_date_once_unless_told_to_reset(served, type_in):
    daily(served)
    assert len(type_in("dags backfill daily -s 2024-01-01 -e 2024-01-03 --dry-run -o json").json()) == 3
    assert dates(type_in) == []
    assert type_in("dags backfill daily -s 2024-01-01 -e 2024-01-02 -o json").json()["succeeded"] == 2
    assert type_in("backfill daily --start_date 2024-01-01 --end_date 2024-01-03 -o json").json()["succeeded"] == 1
    assert dates(type_in) == ["2024-01-03", "2024-01-02", "2024-01-01"]
    assert "Run 1 date, and clear" in type_in("dags backfill daily -s 2024-01-02 --reset-dagruns", 1).stderr
    assert type_in("dags list-runs --no-backfill").stdout == ""


def test_a_backfill_that_fails_exits_with_1_and_another_can_be_cancelled(served, type_in):
    schedule = {"cron": "@daily", "startDate": "2024-01-01T00:00:00Z", "catchup": True}
    served.add("moody", task("go", bash={"command": "test {{ ds }} != 2024-01-01 && sleep 600"}), schedule=schedule)
    assert type_in("dags backfill moody -s 2024-01-01 -o json", 1).json()["failed"] == 1
    line = "backfill create --dag-id moody --from-date 2024-02-01 --to-date 2024-02-09 --max-active-runs 1 -o json"
    type_in(f"backfill cancel {type_in(line).json()['id']} -y")
    assert [each["cancelled"] for each in type_in("backfill list -o json").json()] == [True, False]


def test_the_tree_and_the_graph_show_every_edge(served, type_in):
    served.add("fan", task("a"), task("b", "a"), task("c", "a"), task("d", "b", "c"), task("e", "d"))
    assert type_in("list_tasks fan").stdout.split() == list("abcde")
    assert type_in("tasks list fan --tree").stdout.replace("Task(bash): ", "").splitlines() == [
        "<a>",
        "    <b>",
        "        <d>",
        "            <e>",
        "    <c>",
        "        <d> (continues as above)",
    ]
    edges = [line.strip().replace('"', "") for line in type_in("dags show fan").stdout.splitlines() if "->" in line]
    assert edges == ["a -> b", "a -> c", "b -> d", "c -> d", "d -> e"]


def test_tasks_are_listed_from_files_with_no_cluster(tmp_path):
    write(tmp_path, {"a.py": dag_file("local")})
    assert dagpod("tasks", "list", "local", "--tree", "-S", tmp_path).stdout == "<Task(BashOperator): only>\n"


def test_airflows_setup_commands_check_or_explain(type_in):
    assert type_in("db init").stdout == type_in("initdb").stdout == "metadatabase: healthy\n"
    assert type_in("scheduler -D").stdout == "scheduler: healthy\n"
    assert "Kubernetes users" in type_in("users create --username admin", 1).stderr
    assert type_in("config get-value core parallelism").stdout == "8\n"
    assert type_in("config get-value core dags_folder").stdout.endswith("/dags\n")
    assert "dagpod.toml" in type_in("config get-value core default_timezone", 1).stderr
    assert "Did you mean 'maxActiveTasks'?" in type_in("config get-value maxActiveTask", 1).stderr
    assert type_in("token").stdout == "admin\n"
