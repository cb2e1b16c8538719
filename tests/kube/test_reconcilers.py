import base64
import itertools
from datetime import UTC, datetime

import pytest

from dagpod.engine.selection import Selection
from dagpod.kube.kinds import BACKFILL, DAG_BUNDLE, DAG_RUN, POD, POOL, WORKFLOW
from dagpod.store import actions, runs, workflows
from dagpod.wire import names
from tests.support.specs import task

EMPTY = [task("a", kind="empty")]
LEAF = names.chunk_digest(b"code", [])
ROOT = names.chunk_digest(b"", [LEAF])
RANGE = {"workflow": "flow", "from": "2025-01-01T00:00:00Z", "to": "2025-01-03T00:00:00Z"}


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_objects_may_arrive_in_any_order(rig, order):
    objects = [
        (DAG_BUNDLE, names.chunk_name(LEAF), {"data": base64.b64encode(b"code").decode()}),
        (DAG_BUNDLE, names.chunk_name(ROOT), {"parts": [LEAF]}),
        (WORKFLOW, "flow", {"tasks": EMPTY, "code": {"bundle": ROOT, "file": "dag.py"}}),
        (DAG_RUN, "run", {"workflow": "flow"}),
    ]
    for kind, name, spec in (objects[position] for position in order):
        rig.apply(kind, name, **spec)
    assert rig.verdict(DAG_RUN, "run") == ("True", "Succeeded")


@pytest.mark.parametrize(("data", "reason"), [("AAAA", "DigestMismatch"), ("A", "InvalidSpec")])
def test_a_bundle_whose_data_is_not_what_its_name_says_is_not_stored(rig, data, reason):
    rig.apply(DAG_BUNDLE, names.chunk_name(LEAF), data=data)
    assert rig.verdict(DAG_BUNDLE, names.chunk_name(LEAF)) == ("False", reason)
    assert rig.sql("SELECT * FROM code_chunk") == []


@pytest.mark.parametrize(
    "spec",
    [
        {"schedule": {"cron": "61 * * * *"}},
        {"tasks": [task("a", "a")]},
        {"tasks": [task("a", expand={"product": [{"size": 1}]})]},
        {"dagId": "nul\0"},
    ],
)
def test_an_invalid_update_says_so_and_leaves_the_last_good_version(rig, spec):
    rig.apply(WORKFLOW, "flow", tasks=EMPTY)
    rig.apply(WORKFLOW, "flow", **spec)
    assert rig.verdict(WORKFLOW, "flow") == ("False", "InvalidSpec")
    assert rig.apply(DAG_RUN, "run", workflow="flow")["status"]["tasks"] == {"success": 1}
    assert rig.server.warnings == [("Workflow", "InvalidSpec")]


def test_a_workflow_that_asks_for_mail_with_no_server_says_so(rig):
    ready, _, alerting = rig.apply(WORKFLOW, "flow", tasks=[task("a", alerts={"email": ["a@example.org"]})])["status"][
        "conditions"
    ]
    assert (ready["status"], alerting["type"], alerting["reason"]) == ("True", "Alerting", "NoMailServer")


def test_a_name_that_is_too_long_for_a_dag_id_is_refused(rig):
    rig.apply(WORKFLOW, "x" * 253)
    assert rig.verdict(WORKFLOW, "x" * 253) == ("False", "InvalidSpec")


def test_a_run_waits_for_an_update_whose_code_is_on_its_way(rig):
    rig.apply(WORKFLOW, "flow", tasks=EMPTY)
    rig.apply(WORKFLOW, "flow", tasks=[*EMPTY, task("b", kind="empty")], code={"bundle": LEAF, "file": "dag.py"})
    rig.apply(DAG_RUN, "run", workflow="flow")
    assert rig.verdict(DAG_RUN, "run") == ("Unknown", "WorkflowNotFound")
    rig.apply(DAG_BUNDLE, names.chunk_name(LEAF), data=base64.b64encode(b"code").decode())
    assert rig.get(DAG_RUN, "run")["status"]["progress"] == "2/2"


def test_a_second_workflow_with_a_dag_id_takes_over_only_when_the_first_is_gone(rig):
    first = rig.apply(WORKFLOW, "first", dagId="Same")
    rig.apply(WORKFLOW, "second", dagId="Same")
    assert rig.verdict(WORKFLOW, "second") == ("False", "DuplicateDagId")
    rig.server.delete(WORKFLOW, first)
    rig.settle()
    assert rig.verdict(WORKFLOW, "second") == ("True", "Ready")


def test_a_refused_run_starts_once_it_is_corrected_but_not_by_itself(rig):
    rig.apply(WORKFLOW, "flow", tasks=EMPTY, params={"n": {"required": True}})
    rig.apply(DAG_RUN, "run", workflow="flow")
    rig.apply(WORKFLOW, "flow", tasks=EMPTY)
    rig.settle(seconds=301)
    assert rig.verdict(DAG_RUN, "run") == ("False", "InvalidConf")
    rig.apply(DAG_RUN, "run", workflow="flow", conf={"n": 1})
    assert rig.verdict(DAG_RUN, "run") == ("True", "Succeeded")


def test_a_cancel_that_stays_in_the_spec_does_not_cancel_a_run_that_is_cleared(rig):
    rig.apply(WORKFLOW, "flow", tasks=[task("a")])
    rig.apply(DAG_RUN, "run", workflow="flow")
    rig.apply(DAG_RUN, "run", workflow="flow", cancel=True)
    assert (rig.verdict(DAG_RUN, "run"), rig.all(POD)) == (("False", "Cancelled"), [])
    ((run_pk,),) = rig.sql("SELECT id FROM dag_run")
    with rig.database.begin() as connection:
        actions.clear(connection, run_pk, Selection(), datetime.now(UTC))
    rig.settle(seconds=301)
    assert (rig.verdict(DAG_RUN, "run"), len(rig.all(POD))) == (("Unknown", "Running"), 1)


def test_a_run_is_not_cancelled_by_a_view_that_lacks_its_object(rig):
    rig.apply(WORKFLOW, "flow", tasks=[task("a")])
    rig.deliver(rig.apply(DAG_RUN, "run", workflow="flow"), deleted=True)
    rig.settle()
    assert rig.sql("SELECT state FROM dag_run") == [("running",)]


@pytest.mark.parametrize(("kind", "name"), [(DAG_RUN, "run"), (WORKFLOW, "flow")])
def test_a_delete_that_the_operator_missed_cancels_the_run(rig, kind, name):
    rig.apply(WORKFLOW, "flow", tasks=[task("a")])
    rig.apply(DAG_RUN, "run", workflow="flow")
    rig.server.delete(kind, rig.get(kind, name))
    rig.restart()
    rig.settle(seconds=5)
    assert (rig.sql("SELECT reason FROM dag_run"), rig.all(POD)) == ([("Cancelled",)], [])


def test_only_the_operators_own_finished_runs_are_pruned_and_one_applied_again_does_not_run(rig):
    rig.apply(WORKFLOW, "flow", tasks=EMPTY)
    rig.apply(DAG_RUN, "by-hand", workflow="flow")
    for run_id in "old", "new":
        with rig.database.begin() as connection:
            runs.trigger(connection, workflows.find(connection, "default", "flow"), datetime.now(UTC), run_id=run_id)
        rig.settle()
    (old,) = (body for body in rig.all(DAG_RUN) if body["spec"].get("runId") == "old")
    rig.sql("UPDATE dag_run SET end_date = end_date - interval '1 hour'")
    rig.settle(seconds=61)
    assert {body["status"]["runId"] for body in rig.all(DAG_RUN)} == {"by-hand", "new"}

    again = rig.apply(DAG_RUN, old["metadata"]["name"], **old["spec"])
    assert again["status"]["startTime"] == old["status"]["startTime"]
    assert len(rig.sql("SELECT id FROM dag_run")) == 3


def test_after_a_restore_no_run_or_interval_runs_again(rig):
    schedule = {"cron": "@daily", "intervals": "Elapsed", "startDate": "2020-01-01T00:00:00Z"}
    rig.apply(WORKFLOW, "flow", tasks=EMPTY, schedule=schedule)
    rig.apply(DAG_RUN, "by-hand", workflow="flow")
    assert len(rig.sql("SELECT id FROM dag_run")) == 2
    rig.sql("DELETE FROM workflow")
    for _ in range(2):
        rig.restart()
        rig.settle(seconds=301)
    assert rig.sql("SELECT id FROM dag_run") == []
    assert rig.verdict(WORKFLOW, "flow", "Scheduling") == ("False", "DatabaseBehind")


def test_a_run_that_ended_after_the_backup_does_not_go_on_after_a_restore(rig):
    box = {"image": "any"}
    rig.apply(WORKFLOW, "flow", tasks=[task("a", container=box), task("b", "a", container=box)])
    rig.apply(DAG_RUN, "run", workflow="flow")
    ended = {"state": "success", "endTime": datetime.now(UTC).isoformat()}
    rig.server.patch(DAG_RUN, rig.get(DAG_RUN, "run"), {"op": "add", "path": "/status", "value": ended})
    rig.exit(*rig.all(POD))
    rig.sql("UPDATE lease SET expires_at = now()")
    rig.restart()
    rig.settle()
    assert rig.sql("SELECT state, reason FROM dag_run") == [("success", "DatabaseBehind")]
    assert rig.sql("SELECT task_id FROM launch") == [("a",)]


def test_giving_an_object_another_dag_id_is_not_taken_for_a_restore(rig):
    schedule = {"cron": "@daily", "intervals": "Elapsed", "startDate": "2020-01-01T00:00:00Z"}
    for dag_id in "old", "new":
        rig.apply(WORKFLOW, "flow", dagId=dag_id, tasks=EMPTY, schedule=schedule)
    assert rig.sql("SELECT dag_id FROM dag_run ORDER BY id") == [("old",), ("new",)]


def test_the_status_of_a_wide_failure_is_bounded(rig):
    rig.apply(WORKFLOW, "flow", tasks=[task(f"t{n}", container={"image": "any"}) for n in range(12)])
    rig.apply(DAG_RUN, "run", workflow="flow")
    for pod in rig.all(POD):
        rig.exit(pod, code=1, phase="Failed")
    rig.settle()
    status = rig.get(DAG_RUN, "run")["status"]
    assert (status["tasks"], len(status["failures"])) == ({"failed": 12}, 10)


def test_of_two_pools_with_one_name_the_second_counts_only_when_the_first_is_gone(rig):
    first = rig.apply(POOL, "a", name="Big_Pool", slots=1)
    second = rig.apply(POOL, "b", name="Big_Pool", slots=2)
    assert rig.verdict(POOL, "b") == ("False", "DuplicatePool")
    for body, left in (first, [("Big_Pool", 2)]), (second, []):
        rig.server.delete(POOL, body)
        rig.settle()
        assert rig.sql("SELECT name, slots FROM pool") == left


def test_a_pool_shows_its_slots_in_use_and_its_queue(rig):
    rig.apply(POOL, "p", slots=3)
    rig.apply(WORKFLOW, "flow", tasks=[task(name, pool="p", poolSlots=2) for name in "abc"])
    rig.apply(DAG_RUN, "run", workflow="flow")
    status = rig.get(POOL, "p")["status"]
    assert (status["used"], status["waiting"]) == (2, 2)


def test_a_backfill_goes_on_after_a_restart_and_is_cancelled_by_its_deletion(rig):
    rig.apply(
        WORKFLOW, "flow", suspend=True, schedule={"cron": "@daily"}, tasks=[task("a", container={"image": "any"})]
    )
    backfill = rig.apply(BACKFILL, "fill", maxActiveRuns=1, **RANGE)
    rig.exit(*rig.all(POD))
    rig.restart()
    rig.settle()
    status = rig.get(BACKFILL, "fill")["status"]
    assert [status[count] for count in ("total", "succeeded", "running", "pending")] == [3, 1, 1, 1]

    rig.server.delete(BACKFILL, backfill)
    rig.settle()
    assert rig.sql("SELECT reason FROM dag_run ORDER BY id") == [("Succeeded",), ("Cancelled",)]


def test_a_backfill_of_a_workflow_with_no_schedule_is_refused(rig):
    rig.apply(WORKFLOW, "flow", tasks=EMPTY)
    rig.apply(BACKFILL, "fill", **RANGE)
    assert rig.verdict(BACKFILL, "fill") == ("False", "InvalidSpec")


@pytest.mark.parametrize("kind", [WORKFLOW, DAG_RUN, POOL])
def test_a_deleted_object_is_soon_asked_for_no_more(rig, kind):
    rig.apply(WORKFLOW, "gone", tasks=EMPTY)
    rig.apply(DAG_RUN, "gone", workflow="gone")
    rig.apply(POOL, "gone", slots=1)
    rig.server.delete(kind, rig.get(kind, "gone"))
    rig.settle()
    rig.server.reads.clear()
    rig.settle()
    assert rig.server.reads == []
