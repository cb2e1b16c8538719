from contextlib import closing

import pytest
import sqlalchemy as sa

from dagpod.importer.source import Source, Unreadable


@pytest.fixture
def in_postgres(airflow3, postgres):
    """The recorded rows, in a Postgres whose sessions are not in UTC."""
    admin = sa.create_engine(postgres.url().replace("postgresql", "postgresql+psycopg2"), isolation_level="AUTOCOMMIT")
    recorded, copy = sa.create_engine(airflow3.url), sa.create_engine(admin.url.set(database="airflow"))
    with admin.connect() as connection:
        connection.exec_driver_sql("CREATE DATABASE airflow")
        connection.exec_driver_sql("ALTER DATABASE airflow SET timezone = 'Asia/Seoul'")
    with recorded.connect() as reading, copy.begin() as writing:
        writing.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        for name in (inspector := sa.inspect(reading)).get_table_names():
            kinds = {column["name"]: column["type"].as_generic() for column in inspector.get_columns(name)}
            columns = (
                sa.Column(key, sa.DateTime(True) if isinstance(kind, sa.DateTime) else kind)
                for key, kind in kinds.items()
            )
            (table := sa.Table(name, sa.MetaData(), *columns)).create(writing)
            for row in reading.execute(table.select()).mappings():
                writing.execute(table.insert(), dict(row))
    recorded.dispose()
    copy.dispose()
    yield postgres.url("airflow")
    with admin.connect() as connection:
        connection.exec_driver_sql("DROP DATABASE airflow WITH (FORCE)")
    admin.dispose()


def test_postgres_gives_what_sqlite_does(airflow3, in_postgres, tmp_path):
    airflow3.apply(tmp_path)
    airflow3.copy()
    report = airflow3.copy(in_postgres.replace("postgresql", "postgresql+asyncpg"))
    assert {entry for entry in report.values() if isinstance(entry, str)} == {"unchanged"}
    assert [report[dag_id]["unchanged"] for dag_id in ("fan_out", "ledger", "on_totals", "stuck")] == [1, 4, 1, 3]


def test_the_database_itself_refuses_a_write_on_our_connection(airflow3, in_postgres):
    for url in (airflow3.url, in_postgres):
        with (
            closing(Source(url)) as source,
            pytest.raises(Unreadable, match=r"read-?only"),
            source.snapshot() as connection,
        ):
            connection.exec_driver_sql("DELETE FROM variable")


def test_an_import_leaves_the_file_and_its_folder_as_they_were(airflow2, tmp_path):
    airflow2.apply(tmp_path)
    before = airflow2.path.read_bytes(), sorted(tmp_path.iterdir())
    airflow2.copy()
    assert (airflow2.path.read_bytes(), sorted(tmp_path.iterdir())) == before


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "give the URL"),
        ("user:hunter2@host", "expected a URL such as"),
        ("sqlite:///{folder}/absent.db", "absent.db: no such file"),
        ("sqlite:///{folder}/text", "file is not a database"),
        ("{dagpod}", "not an Airflow database: it has no table dag"),
        ("{absent}", 'database "absent" does not exist'),
        ("oracle+cx_oracle://user:hunter2@localhost/x", "needs the driver cx_Oracle"),
        ("nothing://user:hunter2@localhost/x", "no such kind of database"),
    ],
)
def test_a_source_that_cannot_be_read_is_one_line_without_its_password(airflow2, postgres, tmp_path, url, cause):
    (tmp_path / "text").write_text("no database, but long enough to be looked at" * 10)
    url = url.format(folder=tmp_path, dagpod=postgres.url(), absent=postgres.url("absent").replace("@", ":hunter2@"))
    result = airflow2.run(AIRFLOW__DATABASE__SQL_ALCHEMY_CONN=url)
    assert result.status == 1 and cause in result.stderr
    assert "hunter2" not in result.stderr and len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "absent.db").exists()


def test_too_old_an_airflow_and_an_unknown_dag_are_refused(airflow2):
    assert "Airflow has no DAG 'leger'. Did you mean 'ledger'?" in airflow2.run("--dag", "leger").stderr
    airflow2.change("ALTER TABLE task_instance RENAME run_id TO execution_date")
    assert "an Airflow from 2.3 to 3.4" in airflow2.run().stderr
