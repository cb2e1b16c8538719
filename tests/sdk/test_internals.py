import pytest

from dagpod.sdk.airflow_paths import internals
from tests.support.dag_files import tasks_of

SHARED = """
    from airflow import settings
    from airflow.models import DagBag, DagModel
    from airflow.utils.session import NEW_SESSION, create_session, provide_session
    from airflow.www import utils

    class Bag(DagBag):
        pass

    @provide_session
    def count(session: settings.Session | None = NEW_SESSION):
        return session.query(DagModel).count()
"""


def test_a_file_that_imports_internals_and_does_not_use_them_compiles():
    assert list(tasks_of("EmptyOperator(task_id='t')", before=SHARED)) == ["t"]


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("count()", "provide_session cannot be used, as tasks have no access to the database: use DagRun.find"),
        ("create_session()", "create_session cannot be used"),
        ("settings.Session()", "airflow.settings.Session cannot be used"),
        ("Bag()", "DagBag cannot be used, .* the REST API for others"),
        ("DagModel.is_paused", "DagModel cannot be used"),
        ("utils.UIAlert('x')", "no Airflow web server"),
    ],
)
def test_an_internal_that_is_used_gives_the_reason_and_the_alternative(use, message):
    with pytest.raises(internals.Unavailable, match=message):
        tasks_of(use, before=SHARED)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("from airflow.utils.session import nothing", "dagpod has no airflow.utils.session.nothing"),
        ("from airflow.www.utils import nothing", "dagpod has no airflow.www.utils.nothing"),
        ("from airflow.hooks.postgres_hook import PostgresHook", "add apache-airflow-providers-postgres to"),
        ("from airflow.providers.postgres.operators.postgres import PostgresOperator", "providers-postgres to"),
        ("import airflow.providers.apache.spark.hooks.spark_sql", "add apache-airflow-providers-apache-spark to"),
        ("from airflow.contrib.operators.bigquery_operator import BigQueryOperator", "providers-google to"),
    ],
)
def test_nothing_stands_in_for_another_name_and_a_missing_provider_is_named(line, message):
    with pytest.raises(ImportError, match=message):
        tasks_of(line)
