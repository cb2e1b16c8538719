"""The order of an apply's writes, against a stand-in for the API server that can let another apply in between."""

import json
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from pathlib import PurePosixPath

import pytest

from dagpod.cli.applier import Applier
from dagpod.cli.readiness import wait_until_ready
from dagpod.compiler.chunks import pack_code
from dagpod.compiler.manifests import workflow_objects
from dagpod.kube.api import Api, ApiError
from dagpod.kube.kinds import DAG_BUNDLE
from dagpod.wire.bundle import File


class Server(Api):
    def __init__(self):
        self.objects = {"workflows": {}, "dagbundles": {}}
        self.versions = count()
        self.before_call = lambda: None

    def call(self, method, path, body=None, query=None, accept=None):
        self.before_call()
        plural, *name = PurePosixPath(path).parts[6:]
        objects, body = self.objects[plural], deepcopy(body)
        if method == "GET" and not name:
            return {"items": deepcopy(list(objects.values())), "metadata": {}}
        name = name[0] if name else body["metadata"]["name"]
        live = objects.get(name)
        if method == "POST" and live:
            raise ApiError(409, "already exists")
        if method != "POST" and not live:
            raise ApiError(404, f'{plural}.dagpod.dev "{name}" not found')
        if method == "GET":
            return deepcopy(live)
        if (
            live
            and body.get("preconditions", body.get("metadata"))["resourceVersion"]
            != live["metadata"]["resourceVersion"]
        ):
            raise ApiError(409, "changed")
        if method == "DELETE":
            return objects.pop(name)
        if body["spec"].get("description") == "invalid":
            raise ApiError(422, "spec.description: Invalid value")
        body["metadata"] |= {
            "uid": name,
            "resourceVersion": next(self.versions),
            "creationTimestamp": datetime.now(UTC).isoformat(),
            "generation": live["metadata"]["generation"] + (live["spec"] != body["spec"]) if live else 1,
        }
        objects[name] = body
        return deepcopy(body)


@pytest.fixture
def server():
    return Server()


def manifests(dag_id, code, **spec):
    digest, chunks = pack_code([File("a.py", code.encode(), False), File("large", bytes(100_000), False)])
    return [*chunks, *workflow_objects({"dagId": dag_id, "code": {"bundle": digest, "file": "a.py"}, **spec})]


def chunk_names(*applied):
    return {each["metadata"]["name"] for objects in applied for each in objects if each["kind"] == "DagBundle"}


def apply(server, objects):
    applier = Applier(server, "team")
    outcomes = applier.apply(objects)
    applier.prune()
    return {name: outcome.change for name, outcome in outcomes.items()}


def test_only_code_that_no_workflow_names_is_deleted(server):
    assert apply(server, manifests("a", "old") + manifests("b", "shared")) == {"a": "created", "b": "created"}
    assert apply(server, manifests("a", "new")) == {"a": "updated"}
    assert apply(server, manifests("a", "new")) == {"a": "unchanged"}
    assert server.objects["dagbundles"].keys() == chunk_names(manifests("a", "new"), manifests("b", "shared"))


@pytest.mark.parametrize("interrupted", ["a", "b"])
@pytest.mark.parametrize("step", range(18))
def test_two_applies_at_once_leave_every_workflow_its_code(server, step, interrupted):
    apply(server, manifests("a", "old"))
    # b starts to use the very code that a is giving up.
    applies = {"a": manifests("a", "new"), "b": manifests("b", "old")}
    other = applies["b" if interrupted == "a" else "a"]
    calls = count()
    server.before_call = lambda: next(calls) == step and apply(server, other)
    apply(server, applies[interrupted])
    if next(calls) <= step:  # It made fewer calls than that, so the other comes after it.
        server.before_call = lambda: None
        apply(server, other)
    assert server.objects["workflows"].keys() == {"a", "b"}
    assert server.objects["dagbundles"].keys() >= chunk_names(*applies.values())


def test_new_code_from_kubectl_gets_time_for_its_workflow_to_arrive(server):
    theirs = manifests("b", "theirs")
    for chunk in theirs[:-1]:
        server.create(DAG_BUNDLE, "team", chunk)
    apply(server, manifests("a", "ours"))
    assert server.objects["dagbundles"].keys() == chunk_names(theirs, manifests("a", "ours"))
    for chunk in server.objects["dagbundles"].values():
        chunk["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00Z"
    apply(server, manifests("a", "ours"))
    assert server.objects["dagbundles"].keys() == chunk_names(manifests("a", "ours"))


def test_an_update_drops_old_fields_and_keeps_a_suspension(server):
    apply(server, manifests("a", "old", tags=["x"]))
    server.objects["workflows"]["a"]["spec"]["suspend"] = True
    new = manifests("a", "new")
    apply(server, new)
    live = server.objects["workflows"]["a"]
    assert live["spec"] == new[-1]["spec"] | {"suspend": True}
    assert json.loads(live["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"]) == new[-1]


def test_a_refused_workflow_does_not_stop_the_others(server):
    objects = manifests("a", "x", description="invalid") + manifests("b", "x")
    assert apply(server, objects) == {"a": "refused", "b": "created"}


def condition(kind, status, reason):
    return {"type": kind, "status": status, "reason": reason, "message": "Why"}


READY = condition("Ready", "True", "Ready")


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ([(2, READY, condition("Scheduling", "True", "Active"))], (True, "")),
        ([(2, READY, condition("Scheduling", "False", "BacklogHeld"))], (True, "Why")),
        ([(1, READY), (2, condition("Ready", "False", "InvalidSpec"))], (False, "InvalidSpec: Why")),
        ([(2, condition("Ready", "False", "CodeMissing")), (2, READY)], (True, "")),
    ],
)
def test_waiting_ends_with_the_operators_word_on_this_generation(statuses, verdict):
    seen = iter([{"a": {"status": {"observedGeneration": n, "conditions": rest}}} for n, *rest in statuses])
    assert wait_until_ready(lambda: next(seen), {"a": 2}, 600) == {"a": verdict}


def test_silence_from_the_operator_is_explained():
    ready, note = wait_until_ready(lambda: {"a": {}}, {"a": 1}, 0)["a"]
    assert not ready
    assert "does it watch this namespace?" in note
