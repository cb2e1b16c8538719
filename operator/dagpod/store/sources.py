"""What DagSources' Pods have reported. Any replica takes a report, and the leader acts on it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.store import hints
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.store.tables import code_chunk, dag_source, import_error
from dagpod.wire.sources import Compiled, FileError

_LIGHT = [column for column in dag_source.c if column is not dag_source.c.compiled]


def ensure(connection: sa.Connection, namespace: str, name: str) -> Record:
    row = connection.execute(sa.select(*_LIGHT).filter_by(namespace=namespace, name=name)).first()
    return (
        row or connection.execute(dag_source.insert().values(namespace=namespace, name=name).returning(*_LIGHT)).one()
    )


def of_pod(connection: sa.Connection, namespace: str, uid: str) -> Record | None:
    return connection.execute(sa.select(*_LIGHT).filter_by(namespace=namespace, pod_uid=uid)).first()


def names(connection: sa.Connection, source_id: int | None = None) -> list[Record]:
    query = sa.select(dag_source.c.namespace, dag_source.c.name)
    return list(connection.execute(query if source_id is None else query.filter_by(id=source_id)))


def compiled(connection: sa.Connection, row: Record) -> Compiled | None:
    found: Compiled | None = connection.scalar(sa.select(dag_source.c.compiled).filter_by(id=row.id))
    return found


def update(connection: sa.Connection, row: Record, **values: Any) -> Record:
    return connection.execute(dag_source.update().filter_by(id=row.id).values(values).returning(*_LIGHT)).one()


def report(connection: sa.Connection, row: Record, **values: Any) -> None:
    """Writes nothing if the Pod has been replaced since the row was read."""
    connection.execute(dag_source.update().filter_by(id=row.id, pod_uid=row.pod_uid).values(values))
    hints.send(connection, row.id, Topic.SOURCE)


def remove(connection: sa.Connection, namespace: str, name: str) -> None:
    connection.execute(dag_source.delete().filter_by(namespace=namespace, name=name))
    connection.execute(import_error.delete().filter_by(namespace=namespace, source=name))


def missing_chunks(connection: sa.Connection, namespace: str, digests: list[str], now: datetime) -> list[str]:
    """Those that are stored count as new, since a Workflow is about to name them."""
    stored = code_chunk.update().where(code_chunk.c.namespace == namespace, code_chunk.c.digest.in_(digests))
    return sorted(set(digests) - set(connection.scalars(stored.values(created_at=now).returning(code_chunk.c.digest))))


def set_errors(connection: sa.Connection, row: Record, errors: Iterable[FileError], now: datetime) -> None:
    """One row for each file. It keeps its time for as long as it keeps its text."""
    lines = defaultdict(list)
    for error in errors:
        place = f"{error['file']}:{error['line']}" if error["line"] else error["file"]
        lines[error["file"]].append(f"{place}: {error['message']}")
    wanted = {file: "\n".join(texts) for file, texts in lines.items()}
    own = {"namespace": row.namespace, "source": row.name}
    for old in connection.execute(import_error.select().filter_by(**own)).all():
        if wanted.get(old.filename) == old.stacktrace:
            del wanted[old.filename]
        else:
            connection.execute(import_error.delete().filter_by(id=old.id))
    for file, text in wanted.items():
        connection.execute(import_error.insert().values(**own, filename=file, stacktrace=text, timestamp=now))
