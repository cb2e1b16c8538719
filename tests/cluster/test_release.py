"""What the chart and the images put on the cluster."""

import json

import psycopg2
import pytest

from dagpod.kube.kinds import POD
from tests.cluster.harness.cluster import POSTGRES, SYSTEM
from tests.cluster.harness.tools import command
from tests.cluster.harness.waiting import wait_for

INSPECT = """
import importlib.metadata, importlib.util, json, os, pathlib, shutil, struct, sysconfig

def compiled(source):
    cache = pathlib.Path(importlib.util.cache_from_source(source))
    return cache.exists() and cache.read_bytes()[8:12] == struct.pack("<I", int(source.stat().st_mtime))

sources = {source for name in ("stdlib", "purelib") for source in pathlib.Path(sysconfig.get_path(name)).rglob("*.py")}
print(json.dumps({
    "user": os.getuid(),
    "sources": len(sources),
    "uncompiled": [str(source) for source in sources if not compiled(source)][:10],
    "packages": [each.name.lower() for each in importlib.metadata.distributions()],
    "programs": [name for name in ("bash", "dagpod", "git", "ssh") if shutil.which(name)],
}))
"""


@pytest.mark.parametrize(
    ("image", "programs"),
    [("operator", {"dagpod"}), ("python", {"bash", "dagpod", "git", "ssh"}), ("bash", {"bash", "dagpod"})],
)
def test_an_image_is_not_root_has_fresh_bytecode_and_holds_what_it_needs(cluster, team, image, programs):
    container = {
        "name": "inspect",
        "image": f"localhost/dagpod-{image}:dev",
        "command": ["python", "-c", INSPECT],
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    context = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    spec = {"restartPolicy": "Never", "securityContext": context, "containers": [container]}
    team.apply({"apiVersion": "v1", "kind": "Pod", "spec": spec})
    pod = team.wait(POD, team.name, "to end", lambda pod: pod["status"]["phase"] in ("Succeeded", "Failed"))

    found = json.loads(cluster.log(pod))
    assert found["user"] == 50000
    assert found["sources"] > 500 and found["uncompiled"] == []
    assert programs <= set(found["programs"])
    heavy = {"kopf", "kubernetes", "sqlalchemy", "pydantic", "fastapi"}
    assert heavy & set(found["packages"]) == (heavy if image == "operator" else set())


def test_postgres_asks_for_its_password_even_through_a_port_forward(cluster):
    with pytest.raises(psycopg2.OperationalError, match="password authentication failed"):
        cluster.connect("not the password")
    assert cluster.sql("SELECT host(inet_client_addr()) IN ('127.0.0.1', '::1')") == [(True,)]


def test_the_operator_has_no_rights_outside_its_work(cluster):
    def may(verb, resource, namespace):
        attributes = {"verb": verb, "resource": resource, "namespace": namespace}
        spec = {"user": f"system:serviceaccount:{SYSTEM}:dagpod-operator", "resourceAttributes": attributes}
        review = cluster.api.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})
        return review["status"]["allowed"]

    assert may("create", "pods", "team-a")
    assert not may("create", "pods", SYSTEM)
    assert not may("create", "pods", "kube-system")
    assert not may("list", "secrets", SYSTEM)
    assert not may("list", "secrets", "kube-system")


@pytest.mark.disruptive
def test_an_operator_killed_in_mid_run_runs_no_task_twice(cluster, team, witness):
    source = """
        from urllib.request import urlopen

        @task
        def step(name):
            urlopen(f"{WITNESS}/{name}")
            print(name, "is done")

        with DAG(NAME, default_args={"retries": 2, "retry_delay": timedelta(0)}):
            before, ends_meanwhile, outlasts, after = (step.override(task_id=name)(name) for name in STEPS)
            before >> [ends_meanwhile, outlasts] >> after
    """
    steps = ["before", "ends_meanwhile", "outlasts", "after"]
    team.dags(source, WITNESS=witness.url, STEPS=steps)
    witness.hold("ends_meanwhile")
    witness.hold("outlasts")
    run = team.trigger()
    witness.wait_for("ends_meanwhile")
    witness.wait_for("outlasts")

    killed = cluster.operator_pods()
    for pod in killed:
        cluster.kill(pod)
    witness.release("ends_meanwhile")
    successors = cluster.wait_for_operator()
    run.wait("to go on", lambda status: status["tasks"].get("success") == 2)
    witness.release("outlasts")

    run.ends()
    assert len({pod["metadata"]["uid"] for pod in killed + successors}) == len(killed + successors)
    assert sorted(witness.calls) == sorted(steps)
    assert [(row.state, row.try_number) for row in run.rows("task_instance")] == [("success", 1)] * 4
    assert len(run.launches()) == 4
    assert run.stored_log("ends_meanwhile").count("ends_meanwhile is done") == 1


@pytest.mark.disruptive
def test_the_password_the_data_and_the_workflows_survive_uninstalling(cluster, team, tmp_path):
    def helm(*words, stdin=None):
        return command("helm", "--namespace", SYSTEM, *words, stdin=stdin).stdout

    team.workflow("tasks: [{id: work, bash: {command: 'true'}}]")
    earlier = team.trigger()
    earlier.ends()
    password, values = cluster.password(), helm("get", "values", "dagpod", "--output", "yaml")

    helm("package", "charts/dagpod", "--destination", tmp_path)
    (packaged,) = tmp_path.glob("*.tgz")

    helm("uninstall", "dagpod")
    try:
        wait_for("its Pods to go", lambda: not cluster.operator_pods() and not cluster.api.get(POD, SYSTEM, POSTGRES))
    finally:
        helm("install", "dagpod", packaged, "--values", "-", "--wait", "--timeout", "8m", stdin=values)

    assert cluster.password() == password
    team.trigger().ends()
    assert earlier.states() == {"work": "success"}
    assert len(earlier.launches()) == 1
