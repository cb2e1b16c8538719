"""Updates to assets, and their delivery to the Workflows of the same namespace that are scheduled on them."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.engine.assets import keys_of
from dagpod.store import hints
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import asset_delivery, asset_event, asset_subscription, workflow
from dagpod.wire.messages import AssetUpdate


def record(connection: sa.Connection, namespace: str, update: AssetUpdate, now: datetime, **source: Any) -> Record:
    """As in Airflow, a DAG that is paused misses the update."""
    insert = asset_event.insert().values(namespace=namespace, timestamp=now, **update, **source)
    event = connection.execute(insert.returning(asset_event)).one()
    listening = ~(workflow.c.deleted | workflow.c.is_paused | workflow.c.suspended)
    query = sa.select(workflow.c.id).distinct().join(asset_subscription)
    query = query.where(workflow.c.namespace == namespace, listening, asset_subscription.c.key.in_(keys_of(update)))
    for workflow_id in connection.scalars(query).all():
        connection.execute(asset_delivery.insert().values(workflow_id=workflow_id, asset_event_id=event.id))
        hints.send(connection, workflow_id, Topic.WORKFLOW)
    return event


def as_update(event: Record) -> AssetUpdate:
    update = AssetUpdate(name=event.name, uri=event.uri, extra=event.extra)
    return {**update, "alias": event.alias} if event.alias else update


def waiting(connection: sa.Connection, workflow_id: int) -> list[Record]:
    return _delivered(connection, asset_delivery.c.workflow_id == workflow_id, asset_delivery.c.dag_run_id.is_(None))


def consume(connection: sa.Connection, run: Record, events: list[Record]) -> None:
    c = asset_delivery.c
    these = asset_delivery.update().where(c.workflow_id == run.workflow_id, c.asset_event_id == sa.bindparam("event"))
    connection.execute(these.values(dag_run_id=run.id), [{"event": event.id} for event in events])


def behind(connection: sa.Connection, run_pk: int) -> list[Record]:
    """The events that started a run."""
    return _delivered(connection, asset_delivery.c.dag_run_id == run_pk)


def named(connection: sa.Connection, namespace: str, name: str) -> list[Record]:
    c = asset_event.c
    query = asset_event.select().where(c.namespace == namespace, sa.or_(c.name == name, c.uri == name, c.alias == name))
    return list(connection.execute(query.order_by(c.id)))


def _delivered(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Record]:
    return list(
        connection.execute(asset_event.select().join(asset_delivery).where(*conditions).order_by(asset_event.c.id))
    )
