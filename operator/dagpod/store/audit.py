"""Who did what. An entry is written in the transaction of its action, and outlives what it is about."""

from datetime import datetime

import sqlalchemy as sa

from dagpod.model.base import Json
from dagpod.store.tables import audit_event


def add(
    connection: sa.Connection, namespace: str, owner: str, event: str, now: datetime, extra: Json, **subject: str | None
) -> None:
    entry = {"namespace": namespace, "owner": owner, "event": event, "timestamp": now, "extra": extra}
    connection.execute(audit_event.insert(), entry | subject)
