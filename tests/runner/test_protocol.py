"""A real runner process with a `bash` task, against a scripted operator."""

import re
import resource
import signal
import subprocess
import sys
from itertools import repeat

import pytest

from dagpod.wire import limits

HEAVY = {"jinja2", "pendulum", "logging", "tempfile", "subprocess", "http", "email", "inspect", "pathlib", "ast", "ssl"}


def imported(output):
    return set(re.findall(r"^import time:.*\| +([\w.]+)$", output, re.MULTILINE))


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid.strip()], capture_output=True, text=True).stdout
    return bool(state.strip()) and "Z" not in state


def test_a_short_task_makes_two_calls_and_imports_nothing_heavy(operator):
    assert operator.run("echo {{ ds }}", "-X", "importtime") == 0
    assert [call for call in operator.calls if call != "log"] == ["claim", "finish"]  # A slow machine adds `log`.
    assert operator.finish["xcoms"] == {"return_value": '"2024-03-15"'}
    assert operator.finish["result"]["rendered"]["bash_command"] == "echo 2024-03-15"
    assert "dagpod.runner.bash" in imported(operator.output)
    assert not imported(operator.output) & HEAVY


def test_a_waiting_runner_preloads_and_rereads_its_token(operator):
    operator.script["claim"] = iter([202, lambda: operator.token_file.write_text("second") and 503, 202, 410])
    assert operator.run("touch ran", "-X", "importtime", env={"DAGPOD_PRELOAD": "python"}) == 0
    assert operator.tokens == ["first", "first", "second", "second"]
    assert {"jinja2.sandbox", "dagpod.sdk.baseoperator"} <= imported(operator.output)
    assert not (operator.folder / "ran").exists()


def test_a_waiting_runner_ends_on_sigterm(operator):
    operator.script["claim"] = repeat(503)
    process = operator.start("touch ran")
    operator.until(lambda: operator.calls)
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM


def test_a_refused_claim_says_why(operator):
    operator.script["claim"] = iter([403])
    assert operator.run("true") == 1
    assert "The operator refused the claim: no" in operator.output


def test_an_outage_loses_and_repeats_nothing(operator):
    operator.script = {name: iter([503, "drop", 502]) for name in ("claim", "log", "finish")}
    assert operator.run("seq 300000; printf 'é\\xff\\0'") == 0
    log = operator.log.decode()
    assert log == "".join(line for line in operator.output.splitlines(True) if "Waiting for the operator" not in line)
    assert log.endswith("".join(f"{number}\n" for number in range(1, 300_001)) + "é\\xff\0\n")
    assert operator.finish["result"]["outcome"] == "success"


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize("line_break", ["\\n", "x"], ids=["lines", "one line"])
def test_a_task_that_floods_its_log_needs_little_memory_and_keeps_head_and_tail(operator, line_break):
    flood = f"yes {'x' * 99} | head -c {limits.LOG_BYTES + limits.MIB} | tr '\\n' '{line_break}'"
    process = operator.start(f"echo he''ad; {flood}; echo; echo ta''il")
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (256 * limits.MIB,) * 2)
    (operator.folder / "output").unlink()
    assert process.wait(300) == 0, operator.finish["result"]
    assert limits.LOG_BYTES - limits.KIB < len(operator.log) <= limits.LOG_BYTES
    assert 0 < operator.log.find(b"head\n") < operator.log.find(b"bytes are left out") < operator.log.find(b"\ntail\n")


def test_the_log_reaches_the_operator_while_the_task_runs(operator):
    process = operator.start("printf 'half a li''ne'; until [ -e go ]; do sleep 0.05; done")
    operator.until(lambda: b"half a line" in operator.log)
    (operator.folder / "go").touch()
    assert process.wait(60) == 0


def test_a_task_that_traps_sigterm_and_exits_0_fails_and_leaves_no_process(operator):
    stubborn = "(trap '' TERM; echo $BASHPID > child; exec sleep 600 >/dev/null 2>&1) &"
    process = operator.start(f"trap 'echo cleaned up; exit 0' TERM; {stubborn} wait")
    operator.until(lambda: (operator.folder / "child").exists() and (operator.folder / "child").read_text())
    process.terminate()
    assert process.wait(60) == 1
    assert operator.finish["result"].items() >= {"outcome": "failed", "reason": "Terminated"}.items()
    assert b"\ncleaned up\n" in operator.log
    operator.until(lambda: not is_running((operator.folder / "child").read_text()))


def test_a_lost_claim_stops_the_task(operator):
    operator.script["log"] = iter([lambda: operator.until((operator.folder / "pid").exists) or 410])
    operator.script["finish"] = repeat(410)
    assert operator.run("echo $$ > new; mv new pid; sleep 600") == 1
    assert not is_running((operator.folder / "pid").read_text())


def test_a_time_out_ends_the_command(operator):
    assert operator.run("sleep 600", timeout_seconds=0.2) == 1
    assert operator.finish["result"]["reason"] == "TimedOut"


def test_a_refused_result_becomes_a_failure(operator):
    operator.script["finish"] = iter([422])
    assert operator.run("true") == 1
    assert operator.finish["result"]["message"] == "The result was refused: no"


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ("p={{ conn.db.password }}; printf ${p:0:4}; sleep 0.1; echo ${p:4}", {}),
        ("echo $AIRFLOW_CONN_DB", {"AIRFLOW_CONN_DB": "postgres://ada:hunter2x@db"}),
        ("echo $AIRFLOW_VAR_API_KEY", {"AIRFLOW_VAR_API_KEY": "hunter2x"}),
        ("echo {{ conn.db.password }}{{ conn.db.extra_dejson[conn.db.password] }}", {}),
    ],
    ids=["split over two writes", "connection in the environment", "variable in the environment", "in an error"],
)
def test_a_secret_is_in_neither_log_nor_the_result(operator, command, env):
    operator.run(command, env=env)
    assert b"***" in operator.log
    assert "hunt" not in f"{operator.output} {operator.log} {operator.finish['result']}"


def test_a_command_longer_than_an_argument_may_be_runs(operator):
    assert operator.run(f": {'x' * 200_000}; echo done") == 0
    assert operator.finish["xcoms"] == {"return_value": '"done"'}
