"""Two teams' people at the REST API, through the API server's proxy, with real tokens and real RBAC."""

import base64
import ssl

import httpx
import pytest

from dagpod.kube.kinds import BACKFILL, DAG_RUN, POD, POOL, SECRET, WORKFLOW, Kind
from dagpod.wire import access, names
from tests.cluster.harness.cluster import SYSTEM, condition, holds
from tests.cluster.harness.waiting import wait_for

ACCOUNT = Kind("ServiceAccount", "v1")
RBAC = "rbac.authorization.k8s.io"
PROXY = f"/api/v1/namespaces/{SYSTEM}/services/dagpod:http/proxy"
HELLO = "tasks: [{id: hello, bash: {command: echo private words}}]"


def token_of(team, account, **spec):
    path = f"{ACCOUNT.path(team.namespace, account)}/token"
    return team.api.call("POST", path, {"spec": spec})["status"]["token"]


def member(team, role):
    """The token of a new account that has one of Kubernetes' own roles in the team's namespace."""
    metadata = {"name": f"{role}-{team.name}"}
    team.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "ServiceAccount", "namespace": team.namespace, **metadata}],
    }
    team.apply({"apiVersion": f"{RBAC}/v1", "kind": "RoleBinding", "metadata": metadata, **binding})
    return token_of(team, metadata["name"])


@pytest.fixture
def client(cluster):
    """Makes a client that shows the API server one token, and dagpod that one or another."""
    trust = ssl.create_default_context(cafile=cluster.configuration.ssl_ca_cert)
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
    made = []

    def make(namespace, token, for_dagpod=None):
        headers = {"Authorization": f"Bearer {token}", access.TOKEN_HEADER: token if for_dagpod is None else for_dagpod}
        url = f"{cluster.configuration.host}{PROXY}/ns/{namespace}"
        made.append(httpx.Client(base_url=url, headers=headers, verify=trust, timeout=60, trust_env=False))
        return made[-1]

    yield make
    for each in made:
        each.close()


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def test_a_team_reaches_its_own_namespace_and_nothing_of_another(team, other_team, client):
    team.workflow(HELLO)
    editor, stranger = member(team, "edit"), member(other_team, "edit")
    own, viewer = client("team-a", editor), client("team-a", member(team, "view"))
    dag = f"/api/v2/dags/{team.name}"
    run, instance = f"{dag}/dagRuns/first", f"{dag}/dagRuns/first/taskInstances/hello"
    ok(own.post(f"{dag}/dagRuns", json={"dag_run_id": "first"}))
    ok(own.post("/api/v2/connections", json={"connection_id": team.name, "conn_type": "ftp", "password": "hunter2"}))
    team.applied.append((SECRET, names.object_name(f"connection-{team.name}")))
    wait_for("the run to succeed", lambda: ok(own.get(run))["state"] == "success")

    reads = [dag, run, f"{instance}/logs/1", f"{instance}/xcomEntries/return_value", "/api/v2/eventLogs"]
    secret_reads = [f"/api/v2/connections/{team.name}", "/api/dagpod/connections", "/api/v2/variables"]
    assert {own.get(path).status_code for path in reads + secret_reads} == {200}
    assert {client("team-a", stranger).get(path).status_code for path in reads + secret_reads} == {403}
    assert {viewer.get(path).status_code for path in reads} == {200}
    assert {viewer.get(path).status_code for path in secret_reads} == {403}
    assert viewer.post(f"{dag}/dagRuns", json={}).status_code == 403
    assert client("team-b", stranger).get(run).status_code == 404
    assert ok(client("team-b", stranger).get("/api/dagpod/whoami"))["namespaces"] == ["team-b"]
    assert {client("team-a", editor, wrong).get(dag).status_code for wrong in ("", "nonsense")} == {401}

    assert "private words" in viewer.get(f"{instance}/logs/1").text
    pod = ok(viewer.get(f"{instance.replace('/v2/', '/dagpod/')}/pod"))
    assert pod["pod"]["node"]
    assert "Scheduled" in [event["reason"] for event in pod["events"]]
    (entry,) = ok(own.get("/api/v2/eventLogs", params={"dag_id": team.name}))["event_logs"]
    assert (entry["event"], entry["owner"]) == ("trigger", f"system:serviceaccount:team-a:edit-{team.name}")

    # The way in leads to dagpod alone.
    postgres = own.get(str(own.base_url).replace("dagpod:http", "dagpod-postgres:5432"))
    assert postgres.status_code == 403

    # A task's own token is for the task API, and names no person.
    (body,) = team.pods(workflow=team.name)
    bound = {"kind": POD.name, "apiVersion": "v1", "name": body["metadata"]["name"]}
    of_task = token_of(
        team, body["spec"]["serviceAccountName"], audiences=[f"dagpod.dev/{SYSTEM}"], boundObjectRef=bound
    )
    assert client("team-a", editor, of_task).get(dag).status_code == 401


def test_a_stand_in_has_its_rights_only_at_dagpod_and_only_with_a_token_that_no_pod_can_have(team, client):
    way_in, audiences = member(team, "view"), [access.STAND_IN_AUDIENCE]
    editor, viewer = (token_of(team, account, audiences=audiences) for account in access.STAND_INS)

    def status(token, path="/api/v2/connections", namespace="team-a"):
        return client(namespace, way_in, token).get(path).status_code

    assert (status(editor), status(viewer), status(viewer, "/api/v2/dags")) == (200, 403, 200)
    assert status(editor, "/api/v2/dags", "team-b") == 403

    plain = token_of(team, "dagpod-editor")  # What a Pod with this account has, or a Secret.
    assert status(plain, "/api/v2/dags") == 403
    direct = client("team-a", plain)
    assert direct.get(team.cluster.configuration.host + SECRET.path("team-a")).status_code == 403

    container = {"name": "never", "image": "none"}
    pod = {"serviceAccountName": "dagpod-editor", "schedulingGates": [{"name": "never"}], "containers": [container]}
    restricted = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    container["securityContext"] = restricted | {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    team.apply({"apiVersion": "v1", "kind": "Pod", "spec": pod})
    bound = {"kind": POD.name, "apiVersion": "v1", "name": team.name}
    assert status(token_of(team, "dagpod-editor", audiences=audiences, boundObjectRef=bound)) == 401


def test_what_people_change_through_the_api_is_an_object(team, client):
    http, name = client("team-a", member(team, "edit")), team.name
    team.workflow("""
        schedule: {cron: "@daily", startDate: "2024-01-01T00:00:00Z", endDate: "2024-01-01T00:00:00Z"}
        startPaused: true
        tasks: [{id: nothing, kind: empty}]
    """)
    secret = names.object_name(f"connection-{name}")
    team.applied += [(POOL, name), (SECRET, secret)]

    ok(http.post("/api/v2/pools", json={"name": name, "slots": 2}))
    assert ok(http.patch(f"/api/v2/pools/{name}", json={"slots": 5}))["slots"] == 5
    team.wait(POOL, name, "to be ready", lambda body: holds(body, "Ready") and body["spec"]["slots"] == 5)
    ok(http.delete(f"/api/v2/pools/{name}"))
    assert team.get(POOL) is None

    ok(http.put(f"/api/dagpod/connections/{name}", json={"uri": "postgres://me:p%40ss@db/sales"}))
    ok(http.patch(f"/api/v2/connections/{name}", json={"connection_id": name, "host": "new", "password": "***"}))
    data = {key: base64.b64decode(value).decode() for key, value in team.get(SECRET, secret)["data"].items()}
    assert (data["host"], data["password"]) == ("new", "p@ss")
    ok(http.delete(f"/api/v2/connections/{name}"))
    assert team.get(SECRET, secret) is None

    dates = {"from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-02T00:00:00Z"}
    backfill = ok(http.post("/api/v2/backfills", json={"dag_id": name, **dates}))["name"]
    team.applied.append((BACKFILL, backfill))
    assert team.wait(BACKFILL, backfill, "to succeed", lambda body: holds(body, "Succeeded"))["status"]["total"] == 2

    first, _ = wait_for("both runs' objects", lambda: len(found := team.runs()) == 2 and found)
    body = team.wait(
        DAG_RUN, first.name, "to succeed", lambda body: condition(body, "Succeeded").get("status") == "True"
    )
    ok(http.delete(f"/api/v2/dags/{name}/dagRuns/{body['spec']['runId']}"))
    assert team.get(DAG_RUN, first.name) is None
    assert ok(http.get(f"/api/v2/dags/{name}/dagRuns"))["total_entries"] == 1


def test_the_api_reports_what_only_an_object_knows(team, client):
    http, name = client("team-a", member(team, "edit")), team.name
    cycle = [{"id": "a", "after": ["b"], "kind": "empty"}, {"id": "b", "after": ["a"], "kind": "empty"}]
    owner = team.apply({"kind": "Workflow", "spec": {"tasks": cycle}})
    team.wait(WORKFLOW, name, "to be refused", lambda body: condition(body, "Ready").get("status") == "False")
    assert "is not ready: the tasks form a cycle" in ok(http.get(f"/api/dagpod/dags/{name}/why"))["sentence"]

    reference = {"apiVersion": owner["apiVersion"], "kind": "Workflow", "name": name, "uid": owner["metadata"]["uid"]}
    metadata = {"labels": {"dagpod.dev/connection": name}, "ownerReferences": [reference]}
    team.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"uri": "ftp://host"}})
    assert ok(http.get(f"/api/v2/connections/{name}"))["host"] == "host"
    assert "change it there" in http.delete(f"/api/v2/connections/{name}").json()["detail"]
