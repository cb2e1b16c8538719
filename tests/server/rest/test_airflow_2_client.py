"""Airflow 2's own client, which checks each answer against Airflow's schema, at the real server."""

import ast
import importlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.support.served import wait_until
from tests.support.shop import ORDERS, furnish

AIRFLOW_VERSION = 2
RUN = "shop", "first"


@pytest.fixture
def c(airflow_client):
    modules = [importlib.import_module(f"airflow_client.client.{name}") for name in ("apis", "models")]
    return SimpleNamespace(**vars(airflow_client) | vars(modules[0]) | vars(modules[1]))


@pytest.fixture
def session(c, served):
    furnish(served)
    return c.ApiClient(c.Configuration(host=f"{served.url}/api/v1"), "Authorization", "Bearer admin")


def status_of(c, call, *arguments):
    with pytest.raises(c.ApiException) as caught:
        call(*arguments)
    assert json.loads(caught.value.body).keys() == {"detail", "status", "title", "type"}
    return caught.value.status


def test_dags_are_listed_read_and_paused(c, session):
    dags = c.DAGApi(session)
    page = dags.get_dags(limit=2, offset=1, order_by="-dag_id")
    assert ([dag.dag_id for dag in page.dags], page.total_entries) == (["report", "monthly"], 5)
    assert [dag.dag_id for dag in dags.get_dags(tags=["sales"]).dags] == ["shop"]
    assert dags.get_dag("daily").schedule_interval.value == "@daily"
    assert dags.get_dag("hourly").schedule_interval.seconds == 3600
    assert dags.get_dag_details("shop").params["size"]["value"] == 1
    assert dags.patch_dag("shop", c.DAG(is_paused=True), update_mask=["is_paused"]).is_paused
    assert [dag.is_paused for dag in dags.patch_dags("sho", c.DAG(is_paused=False)).dags] == [False]
    assert [task.task_id for task in dags.get_tasks("shop").tasks] == ["extract", "load", "part"]
    assert dags.get_task("shop", "extract").downstream_task_ids == ["part"]
    assert status_of(c, dags.get_dag, "nothing") == 404
    (error,) = c.ImportErrorApi(session).get_import_errors().import_errors
    assert c.ImportErrorApi(session).get_import_error(error.import_error_id).filename == "broken.py"
    assert c.MonitoringApi(session).get_health().scheduler.status.value == "healthy"
    assert c.MonitoringApi(session).get_version().version


def test_a_run_is_triggered_read_mended_and_deleted(c, session):
    dags, runs, instances = c.DAGApi(session), c.DAGRunApi(session), c.TaskInstanceApi(session)
    date = datetime(2024, 1, 1, tzinfo=UTC)
    body = c.DAGRun(dag_run_id="first", execution_date=date, conf={"size": 7})
    assert runs.post_dag_run("shop", body).logical_date == date
    assert status_of(c, runs.post_dag_run, "shop", body) == 409
    wait_until(lambda: runs.get_dag_run(*RUN).state.value == "failed")
    assert runs.get_dag_runs("~", state=["failed"], execution_date_lte=date).total_entries == 1
    assert runs.get_dag_runs_batch(c.ListDagRunsForm(dag_ids=["report"])).total_entries == 0
    assert runs.set_dag_run_note(*RUN, c.SetDagRunNote(note="seen")).note == "seen"

    assert instances.get_task_instances(*RUN).total_entries == 4
    failed = instances.get_task_instances_batch(c.ListTaskInstanceForm(state=[c.TaskState("failed")]))
    assert [each.task_id for each in failed.task_instances] == ["load"]
    assert [each.map_index for each in instances.get_mapped_task_instances(*RUN, "part").task_instances] == [0, 1]
    assert instances.get_mapped_task_instance(*RUN, "part", 1).state.value == "success"
    ((host, text),) = ast.literal_eval(instances.get_log(*RUN, "extract", 1, full_content=True).content)
    assert "\nit's 안녕 7\n" in text
    assert host == instances.get_task_instance(*RUN, "extract").hostname
    xcoms = c.XComApi(session)
    assert [entry.key for entry in xcoms.get_xcom_entries(*RUN, "extract").xcom_entries] == ["return_value"]
    assert xcoms.get_xcom_entry(*RUN, "extract", "return_value").value == "it's 안녕 7"

    preview = dags.post_clear_task_instances("shop", c.ClearTaskInstances())
    assert [each.task_id for each in preview.task_instances] == ["load"]
    c.VariableApi(session).post_variables(c.Variable(key="mended", value="yes"))
    dags.post_clear_task_instances("shop", c.ClearTaskInstances(dry_run=False, dag_run_id="first"))
    wait_until(lambda: runs.get_dag_run(*RUN).state.value == "success")
    assert instances.get_task_instance_try_details(*RUN, "load", 1).state.value == "failed"

    datasets = c.DatasetApi(session)
    (report,) = wait_until(lambda: runs.get_dag_runs("report").dag_runs)
    (event,) = runs.get_upstream_dataset_events("report", report.dag_run_id).dataset_events
    assert (event.dataset_uri, event.source_task_id) == (ORDERS, "load")
    (dataset,) = datasets.get_datasets().datasets
    assert datasets.get_dataset(ORDERS).consuming_dags[0].dag_id == "report"
    datasets.create_dataset_event(c.CreateDatasetEvent(dataset_uri=ORDERS))
    assert datasets.get_dataset_events(dataset_id=dataset.id).total_entries == 2

    flags = dict.fromkeys(("include_upstream", "include_downstream", "include_future", "include_past"), False)
    marking = c.UpdateTaskInstancesState(
        task_id="load", execution_date=date.isoformat(), new_state=c.UpdateTaskState("failed"), dry_run=False, **flags
    )
    assert [each.task_id for each in dags.post_set_task_instances_state("shop", marking).task_instances] == ["load"]
    instances.patch_task_instance(*RUN, "load", c.UpdateTaskInstance(new_state=c.UpdateTaskState("skipped")))
    assert instances.get_task_instance(*RUN, "load").state.value == "failed"  # That was a dry run.
    assert runs.update_dag_run_state(*RUN, c.UpdateDagRunState(state="success")).state.value == "success"
    runs.delete_dag_run(*RUN)
    assert status_of(c, runs.get_dag_run, *RUN) == 404


def test_variables_connections_and_pools_are_made_changed_and_deleted(c, session):
    variables, connections, pools = c.VariableApi(session), c.ConnectionApi(session), c.PoolApi(session)
    variables.post_variables(c.Variable(key="a", value="one"))
    variables.post_variables(c.Variable(key="a", value="two"))
    assert variables.get_variable("a").value == "two"
    assert variables.patch_variable("a", c.Variable(key="a", value="three")).value == "three"
    assert [each.key for each in variables.get_variables().variables] == ["a"]
    variables.delete_variable("a")
    assert status_of(c, variables.get_variable, "a") == 404

    connections.post_connection(c.Connection(connection_id="db", conn_type="postgres", password="pw"))
    assert "password" not in connections.patch_connection("db", c.Connection(port=1), update_mask=["port"])
    assert [(each.conn_type, each.port) for each in connections.get_connections().connections] == [("postgres", 1)]
    connections.delete_connection("db")
    assert status_of(c, connections.get_connection, "db") == 404

    pools.post_pool(c.Pool(name="db", slots=2))
    assert pools.patch_pool("db", c.Pool(name="db", slots=3)).open_slots == 3
    assert [(pool.name, pool.slots) for pool in pools.get_pools().pools] == [("default_pool", 128), ("db", 3)]
    pools.delete_pool("db")
    assert status_of(c, pools.get_pool, "db") == 404
