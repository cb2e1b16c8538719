"""Real providers in `dags test`. tests/cluster/test_providers.py has those that need a server."""

import json
import os
import sys

from tests.command import write

RECORDER = f"""#!{sys.executable}
import json, sys
from pathlib import Path
script = Path(sys.argv[sys.argv.index("-f") + 1]).read_text() if "-f" in sys.argv else None
Path(__file__ + ".json").write_text(json.dumps([sys.argv[1:], script]))
"""


def test_spark_and_hive_get_the_right_command_lines(run_dag, tmp_path):
    programs = write(tmp_path / "bin", dict.fromkeys(("spark-submit", "hive"), RECORDER))
    for program in programs.iterdir():
        program.chmod(0o755)
    body = """
        from airflow.providers.apache.hive.operators.hive import HiveOperator
        from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
        SparkSubmitOperator(
            task_id="spark",
            conn_id="spark_yarn",
            application="/jobs/rank.py",
            application_args=["--day", "{{ ds }}"],
            conf={"spark.sql.shuffle.partitions": "8"},
            executor_memory="2g",
            num_executors=3,
            name="rank",
        )
        HiveOperator(task_id="hive", hql="tidy.hql", schema="sales", hiveconf_jinja_translate=True)
    """
    connections = {
        "spark_yarn": {"conn_type": "spark", "host": "yarn", "extra": {"queue": "nightly"}},
        "hive_cli_default": {"conn_type": "hive_cli", "extra": {"use_beeline": False}},
    }
    files = {"tidy.hql": "ALTER TABLE orders DROP PARTITION (day = '${hiveconf:ds}');"}
    run_dag(body, connections=connections, files=files, env={"PATH": f"{programs}:{os.environ['PATH']}"})

    spark, _ = json.loads((programs / "spark-submit.json").read_text())
    assert " ".join(spark) == (
        "--master yarn --conf spark.sql.shuffle.partitions=8 --num-executors 3 --executor-memory 2g "
        "--name rank --queue nightly /jobs/rank.py --day 2025-03-04"
    )
    hive, script = json.loads((programs / "hive.json").read_text())
    assert script.split("\n")[:2] == ["USE sales;", "ALTER TABLE orders DROP PARTITION (day = '2025-03-04');"]
    assert hive[:-2:2] == ["-hiveconf"] * len(hive[:-2:2])
    assert {"airflow.ctx.dag_id=d", "airflow.ctx.task_id=hive"} <= set(hive)


def test_old_and_new_sql_operators_share_a_database(run_dag, tmp_path):
    body = """
        from airflow.hooks.base import BaseHook
        from airflow.operators.sqlite_operator import SqliteOperator
        from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
        from airflow.sensors.sql import SqlSensor

        @task.sql(conn_id="books")
        def decorated():
            return "SELECT count(*), '{{ ds }}' FROM t"

        @task
        def by_type():
            return type(BaseHook.get_hook("books")).__name__

        (
            SqliteOperator(task_id="make", sql="CREATE TABLE t (x)")
            >> SqliteOperator.partial(task_id="fill").expand(sql=[f"INSERT INTO t VALUES ({x})" for x in (1, 2)])
            >> [
                SQLExecuteQueryOperator(task_id="read", conn_id="books", sql="above.sql", parameters="{'least': 1}"),
                SqlSensor(task_id="deferred", conn_id="books", sql="SELECT count(*) FROM t", deferrable=True),
                decorated(),
                by_type(),
            ]
        )
    """
    xcoms = run_dag(
        body,
        arguments="default_args={'sqlite_conn_id': 'books'}",
        connections={"books": {"conn_type": "sqlite", "host": str(tmp_path / "books.db")}},
        files={"above.sql": "SELECT x, '{{ ds }}' FROM t WHERE x > :least"},
    )
    assert xcoms["read"] == xcoms["decorated"] == {"return_value": [[2, "2025-03-04"]]}
    assert xcoms["by_type"] == {"return_value": "SqliteHook"}
