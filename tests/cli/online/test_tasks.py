import re

from dagpod.cli import logs
from tests.support.specs import task

COUNTING = (
    "echo try {{ ti.try_number }} begins; sleep 0.3; echo try {{ ti.try_number }} ends; test {{ ti.try_number }} = 3"
)


def test_the_command_that_why_prints_repairs_the_run(type_in, etl, states):
    type_in("dags trigger etl -r night")
    assert states("etl")["transform"] == ("failed", 1)
    answer = type_in("why etl").stdout
    assert "| cat:" in answer
    assert "transform" in type_in("task_failed_deps etl load night").stdout
    etl.touch()
    line = re.search("`dagpod (tasks clear .*?)`", answer)[1]

    asked = type_in(line, 1, "no\n").stderr
    assert "Clear 2 task instances in 1 run?" in asked
    assert "upstream_failed" in asked
    assert states("etl")["transform"] == ("failed", 1)
    type_in(line, answer="y\n")
    assert states("etl")["transform"] == ("success", 2)


def test_clear_touches_only_the_dates_and_tasks_named(type_in, etl, states):
    for day in (1, 2):
        type_in(f"dags trigger etl -e 2024-01-0{day} -r day{day} --wait", 1)

    def touched(flags):
        found = type_in(f"tasks clear etl {flags} --dry-run -o json").json()
        return sorted(f"{each['dag_run_id']}.{each['task_id']}" for each in found)

    assert touched("-t trans -s 2024-01-01 -e 2024-01-01") == ["day1.transform"]
    assert touched("-t trans -u --run-id latest") == ["day2.extract", "day2.transform"]
    assert touched("--only_failed -s 2024-01-02") == ["day2.load", "day2.transform"]
    assert touched("--only-running") == []
    type_in("clear etl -t trans -e 2024-01-01 --no_confirm")
    assert [states("etl", run)["transform"][1] for run in ("day1", "day2")] == [2, 1]


def test_marking_a_failed_task_as_a_success_lets_the_run_go_on(type_in, etl, states):
    type_in("dags trigger etl --wait", 1)
    assert "1 task instance in 1 run" in type_in("tasks mark etl transform latest success", answer="yes\n").stderr
    assert states("etl")["load"][0] == "success"
    assert type_in("task_state etl transform latest").stdout == "success\n"


def test_following_starts_before_the_task_and_goes_through_its_retries(served, type_in):
    first = task("first", bash={"command": "sleep 0.5"})
    served.add("flaky", first, task("go", "first", bash={"command": COUNTING}, retries=2, retry_delay_seconds=0.3))
    type_in("dags trigger flaky")
    result = type_in("tasks logs flaky go -f")

    def said(text):
        return re.findall(r"(?<!echo )try (\d \w+)", text)

    assert said(result.stdout) == [f"{number} {word}" for number in (1, 2, 3) for word in ("begins", "ends")]
    assert result.stderr.endswith("--- success ---\n")
    assert said(type_in("tasks logs flaky go latest --try 2").stdout) == ["2 begins", "2 ends"]

    type_in("tasks clear flaky -y")
    assert said(type_in("tasks logs flaky go -f").stdout)[:2] == ["4 begins", "4 ends"]


def test_following_a_task_that_never_runs_ends(type_in, etl):
    type_in("dags trigger etl")
    assert "has had no try" in type_in("tasks logs etl load -f").stderr


def test_a_log_is_whole_in_any_size_of_piece_and_tail_counts_lines(served, type_in, monkeypatch):
    served.add("talk", task("go", bash={"command": "seq -f '한글 %g' 200"}))
    type_in("dags trigger talk --wait")
    whole = type_in("tasks logs talk go").stdout
    assert re.findall(r"한글 (\d+)", whole) == [str(number) for number in range(1, 201)]
    monkeypatch.setattr(logs, "_PIECE", 500)
    assert type_in("tasks logs talk go").stdout == whole
    for count in (1, 150, 9999):
        assert type_in(f"tasks logs talk go --tail {count}").stdout.splitlines() == whole.splitlines()[-count:]


def test_completion_offers_commands_flags_and_ids(type_in, etl, monkeypatch):
    type_in("dags trigger etl -r night:1")
    monkeypatch.setattr("signal.alarm", lambda _: None)

    def offered(line, from_bash=""):
        monkeypatch.setenv("COMP_LINE", f"dagpod {line}")
        return type_in(f"complete {from_bash}").stdout.split()

    assert offered("ta") == ["tasks"]
    assert offered("-n default dags list-") == ["list-import-errors", "list-runs"]
    assert offered("tasks clear etl --only") == ["--only-failed", "--only-running"]
    assert offered("tasks logs -f ") == offered("trigger_dag e") == offered("dags list-runs -d ") == ["etl"]
    assert offered("tasks logs -n default etl t") == offered("tasks clear etl -t t") == ["transform"]
    assert offered("why etl night:", "-- dagpod '' :") == ["1"]
    assert offered("dags list -o y") == ["yaml"]
    assert offered("pools get ") == ["default_pool"]
    assert offered("tasks logs nothing ") == offered("tasks logs -n team-a ") == offered("why 'etl") == []
