"""Column types that behave alike on Postgres and SQLite."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

type Record = sa.Row[*tuple[Any, ...]]

Key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Json = sa.JSON(none_as_null=True)


class Time(sa.TypeDecorator[datetime]):
    """Always read back in UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Prose(sa.TypeDecorator[str]):
    """A message that may quote anything: cut to a readable length, less what Postgres cannot store."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value[:4000].replace("\0", "").encode(errors="replace").decode()


class Duration(FunctionElement[float]):
    """Seconds from a row's start_date to its end_date."""

    inherit_cache = True


@compiles(Duration)
def _duration(*_: Any, **__: Any) -> str:
    return "extract(epoch from end_date - start_date)"


@compiles(Duration, "sqlite")
def _sqlite_duration(*_: Any, **__: Any) -> str:
    return "(julianday(end_date) - julianday(start_date)) * 86400"
