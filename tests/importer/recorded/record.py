"""Has a real Airflow write a small database, and dumps it as SQL beside this file. No test needs Airflow.

    uv venv -p 3.12 /tmp/airflow2 && uv pip install -p /tmp/airflow2 apache-airflow==2.11.2 "cryptography<46"
    uv venv -p 3.13 /tmp/airflow3 && uv pip install -p /tmp/airflow3 apache-airflow
    /tmp/airflow2/bin/python tests/importer/recorded/record.py

Given the URL of an empty database, it fills that one and dumps nothing. It runs in Airflow's Python, not in ours.
"""

import base64
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from importlib.metadata import distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = next(each.version for each in distributions() if each.name in ("apache-airflow", "apache-airflow-core"))
FERNET_KEY = base64.urlsafe_b64encode(b"the key of the recorded database").decode()
DUMPED = "alembic_version connection dag dag_run dag_run_note slot_pool task_instance task_instance_note variable"


def configure(home, url, port):
    settings = {
        "DATABASE__SQL_ALCHEMY_CONN": url,
        "CORE__DAGS_FOLDER": str(HERE / "dags"),
        "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "CORE__LOAD_EXAMPLES": "False",
        "CORE__FERNET_KEY": FERNET_KEY,
        "CORE__PARALLELISM": "2",
        "CORE__HOSTNAME_CALLABLE": "platform.system",
        "CORE__EXECUTION_API_SERVER_URL": f"http://127.0.0.1:{port}/execution/",
        "API_AUTH__JWT_SECRET": FERNET_KEY * 2,
    }
    os.environ.update({f"AIRFLOW__{name}": value for name, value in settings.items()})
    os.environ.update(AIRFLOW_HOME=home, LAST_DAY="2024-01-03T00:00Z", PYTHONDONTWRITEBYTECODE="1")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def airflow(*words):
    from airflow.cli.cli_parser import get_parser

    args = get_parser().parse_args(words)
    args.func(args)


def wait_for(query, count):
    from airflow.settings import engine
    from sqlalchemy import text

    for _ in range(600):
        with engine.connect() as connection:
            if connection.scalar(text(f"SELECT count(*) FROM {query}")) >= count:
                return
        time.sleep(1)
    raise SystemExit(f"Airflow never got to {count} of {query}")


def fill(port):
    subprocess.run(["airflow", "db", "migrate"], check=True)
    airflow("pools", "set", "warehouse", "3", "창고")
    airflow("pools", "set", "default_pool", "64", "Default pool")
    airflow("pools", "set", "unlimited", "-1", "")
    airflow("variables", "set", "api_token", "s3cret-토큰", "--description", "For the API")
    airflow("variables", "set", "team/settings", '{"regions": ["eu", "us"]}')
    airflow("variables", "set", "empty", "")
    airflow(
        "connections", "add", "warehouse", "--conn-uri", "postgres://etl:p%40ss%2Fw0rd@db:5432/sales?sslmode=require"
    )
    airflow("connections", "add", "plain", "--conn-type", "http", "--conn-host", "example.org")
    services = [["scheduler", "--skip-serve-logs"]]
    if VERSION.startswith("3."):
        services += [["api-server", "--host", "127.0.0.1", "--port", str(port), "--apps", "execution"]]
    subprocess.run(["airflow", "dags", "reserialize"], check=True)
    airflow("dags", "trigger", "fan_out", "--run-id", "by_hand", "--conf", '{"reason": "검사"}')
    airflow("dags", "trigger", "ledger", "--run-id", "extra")
    with ExitStack() as running:
        for words in reversed(services):
            running.callback(running.enter_context(subprocess.Popen(["airflow", *words])).terminate)
            while words[0] == "api-server" and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(1)
        wait_for("dag_run WHERE state IN ('success', 'failed')", 8)
        wait_for("task_instance WHERE state = 'up_for_retry'", 1)
    airflow("dags", "pause", "ledger")


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if table not in DUMPED.split() and not table.startswith("sqlite_"):
                database.execute(f'DROP TABLE "{table}"')
        text = "\n".join(" ".join(line.split()) for line in database.iterdump() if '"sqlite_sequence"' not in line)
    text = text.replace(str(HERE), "/opt/airflow")
    (HERE / f"airflow{VERSION[0]}.sql").write_text(f"-- Written by Airflow {VERSION}. See record.py.\n{text}\n")


with tempfile.TemporaryDirectory() as home:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    configure(home, sys.argv[1] if sys.argv[1:] else f"sqlite:///{home}/airflow.db", port)
    fill(port)
    if not sys.argv[1:]:
        dump(f"{home}/airflow.db")
