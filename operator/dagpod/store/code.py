"""Bundles of code, stored as the chunks that they arrive in. A namespace can only name its own."""

import itertools
from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from dagpod.model.errors import Refused
from dagpod.model.reasons import Reason
from dagpod.store.database import insert
from dagpod.store.tables import code_chunk
from dagpod.wire import limits, names

_MOST_CHUNKS = 10_000
_CHUNKS_AT_ONCE = 16


def add(connection: sa.Connection, namespace: str, data: bytes, parts: list[str], now: datetime) -> str:
    """Store a chunk under the digest of its content, which is returned."""
    digest = names.chunk_digest(data, parts)
    row = insert(connection, code_chunk).values(
        namespace=namespace, digest=digest, data=data, parts=parts, created_at=now
    )
    connection.execute(row.on_conflict_do_update(index_elements=list(code_chunk.primary_key), set_={"created_at": now}))
    return digest


def chunks_of(connection: sa.Connection, namespace: str, digest: str) -> list[str]:
    """A bundle's chunks in order. Refused if one has not arrived, or the whole is too large."""
    known: dict[str, tuple[list[str], int]] = {}
    wanted = {digest}
    while wanted:
        query = sa.select(code_chunk.c.digest, code_chunk.c.parts, sa.func.length(code_chunk.c.data))
        rows = connection.execute(query.where(code_chunk.c.namespace == namespace, code_chunk.c.digest.in_(wanted)))
        known |= {found: (parts, size) for found, parts, size in rows}
        if missing := wanted - known.keys():
            raise Refused(f"DagBundle {names.chunk_name(min(missing))} has not been applied", Reason.CODE_MISSING)
        wanted = {part for found in wanted for part in known[found][0]} - known.keys()
    order, stack, total = [], [digest], 0
    while stack:
        order.append(stack.pop())
        parts, size = known[order[-1]]
        stack += reversed(parts)
        total += size
        if total > limits.BUNDLE_BYTES or len(order) > _MOST_CHUNKS:
            raise Refused(f"the code bundle is over the limit of {limits.BUNDLE_BYTES // limits.MIB} MiB")
    return order


def read(connection: sa.Connection, namespace: str, digest: str) -> Iterator[bytes]:
    query = sa.select(code_chunk.c.digest, code_chunk.c.data).where(code_chunk.c.namespace == namespace)
    for batch in itertools.batched(chunks_of(connection, namespace, digest), _CHUNKS_AT_ONCE, strict=False):
        data = {row.digest: row.data for row in connection.execute(query.where(code_chunk.c.digest.in_(batch)))}
        yield from (data[chunk] for chunk in batch)
