"""Pools, copied from their objects."""

import sqlalchemy as sa

from dagpod.store import hints
from dagpod.store.database import upsert
from dagpod.store.hints import Topic
from dagpod.store.tables import pool


def put(connection: sa.Connection, namespace: str, name: str, slots: int, description: str | None = None) -> None:
    """-1 slots is no limit."""
    upsert(connection, pool, namespace=namespace, name=name, slots=slots, description=description)
    hints.send(connection, 0, Topic.POOLS)


def delete(connection: sa.Connection, namespace: str, name: str) -> None:
    connection.execute(pool.delete().where(pool.c.namespace == namespace, pool.c.name == name))
    hints.send(connection, 0, Topic.POOLS)


def slots(connection: sa.Connection) -> dict[tuple[str, str], int]:
    """By namespace and name."""
    return {(row.namespace, row.name): row.slots for row in connection.execute(pool.select())}
