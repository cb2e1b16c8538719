from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from dagpod.store.migrate import migrate
from dagpod.store.tables import metadata


def test_the_migrations_yield_the_schema_and_can_run_again(database):
    migrate(database)
    with database.begin() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
