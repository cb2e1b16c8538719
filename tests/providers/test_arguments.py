"""Old arguments reach today's classes. One process makes every case, since the imports are slow."""

import json

import pytest

from tests.command import write
from tests.support.providers import run

PRELUDE = """
from airflow import DAG
from airflow.contrib.kubernetes.volume import Volume
from airflow.contrib.kubernetes.volume_mount import VolumeMount
from airflow.contrib.operators.bigquery_operator import BigQueryOperator
from airflow.contrib.operators.gcs_to_bq import GoogleCloudStorageToBigQueryOperator as OldLoad
from airflow.contrib.operators.kubernetes_pod_operator import KubernetesPodOperator as OldPod
from airflow.operators.http_operator import SimpleHttpOperator
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from airflow.providers.docker.operators.docker import DockerOperator
from airflow.providers.postgres.operators.postgres import PostgresOperator
from airflow.providers.ssh.operators.ssh import SSHOperator

def made(operator, **arguments):
    with DAG("d", default_args=arguments.pop("defaults", {})) as dag:
        task = operator(task_id="t", **arguments)
    task.render_template_fields({"ds": "2025-03-04", "ds_nodash": "20250304", "dag": dag})
    return task

def job(**arguments):
    task = made(BigQueryOperator, **arguments)
    task.pre_execute({})
    return [task.gcp_conn_id, task.configuration]

LOAD = {"bucket": "b", "source_objects": ["o"], "destination_project_dataset_table": "d.t"}
"""
CASES = {
    "made(PostgresOperator, sql='').conn_id": "postgres_default",
    "made(PostgresOperator, sql='', postgres_conn_id='a', defaults={'postgres_conn_id': 'b'}).conn_id": "a",
    "made(PostgresOperator, sql='', defaults={'postgres_conn_id': 'b'}).postgres_conn_id": "b",
    "made(PostgresOperator, sql='', runtime_parameters={'a': '1s'}).hook_params": {"options": "-c a=1s"},
    "made(PostgresOperator, sql='', runtime_paramters={})": (
        "PostgresOperator 't' takes no argument 'runtime_paramters'; did you mean 'runtime_parameters'?"
    ),
    "made(SimpleHttpOperator, xcom_push=False).do_xcom_push": False,
    "callable(made(SimpleHttpOperator, xcom_push=False).xcom_push)": True,
    "made(OldLoad, **LOAD, bigquery_conn_id='a', google_cloud_storage_conn_id='a').gcp_conn_id": "a",
    "made(OldLoad, **LOAD, bigquery_conn_id='a', google_cloud_storage_conn_id='b')": (
        "GoogleCloudStorageToBigQueryOperator: bigquery_conn_id and google_cloud_storage_conn_id "
        "are both gcp_conn_id now, so they must agree"
    ),
    "made(OldPod, is_delete_operator_pod=False).on_finish_action": "keep_pod",
    "made(OldPod, resources={'limit_cpu': 2}).container_resources.limits": {"cpu": "2"},
    "made(OldPod, volumes=[Volume('v', {'emptyDir': {}})]).volumes[0].empty_dir is not None": True,
    "made(OldPod, volume_mounts=[VolumeMount('v', '/v', '{{ ds }}', True)]).volume_mounts[0].sub_path": "2025-03-04",
    "made(KubernetesPodOperator, resources={'request_memory': '1G'}).container_resources.requests": {"memory": "1G"},
    "made(KubernetesPodOperator, env_vars={'DAY': '{{ ds }}'}).env_vars[0].value": "2025-03-04",
    "made(SSHOperator, timeout=7).cmd_timeout": 7,
    "made(SSHOperator, cmd_timeout=3, defaults={'timeout': 7}).cmd_timeout": 3,
    "made(DockerOperator, image='i', auto_remove=True).auto_remove": "success",
    "job(sql='SELECT {{ ds }}', bigquery_conn_id='g', use_legacy_sql=False, write_disposition='WRITE_TRUNCATE', "
    "destination_dataset_table='sales.days${{ ds_nodash }}')": [
        "g",
        {
            "query": {
                "query": "SELECT 2025-03-04",
                "priority": "INTERACTIVE",
                "useLegacySql": False,
                "destinationTable": {"projectId": "shop", "datasetId": "sales", "tableId": "days$20250304"},
                "timePartitioning": {"type": "DAY"},
                "writeDisposition": "WRITE_TRUNCATE",
                "createDisposition": "CREATE_IF_NEEDED",
                "allowLargeResults": False,
            }
        },
    ],
}


@pytest.fixture(scope="module")
def answers(evaluate):
    connection = json.dumps({"conn_type": "google_cloud_platform", "extra": {"project": "shop", "is_anonymous": True}})
    code = f"""{PRELUDE}
__import__("os").environ["AIRFLOW_CONN_G"] = {connection!r}
def answer(case):
    try:
        return eval(case)
    except Exception as error:
        return str(error)
print(json.dumps({{case: answer(case) for case in given}}))
"""
    return evaluate(code, list(CASES))


def test_an_old_argument_is_passed_on_or_refused(answers):
    assert answers == CASES


def test_the_compiler_says_which_pod_operators_have_no_service_account(tmp_path):
    source = """
from airflow import DAG
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Pod
with DAG("lacks", schedule=None):
    Pod(task_id="plain")
    Pod.partial(task_id="mapped").expand(image=["a"])
    Pod(task_id="named", pod={"serviceAccountName": "mine"})
    Pod(task_id="elsewhere", kubernetes_conn_id="other_cluster")
with DAG("has", schedule=None, pod={"serviceAccountName": "mine"}):
    Pod(task_id="plain")
"""
    done = run("dagpod", "compile", write(tmp_path, {"dag.py": source}))
    [warning] = (line for line in done.stderr.splitlines() if "service account" in line)
    assert "DAG 'lacks': no service account lets the task 'plain' and 1 more start Pods" in warning
    assert done.returncode == 0
