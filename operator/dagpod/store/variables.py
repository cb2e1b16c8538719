"""The Variables that live in the database."""

import sqlalchemy as sa

from dagpod.model.errors import Refused
from dagpod.store.database import upsert
from dagpod.store.tables import variable
from dagpod.wire import limits


def get(connection: sa.Connection, namespace: str, key: str) -> str | None:
    value: str | None = connection.scalar(
        sa.select(variable.c.value).where(variable.c.namespace == namespace, variable.c.key == key)
    )
    return value


def get_all(connection: sa.Connection, namespace: str) -> dict[str, str]:
    rows = connection.execute(variable.select().where(variable.c.namespace == namespace).order_by(variable.c.key))
    return {row.key: row.value for row in rows}


def put(connection: sa.Connection, namespace: str, key: str, value: str, description: str | None = None) -> None:
    if not 0 < len(key) <= limits.ID_LENGTH:
        raise Refused(f"a Variable's key has 1 to {limits.ID_LENGTH} characters")
    described = {} if description is None else {"description": description}
    upsert(connection, variable, namespace=namespace, key=key, value=value, **described)


def delete(connection: sa.Connection, namespace: str, key: str) -> bool:
    return bool(
        connection.execute(variable.delete().where(variable.c.namespace == namespace, variable.c.key == key)).rowcount
    )
