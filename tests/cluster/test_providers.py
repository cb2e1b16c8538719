"""Unchanged provider code doing real work in Pods, from an image that is ours plus one line."""

import getpass
import json
import os
import shutil
import subprocess
from contextlib import ExitStack, closing
from email import message_from_bytes
from pathlib import Path
from urllib.request import urlopen

import psycopg2

from tests.cluster.harness.team import PRELUDE
from tests.cluster.harness.tools import ROOT, command
from tests.command import write
from tests.support.postgres import temporary_postgres
from tests.support.providers import BIN, free_port, run, serving

IMAGE = "localhost/dagpod-providers:dev"
DOCKERFILE = """\
FROM localhost/dagpod-python:dev
COPY requirements.txt constraints.txt ./
RUN dagpod pip install -r requirements.txt -c constraints.txt -- --quiet --no-compile-bytecode
"""
# As a team on Airflow 2 has it.
REQUIREMENTS = "apache-airflow[celery,postgres,s3,ssh]==2.10.5\napache-airflow-providers-cncf-kubernetes\n"

# A DAG for each, so that a Pod imports only the provider that it uses.
BODIES = {
    "sql": """
        from airflow.operators.postgres_operator import PostgresOperator
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        @task
        def hook():
            database = PostgresHook("warehouse")
            database.run("CREATE TABLE people (name text)")
            database.insert_rows("people", [("O'Neil",), ("민준",)])

        hook()
        SQLExecuteQueryOperator(task_id="new", conn_id="warehouse", sql="load.sql")
        PostgresOperator(task_id="old", postgres_conn_id="warehouse", sql="SELECT '{{ ds_nodash }}' AS day INTO old")
    """,
    "s3": """
        @task
        def upload():
            from airflow.providers.amazon.aws.hooks.s3 import S3Hook
            store = S3Hook("store")
            store.create_bucket("reports")
            store.load_string("a,b", "daily/1.csv", "reports", acl_policy="public-read")
            assert store.list_keys("reports", prefix="daily/") == ["daily/1.csv"]

        upload()
    """,
    "http": """
        from airflow.providers.http.sensors.http import HttpSensor
        HttpSensor(task_id="wait", http_conn_id="site", endpoint="ready-{{ ds }}")
    """,
    "ssh": """
        from airflow.providers.ssh.operators.ssh import SSHOperator
        SSHOperator(task_id="write", ssh_conn_id="box", command="echo {{ ds }} > " + OVER_SSH, cmd_timeout=120)
    """,
    "mail": """
        from airflow.providers.smtp.operators.smtp import EmailOperator
        EmailOperator(task_id="tell", to="team@example.com", subject="Done {{ ds }}", html_content="<b>Hi</b>")
    """,
    "pod": """
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        KubernetesPodOperator(
            task_id="start",
            pod={"serviceAccountName": "dagpod-pod-operator"},
            image="localhost/dagpod-bash:dev",
            cmds=["bash", "-c", 'echo "the day is $DAY"'],
            env_vars={"DAY": "{{ ds }}"},
            startup_check_interval_seconds=1,
            startup_timeout_seconds=240,
            security_context={"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            container_security_context={"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        )
    """,
}


def build_image(folder):
    write(folder, {"Dockerfile": DOCKERFILE, "requirements.txt": REQUIREMENTS})
    shutil.copy(ROOT / "requirements/providers.txt", folder / "constraints.txt")
    has_docker = command("scripts/cluster", "which").stdout.strip() == "kind"
    command(
        *(["docker", "build"] if has_docker else ["buildah", "build", "--isolation", "chroot"]), "-t", IMAGE, folder
    )
    command("scripts/cluster", "load", IMAGE)


def start_sshd(servers, host, folder):
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / key], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    port = free_port(host)
    options = f"ListenAddress={host}:{port} AuthorizedKeysFile={folder}/user.pub StrictModes=no PidFile=none"
    options += " PasswordAuthentication=no KbdInteractiveAuthentication=no"
    words = "/usr/sbin/sshd", "-D", "-f", os.devnull, "-h", folder / "host", *(f"-o{each}" for each in options.split())
    servers.enter_context(serving(host, port, *words))
    extra = {"private_key": (folder / "user").read_text(), "host_key": (folder / "host.pub").read_text().strip()}
    return {"conn_type": "ssh", "host": host, "port": port, "login": getpass.getuser(), "extra": extra}


def start_s3(servers, host):
    port = free_port(host)
    servers.enter_context(serving(host, port, BIN / "moto_server", "--host", host, "--port", str(port)))
    extra = {"endpoint_url": f"http://{host}:{port}", "region_name": "us-east-1"}
    return {"conn_type": "aws", "login": "dummy-key", "password": "dummy-secret", "extra": extra}


def start_smtp(servers, host, mailbox):
    port = free_port(host)
    words = "--nosetuid", "--listen", f"{host}:{port}", "--class", "aiosmtpd.handlers.Mailbox", mailbox
    servers.enter_context(serving(host, port, BIN / "aiosmtpd", *words))
    extra = {"disable_ssl": True, "disable_tls": True, "from_email": "dags@example.com"}
    return {"conn_type": "smtp", "host": host, "port": port, "extra": extra}


def test_providers_reach_real_servers_from_pods(cluster, team, witness, tmp_path):
    host = cluster.host_ip
    build_image(tmp_path / "image")
    with ExitStack() as servers:
        postgres = servers.enter_context(temporary_postgres(host=host))
        connections = {
            "warehouse": {"conn_type": "postgres", "host": host, "port": postgres.port, "login": "postgres"},
            "site": {"conn_type": "http", "host": witness.url},
            "store": start_s3(servers, host),
            "box": start_sshd(servers, host, tmp_path),
            "smtp_default": start_smtp(servers, host, tmp_path / "mail"),
        }
        variables = {f"AIRFLOW_CONN_{name.upper()}": json.dumps(fields) for name, fields in connections.items()}
        secret = {"apiVersion": "v1", "kind": "Secret", "stringData": variables}
        team.apply(secret)
        start = f"{PRELUDE}OVER_SSH = {str(tmp_path / 'over-ssh')!r}\n"
        files = {
            **{f"{name}_dag.py": f"{start}with DAG('{team.name}-{name}'):{body}" for name, body in BODIES.items()},
            "load.sql": "CREATE TABLE loaded AS SELECT '{{ ds }}' AS day",
            "dagpod.toml": f'[pod]\nimage = "{IMAGE}"\nenvFrom = [{{secretRef = {{name = "{team.name}"}}}}]\n',
        }
        compiled = run("dagpod", "compile", write(team.folder, files), "-o", "json")
        assert (compiled.returncode, "warning" in compiled.stderr) == (0, False), compiled.stderr
        for manifest in json.loads(compiled.stdout)["items"]:
            team.apply(manifest)
        workflows = {name: team.wait_until_ready(f"{team.name}-{name}")["metadata"]["name"] for name in BODIES}

        runs = {name: team.trigger(each, logicalDate="2025-03-04T00:00:00Z") for name, each in workflows.items()}
        for each in runs.values():
            each.ends("success")

        with closing(psycopg2.connect(postgres.url())) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT * FROM loaded UNION SELECT * FROM old UNION SELECT * FROM people")
            assert {text for (text,) in cursor} == {"2025-03-04", "20250304", "O'Neil", "민준"}
        assert urlopen(connections["store"]["extra"]["endpoint_url"] + "/reports/daily/1.csv").read() == b"a,b"
    assert witness.calls == ["ready-2025-03-04"]
    assert (tmp_path / "over-ssh").read_text() == "2025-03-04\n"
    [mail] = (message_from_bytes(file.read_bytes()) for file in (tmp_path / "mail/new").iterdir())
    assert (mail["To"], mail["Subject"]) == ("team@example.com", "Done 2025-03-04")
    assert "the day is 2025-03-04" in runs["pod"].stored_log("start")
