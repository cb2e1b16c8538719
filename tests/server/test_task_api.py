import json

import pytest
from fastapi.testclient import TestClient

from dagpod.server.app import create_app
from dagpod.server.ports import PodIdentity
from dagpod.store import actions, launches, logs, runs, variables, versions, workflows, xcoms
from dagpod.wire import limits
from tests.support.caps import capped
from tests.support.specs import spec, task


class Cluster:
    """A token is `namespace/pod`."""

    def pod(self, token):
        return PodIdentity(*token.split("/"), "uid") if "/" in token else None

    def get(self, namespace, kind, key):
        return {("other", "connection", "db"): "postgres://theirs", ("default", "variable", "fixed"): "1"}.get(
            (namespace, kind, key)
        )


@pytest.fixture
def call(world):
    with TestClient(create_app(world.database, Cluster(), Cluster())) as client:

        def post(name, bearer, body=None):
            content = body if isinstance(body, bytes) else json.dumps(body or {})
            answer = client.post(f"/task/v1/{name}", content=content, headers={"Authorization": f"Bearer {bearer}"})
            world.settle()
            return answer

        yield post


@pytest.fixture
def launch(world):
    world.register("etl", task("a", retries=1, retryDelaySeconds=0), task("b", "a"))
    world.trigger("etl", run_id="run")
    return world.launched()[0]


def claim(call, launch):
    return call("claim", f"default/{launch.pod_name}", {"secret": "s"}).json()["credential"]


def test_only_the_launchs_own_pod_can_claim(call, launch):
    assert call("claim", "nonsense", {"secret": "s"}).status_code == 401
    assert call("claim", f"other/{launch.pod_name}", {"secret": "s"}).status_code == 410
    assert claim(call, launch) == claim(call, launch)
    assert call("claim", f"default/{launch.pod_name}", {"secret": "second process"}).status_code == 410


@pytest.mark.parametrize("credential", ["", "1", "x.y", "{id}.", "{id}.wrong", "9" * 30 + ".s"])
def test_a_wrong_credential_opens_nothing(call, launch, credential):
    claim(call, launch)
    assert call("variable-get", credential.format(id=launch.id), {"key": "fixed"}).status_code == 410


def test_a_credential_ends_with_its_try_but_the_report_can_be_repeated(world, call, launch):
    credential = claim(call, launch)
    for outcome in ("success", "failed"):
        assert call("finish", credential, {"result": {"outcome": outcome}}).status_code == 200
    assert world.states(launch.run_pk)["a"] == "success"
    assert call("variable-get", credential, {"key": "fixed"}).status_code == 410


def test_a_task_sees_nothing_of_another_namespace(world, call, launch):
    def other_team(connection):
        dag = versions.resolve(connection, "other", "theirs", spec(task("a", kind="empty")))
        runs.trigger(connection, workflows.register(connection, "other", "theirs", dag, world.now), world.now)
        variables.put(connection, "other", "password", "theirs")

    world.do(other_team)
    credential = claim(call, launch)
    assert call("connection-get", credential, {"key": "db"}).json() is None
    assert call("variable-get", credential, {"key": "password"}).json() is None
    assert [run["dag_id"] for run in call("runs", credential).json()] == ["etl"]
    assert call("trigger", credential, {"dag_id": "theirs", "request_id": "r"}).status_code == 404


def test_repeated_and_overlapping_log_writes_add_each_byte_once(world, call, launch):
    credential = claim(call, launch)
    for offset, data in ((0, b"one\0"), (0, b"one\0"), (2, b"e\0two\xff"), (4, b"tw")):
        call(f"log?offset={offset}", credential, data)
    assert world.do(logs.read, launch.id) == b"one\0two\xff"
    assert world.do(logs.read, launch.id, 2, 6) == b"e\0tw"


def test_a_process_given_up_for_lost_is_told_to_stop_and_its_last_lines_are_kept(world, call, launch):
    credential = claim(call, launch)
    world.do(launches.finish, launch.id, {"outcome": "lost"}, world.now)
    assert call("log?offset=0", credential, b"still here").status_code == 410
    assert world.do(logs.read, launch.id) == b"still here"


def test_a_new_try_starts_without_the_last_ones_xcoms(world, call, launch):
    call("finish", claim(call, launch), {"result": {"outcome": "failed"}, "xcoms": {"k": "1"}})
    assert call("xcom-get", claim(call, *world.launched()), {"task_ids": ["a"]}).json() == []


def test_a_cancelled_try_writes_no_xcom(world, call, launch):
    credential = claim(call, launch)
    world.do(actions.cancel, launch.run_pk, world.now)
    call("xcom-set?key=k", credential, b"1")
    call("finish", credential, {"result": {"outcome": "success"}, "xcoms": {"k": "1"}})
    assert world.query("SELECT key FROM xcom") == []


@capped(1024)
def test_an_xcom_is_taken_at_its_limit_and_refused_above(call, launch):
    credential, value = claim(call, launch), b'"' + b"x" * (limits.XCOM_BYTES - 2) + b'"'
    assert call("xcom-set?key=k", credential, value).status_code == 200
    assert value in call("xcom-get", credential, {"key": "k"}).content
    assert call("xcom-set?key=k", credential, value + b" ").status_code == 413


def test_a_large_xcom_is_replaced_whole_by_a_smaller_or_a_larger_one(call, launch):
    credential = claim(call, launch)
    call("xcom-set?key=other", credential, b"0")
    for count in 100_000, 1, 50_000, 400_000:
        call("xcom-set?key=k", credential, json.dumps([*range(count)]).encode())
        assert [each["value"] for each in call("xcom-get", credential).json()] == [[*range(count)], 0]
        assert [each["key"] for each in call("xcom-get", credential, {"offset": 1, "limit": 1}).json()] == ["other"]


@capped(48)
def test_the_largest_xcom_is_stored_and_read_in_little_memory(world, launch, tmp_path):
    with (tmp_path / "value").open("w+b") as value, world.database.begin() as connection:
        value.truncate(limits.XCOM_BYTES)
        xcoms.put(connection, launches.get(connection, launch.id), "k", value, world.now)
        found = xcoms.find(connection, runs.get(connection, launch.run_pk), {})
        assert [sum(map(len, each.slices)) for each in found] == [limits.XCOM_BYTES]


def test_a_variable_that_a_secret_defines_cannot_be_set(call, launch):
    answer = call("variable-set", claim(call, launch), {"key": "fixed", "value": "2"})
    assert (answer.status_code, "defined by a Secret" in answer.json()["detail"]) == (409, True)


def test_text_that_postgres_cannot_store_never_blocks_a_task(world, call, launch):
    credential = claim(call, launch)
    assert call("variable-set", credential, {"key": "k", "value": "a\0b"}).status_code == 422
    assert call("finish", credential, {"result": {"outcome": "fatal", "message": "a\0b\udcff"}}).status_code == 200
    assert world.instances(launch.run_pk)["a"].message == "ab?"


def test_a_repeated_trigger_makes_one_run(world, call, launch):
    world.register("next", task("a", kind="empty"))
    credential = claim(call, launch)
    answers = [call("trigger", credential, {"dag_id": "next", "request_id": "r"}).json()["run_id"] for _ in range(2)]
    assert answers == [run.run_id for run in world.runs("next")] * 2


@pytest.mark.parametrize(
    "result",
    [
        {"outcome": "reschedule"},
        {"outcome": "deferred", "resume_at": "2030-01-01T00:00:00"},
        {"outcome": "success", "length": 2**40},
        {"outcome": "success", "assets": [{"name": "a\0", "uri": "", "extra": {}}]},
        {"outcome": "success", "assets": [{"name": "a", "uri": "\udcff", "extra": {}}]},
    ],
)
def test_a_result_that_the_scheduler_could_not_act_on_is_refused_while_the_runner_can_still_report(
    call, launch, result
):
    credential = claim(call, launch)
    assert call("finish", credential, {"result": result}).status_code in (400, 422)
    assert call("finish", credential, {"result": {"outcome": "failed"}}).status_code == 200


def test_each_instance_of_a_mapped_task_is_told_how_many_there_are(world, call):
    world.register("etl", task("each", expand={"count": 3}), task("single"))
    world.trigger("etl")
    answers = [call("claim", f"default/{launch.pod_name}", {"secret": "s" * 32}).json() for launch in world.launched()]
    counts = sorted((answer["task"]["id"], answer["instance_count"]) for answer in answers)
    assert counts == [("each", 3)] * 3 + [("single", 1)]
