"""An Airflow database, opened so that it cannot be written to, whatever its version's columns are.

Only SELECT is ever sent, and nothing is committed. Postgres, MySQL and SQLite are also told to refuse a write.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from dagpod.store.columns import Time

_NEEDED = ("dag", "dag_run", "task_instance", "slot_pool", "variable", "connection")
# Columns that only some versions have. Any other that is missing is an error, and not a silent gap.
_OPTIONAL = ("run_after", "triggering_user_name", "rendered_map_index")
_RENAMED = {"logical_date": "execution_date", "map_index": "region_index"}
_NOTES = ("dag_run_note", "task_instance_note")


class Unreadable(Exception):
    """The message names the cause, and holds no secret."""


class Source:
    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        with self.snapshot() as connection:
            inspector = sa.inspect(connection)
            if missing := [name for name in _NEEDED if not inspector.has_table(name)]:
                raise Unreadable(f"this is not an Airflow database: it has no table {missing[0]}")
            self.tables = {name: _table(inspector, name) for name in _NEEDED + _NOTES if inspector.has_table(name)}
        for name in ("run_id", "map_index"):  # Before anything is imported.
            self.column("task_instance", name)

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise Unreadable(f"cannot read Airflow's database: {' '.join(str(error.orig).split())}") from None

    def close(self) -> None:
        self._engine.dispose()

    def column(self, table: str, name: str) -> sa.Label[Any]:
        columns = self.tables[table].c
        found = columns.get(name, columns.get(_RENAMED.get(name, name)))
        if found is None and name not in _OPTIONAL:
            raise Unreadable(f"{table} has no column {name}: expected the database of an Airflow from 2.3 to 3.4")
        return (sa.null() if found is None else found).label(name)

    def select(self, table: str, names: str) -> sa.Select[*tuple[Any, ...]]:
        return sa.select(*(self.column(table, name) for name in names.split()))


def _table(inspector: sa.Inspector, name: str) -> sa.TableClause:
    def column(found: sa.engine.interfaces.ReflectedColumn) -> sa.ColumnClause[Any]:
        return sa.column(found["name"], Time() if isinstance(found["type"], sa.DateTime) else found["type"])

    return sa.table(name, *map(column, inspector.get_columns(name)))


def _engine(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text.strip())
        match url.get_backend_name():
            case "postgresql" | "postgres":  # With our driver, whichever Airflow uses.
                options = {"postgresql_readonly": True, "isolation_level": "REPEATABLE READ"}
                url = url.set(drivername="postgresql+psycopg2", query={"connect_timeout": "20", **url.query})
                return sa.create_engine(url, execution_options=options)
            case "sqlite":
                path = Path(url.database or "").expanduser().absolute()
                if not path.is_file():
                    raise Unreadable(f"{path}: no such file")
                return sa.create_engine(
                    sa.URL.create("sqlite", database=path.as_uri(), query={"mode": "ro", "uri": "1"})
                )
            case "mysql" | "mariadb":
                engine = sa.create_engine(url)
                sa.event.listen(engine, "connect", _prepare_mysql)
                return engine
        return sa.create_engine(url)
    except sa.exc.NoSuchModuleError as error:
        raise Unreadable(f"SQLAlchemy has no such kind of database: {error}") from None
    except sa.exc.ArgumentError, ValueError:
        raise Unreadable("expected a URL such as postgresql://USER@HOST/airflow or sqlite:///airflow.db") from None
    except ImportError as error:
        raise Unreadable(f"this URL needs the driver {error.name}: install it beside dagpod") from None


def _prepare_mysql(connection: Any, _: object) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET SESSION TRANSACTION READ ONLY")
        cursor.execute("SET time_zone = '+00:00'")
