"""Make the answer key again from real Airflow.

    python record.py AIRFLOW2_PYTHON AIRFLOW3_PYTHON CONFORMANCE_DIR [--only KIND] [--match GLOB]

Each interpreter needs apache-airflow (2.11 and 3.3) and time-machine. The inputs of every case are
read from the JSON files in CONFORMANCE_DIR and the results are written back beside them. To add a
case, add its inputs and run this again. Set RECORD_LOG to a file name to keep Airflow's output.
"""

import argparse
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from http.client import HTTPConnection
from pathlib import Path

HERE = Path(__file__).parent


@contextmanager
def airflow_home(python):
    """A fresh SQLite-backed Airflow home. Yields its folder, environment and log file."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        env = {k: v for k, v in os.environ.items() if not k.startswith("AIRFLOW")} | {
            "AIRFLOW_HOME": home,
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
            "AIRFLOW__CORE__FERNET_KEY": "",  # 2.11 cannot encrypt with the newest cryptography package.
            "SCARF_ANALYTICS": "false",
            "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
            "TZ": "UTC",
        }
        with open(os.environ.get("RECORD_LOG") or os.devnull, "a") as log:
            subprocess.run([python, "-m", "airflow", "db", "migrate"], env=env, stdout=log, stderr=log, check=True)
            yield Path(home), env, log


def answers(port):
    """A task that starts before the API server does would be recorded as failed."""
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/execution/health")
        return bool(connection.getresponse())
    return False


@contextmanager
def services(python, env, log):
    """A real scheduler; for Airflow 3 also the API server, on loopback, and the DAG processor."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env |= {
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__PARALLELISM": "2",
        # It forks, where 2.11's default executor starts an interpreter for each task.
        "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
        "_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK": "1",
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
        "AIRFLOW__SCHEDULER__SCHEDULE_AFTER_TASK_EXECUTION": "False",  # SQLite has no row locks to make it safe.
        "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
    }
    commands = [["scheduler", "--skip-serve-logs"]]
    version = [python, "-c", "import importlib.metadata as m; print(m.version('apache-airflow'))"]
    if subprocess.check_output(version, text=True).startswith("3."):
        commands = [["api-server", "--host", "127.0.0.1", "--port", str(port), "--apps", "execution"], ["dag-processor"], *commands]
    started = []
    try:
        for command in commands:
            started.append(
                subprocess.Popen([python, "-m", "airflow", *command], env=env, stdout=log, stderr=log, process_group=0)
            )
            while command[0] == "api-server" and not answers(port):
                time.sleep(1)
        yield
    finally:
        for process in started:
            process.terminate()
        for process in started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ask(python, kind, jobs, scheduler=False):
    """Returns (Airflow's version, {job name: result})."""
    with airflow_home(python) as (home, env, log), services(python, env, log) if scheduler else nullcontext():
        (home / "jobs.json").write_text(json.dumps(jobs))
        (home / "results").touch()
        command = [python, HERE / "worker.py", kind, home / "jobs.json", home / "results"]
        subprocess.run(command, env=env, stdout=log, stderr=log)
        lines = [json.loads(line) for line in (home / "results").read_text().splitlines()]
    if not lines:
        raise SystemExit(f"{kind}: nothing was recorded; set RECORD_LOG to see why")
    results = {name: result for name, _, result in lines}
    if missing := [name for name in jobs if name not in results]:
        print(f"{kind}: Airflow {lines[0][1]} stopped at {missing[0]}")
        if missing[1:]:
            results |= ask(python, kind, {name: jobs[name] for name in missing[1:]}, scheduler)[1]
    return lines[0][1], results


def dumps(value, indent=""):
    """JSON with anything short, and any flat record, on one line."""
    line = json.dumps(value, ensure_ascii=False)
    record = isinstance(value, dict) and ("run_after" in value or "map_index" in value)
    if len(line) + len(indent) <= 110 or record or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + dumps(v, inner) for v in value) + f"\n{indent}]"
    return "{\n" + ",\n".join(f"{inner}{json.dumps(k)}: {dumps(v, inner)}" for k, v in value.items()) + f"\n{indent}}}"


def write(path, value):
    path.write_text(dumps(value) + "\n")


def rules(pythons, folder, _):
    path = folder / "trigger_rules.json"
    if not path.exists():
        return
    (old_version, old), (version, new) = (ask(python, "rules", {"all": {}}) for python in pythons)
    old, new = old["all"], new["all"]
    tables = {**new["rules"], "teardown": new["teardown"]}
    old_tables = {**old["rules"], "teardown": old["teardown"]}
    differing = {
        rule: changed
        for rule, table in old_tables.items()
        if rule in tables and (changed := {k: v for k, v in table.items() if tables[rule][k] != v})
    }
    other = {
        "version": old_version,
        "missing_rules": [rule for rule in new["rules"] if rule not in old["rules"]],
        "extra_rules": {rule: table for rule, table in old["rules"].items() if rule not in new["rules"]},
        "differences": differing,
    }
    write(path, {"version": version, **new, "other_version": other})


def schedules(pythons, folder, _):
    path = folder / "schedules.json"
    cases = json.loads(path.read_text())["cases"]
    answers = dict(ask(python, "schedules", {case["id"]: case for case in cases}) for python in pythons)
    for case in cases:
        case["expected"] = {version: results[case["id"]] for version, results in answers.items()}
    write(path, {"cases": cases})


def templates(pythons, folder, _):
    path = folder / "templates.json"
    data = json.loads(path.read_text())
    jobs = {
        name: {"context": context, "templates": {c["id"]: c["template"] for c in data["cases"] if c["context"] == name}}
        for name, context in data["contexts"].items()
    }
    answers = dict(ask(python, "templates", jobs) for python in pythons)
    for name, context in data["contexts"].items():
        context["run"] = {version: results[name]["run"] for version, results in answers.items()}
    for case in data["cases"]:
        case["expected"] = {v: results[case["context"]]["results"][case["id"]] for v, results in answers.items()}
    write(path, data)


def flatten(result):
    flat = {k: v for k, v in result.items() if k not in ("task_instances", "message")}
    for ti in result.get("task_instances", []):
        name = f"{ti['task_id']}[{ti['map_index']}]"
        flat |= {f"{name}.state": ti["state"], f"{name}.tries": ti["tries"]}
        flat |= {f"{name}.xcom.{key}": value for key, value in ti["xcom"].items()}
    return flat


def differences(expected, other):
    """{what: [the expected value, the other value]}"""
    if expected["outcome"] != other["outcome"]:
        return {"outcome": [expected["outcome"], other["outcome"]]}
    a, b = flatten(expected), flatten(other)
    pairs = {key: [a.get(key, "(absent)"), b.get(key, "(absent)")] for key in a | b}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def dags(pythons, folder, options):
    paths = sorted(path for pattern in options.match or "*" for path in (folder / "expected").glob(f"{pattern}.json"))
    for python in pythons[options.major - 2 : options.major - 1] if options.major else pythons:
        jobs = {}
        for path in paths:
            case = json.loads(path.read_text())
            files = {name: (folder / "dags" / name).read_text() for name in (case["file"], *case["support_files"])}
            jobs[str(path)] = case | {"files": files, "in_process": options.in_process}
        version, results = ask(python, "dags", jobs, scheduler=not options.in_process)
        for name, result in results.items():
            store(Path(name), version, result)


def store(path, version, result):
    """Put one version's result into a case, and say what that changed."""
    case = json.loads(path.read_text())
    expected, other = case.pop("expected", None), case.pop("other_version", {})
    second = other.get("result", expected) if other else None
    other_version = other.get("airflow")
    if version[0] == case["airflow"][0]:
        before, expected, case["airflow"] = expected, result, version
    else:
        before, second, other_version = second, result, version
    if before and (changed := differences(before, result)):
        print(f"{path.stem} on {version} changed: {json.dumps(changed)}")
    if expected:
        case["expected"] = expected
    if second:
        changed = differences(expected, second) if expected else {"outcome": [None, second["outcome"]]}
        case["other_version"] = {"airflow": other_version, "agrees": not changed, "differences": changed}
        if changed:
            case["other_version"]["result"] = second
    write(path, case)


def main():
    kinds = {f.__name__: f for f in (rules, schedules, templates, dags)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pythons", nargs=2)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=kinds, action="append")
    parser.add_argument("--match", action="append", help="DAG cases: only those with such names")
    parser.add_argument("--major", type=int, choices=(2, 3), help="DAG cases: only this Airflow")
    parser.add_argument("--in-process", action="store_true", help="DAG cases: use DAG.test(), not a scheduler (quicker)")
    args = parser.parse_args()
    for kind in args.only or kinds:
        kinds[kind](args.pythons, args.folder, args)


if __name__ == "__main__":
    main()
