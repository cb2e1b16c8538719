import pytest

from tests.support.postgres import temporary_postgres


@pytest.fixture(scope="session")
def postgres():
    with temporary_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def _migrated(postgres):
    from dagpod.store.database import Database
    from dagpod.store.migrate import migrate

    database = Database(postgres.url())
    migrate(database)
    yield database
    database.engine.dispose()


@pytest.fixture
def database(postgres, _migrated):
    """An empty, migrated database in a real Postgres."""
    from dagpod.store.database import Database
    from dagpod.store.tables import metadata

    with _migrated.begin() as connection:
        for table in reversed(metadata.sorted_tables):
            connection.execute(table.delete())
    database = Database(postgres.url())
    yield database
    database.engine.dispose()


@pytest.fixture
def world(database, caplog):
    from tests.support.world import World

    yield World(database)
    assert not [record.exc_text for record in caplog.get_records("call") if record.levelname == "ERROR"]


@pytest.fixture
def served(database, tmp_path_factory):
    from tests.support.served import serve

    with serve(database, tmp_path_factory.mktemp("processes")) as served:
        yield served
