"""Airflow 3's own client, which checks each answer against Airflow's schema, at the real server."""

from datetime import UTC, datetime

import pytest

from tests.support.served import wait_until
from tests.support.shop import ORDERS, furnish

AIRFLOW_VERSION = 3
RUN = "shop", "first"


@pytest.fixture
def c(airflow_client):
    return airflow_client


@pytest.fixture
def session(c, served):
    furnish(served)
    return c.ApiClient(c.Configuration(host=f"{served.url}/ns/default", access_token="admin"))


def status_of(c, call, *arguments):
    with pytest.raises(c.ApiException) as caught:
        call(*arguments)
    return caught.value.status


def test_dags_are_listed_read_and_paused(c, session):
    dags, tasks = c.DAGApi(session), c.TaskApi(session)
    page = dags.get_dags(limit=2, offset=1, order_by=["-dag_id"])
    assert ([dag.dag_id for dag in page.dags], page.total_entries) == (["report", "monthly"], 5)
    assert [dag.dag_id for dag in dags.get_dags(tags=["sales"]).dags] == ["shop"]
    assert [dag.dag_id for dag in dags.get_dags(paused=True, dag_id_pattern="%LY").dags] == [
        "daily",
        "hourly",
        "monthly",
    ]
    assert dags.get_dag_tags().tags == ["sales"]
    assert dags.get_dag("daily").timetable_summary == "@daily"
    details = dags.get_dag_details("shop")
    assert (details.params["size"]["value"], details.dag_run_timeout) == (1, "PT1H")
    assert dags.patch_dag("shop", c.DAGPatchBody(is_paused=True), update_mask=["is_paused"]).is_paused
    assert [dag.is_paused for dag in dags.patch_dags(c.DAGPatchBody(is_paused=False), dag_id_pattern="sho").dags] == [
        False
    ]
    assert [task.task_id for task in tasks.get_tasks("shop").tasks] == ["extract", "load", "part"]
    assert tasks.get_task("shop", "extract").downstream_task_ids == ["part"]
    assert status_of(c, dags.get_dag, "nothing") == 404
    (error,) = c.ImportErrorApi(session).get_import_errors().import_errors
    assert c.ImportErrorApi(session).get_import_error(error.import_error_id).filename == "broken.py"
    assert c.MonitorApi(session).get_health().scheduler.status == "healthy"
    assert c.VersionApi(session).get_version().version


def test_a_run_is_triggered_read_mended_and_deleted(c, session):
    runs, instances, assets = c.DagRunApi(session), c.TaskInstanceApi(session), c.AssetApi(session)
    body = c.TriggerDAGRunPostBody(dag_run_id="first", logical_date=None, conf={"size": 7}, note="by hand")
    assert runs.trigger_dag_run("shop", body).triggering_user_name == "admin"
    assert status_of(c, runs.trigger_dag_run, "shop", body) == 409
    wait_until(lambda: runs.get_dag_run(*RUN).state == "failed")
    assert runs.get_dag_runs("~", state=["failed"]).dag_runs[0].note == "by hand"
    assert runs.get_list_dag_runs_batch("~", c.DAGRunsBatchBody(dag_ids=["report"])).total_entries == 0

    assert instances.get_task_instances(*RUN).total_entries == 4
    failed = instances.get_task_instances_batch("~", "~", c.TaskInstancesBatchBody(state=["failed"]))
    assert [each.task_id for each in failed.task_instances] == ["load"]
    assert [each.map_index for each in instances.get_mapped_task_instances(*RUN, "part").task_instances] == [0, 1]
    assert instances.get_mapped_task_instance(*RUN, "part", 1).state == "success"
    assert "안녕 7" in instances.get_task_instance(*RUN, "extract").rendered_fields["bash_command"]
    log = instances.get_log(*RUN, "extract", 1)
    assert "it's 안녕 7" in [line.event for line in log.content.actual_instance]
    xcoms = c.XComApi(session)
    assert [entry.key for entry in xcoms.get_xcom_entries(*RUN, "extract").xcom_entries] == ["return_value"]
    raw = xcoms.get_xcom_entry_without_preload_content("shop", "extract", "first", "return_value")
    assert c.XComResponseNative.from_json(raw.data).value == "it's 안녕 7"

    preview = instances.post_clear_task_instances("shop", c.ClearTaskInstancesBody())
    assert [(each.task_id, each.state) for each in preview.task_instances] == [("load", "failed")]
    c.VariableApi(session).post_variable(c.VariableBody(key="mended", value="yes"))
    instances.post_clear_task_instances("shop", c.ClearTaskInstancesBody(dry_run=False, dag_run_id="first"))
    wait_until(lambda: runs.get_dag_run(*RUN).state == "success")
    tries = instances.get_task_instance_tries(*RUN, "load").task_instances
    assert [(each.try_number, each.state) for each in tries] == [(1, "failed"), (2, "success")]
    assert instances.get_task_instance_try_details(*RUN, "load", 1).state == "failed"

    (report,) = wait_until(lambda: runs.get_dag_runs("report").dag_runs)
    (event,) = runs.get_upstream_asset_events("report", report.dag_run_id).asset_events
    assert (event.uri, event.source_task_id, event.created_dagruns[0].dag_id) == (ORDERS, "load", "report")
    (asset,) = assets.get_assets().assets
    assert assets.get_asset(asset.id).scheduled_dags[0].dag_id == "report"
    assets.create_asset_event(c.CreateAssetEventsBody(asset_id=asset.id, extra={"rows": 3}))
    assert assets.get_asset_events(asset_id=asset.id).total_entries == 2
    wait_until(lambda: runs.get_dag_runs("report").total_entries == 2)

    marked = instances.patch_task_instance(*RUN, "load", c.PatchTaskInstanceBody(new_state="failed"))
    assert [each.state for each in marked.task_instances] == ["failed"]
    assert runs.patch_dag_run(*RUN, c.DAGRunPatchBody(state="success")).state == "success"
    runs.delete_dag_run(*RUN)
    assert status_of(c, runs.get_dag_run, *RUN) == 404
    trail = c.EventLogApi(session).get_event_logs(dag_id="shop").event_logs
    assert [entry.event for entry in trail] == ["trigger", "clear", "mark", "mark_run", "delete_run"]


def test_variables_connections_and_pools_are_made_changed_and_deleted(c, session):
    variables, connections, pools = c.VariableApi(session), c.ConnectionApi(session), c.PoolApi(session)
    variables.post_variable(c.VariableBody(key="a/b", value="one", description="kept"))
    assert status_of(c, variables.post_variable, c.VariableBody(key="a/b", value="two")) == 409
    variables.patch_variable("a/b", c.VariableBody(key="a/b", value="two"), update_mask=["value"])
    assert [(each.value, each.description) for each in variables.get_variables().variables] == [("two", "kept")]
    variables.delete_variable("a/b")
    assert status_of(c, variables.get_variable, "a/b") == 404

    connections.post_connection(c.ConnectionBody(connection_id="db", conn_type="postgres", password="pw", schema="s"))
    connections.patch_connection(
        "db", c.ConnectionBody(connection_id="db", conn_type="x", port=1), update_mask=["port"]
    )
    (found,) = connections.get_connections().connections
    assert (found.conn_type, found.password, found.port, found.var_schema) == ("postgres", "***", 1, "s")
    connections.delete_connection("db")
    assert status_of(c, connections.get_connection, "db") == 404

    pools.post_pool(c.PoolBody(name="db", slots=2))
    assert pools.patch_pool("db", c.PoolPatchBody(slots=3), update_mask=["slots"]).open_slots == 3
    assert [(pool.name, pool.slots) for pool in pools.get_pools().pools] == [("default_pool", 128), ("db", 3)]
    pools.delete_pool("db")
    assert (status_of(c, pools.get_pool, "db"), status_of(c, pools.delete_pool, "default_pool")) == (404, 400)


def test_a_backfill_is_previewed_and_run(c, session):
    backfills = c.BackfillApi(session)
    first, last = datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 3, tzinfo=UTC)
    body = c.BackfillPostBody(dag_id="daily", from_date=first, to_date=last)
    assert backfills.create_backfill_dry_run(body).total_entries == 3
    made = backfills.create_backfill(body)
    wait_until(lambda: backfills.get_backfill(made.id).completed_at)
    assert [(each.from_date, each.to_date) for each in backfills.list_backfills("daily").backfills] == [(first, last)]
    assert c.DagRunApi(session).get_dag_runs("daily", run_type=["backfill"], state=["success"]).total_entries == 3
    assert status_of(c, backfills.cancel_backfill, made.id) == 409
