"""Task logs. Each write says where it starts, so that one which is repeated adds nothing."""

import itertools

import sqlalchemy as sa

from dagpod.store.columns import Record
from dagpod.store.tables import launch, log_chunk
from dagpod.wire import limits

# Runners cut their own logs at the limit. This is for whatever else holds a credential.
_MOST_BYTES = limits.LOG_BYTES + 16 * limits.MIB
_RECOVERED = b"\n[The Pod ended before it had sent all of its log. Kubernetes kept these last lines.]"
_RESIZE = launch.update().where(launch.c.id == sa.bindparam("launch"))
_INSERT = log_chunk.insert()


def append(connection: sa.Connection, row: Record, offset: int, data: bytes) -> None:
    """`row` is the launch, locked."""
    fresh = data[max(0, row.log_size - offset) :]
    start = max(offset, row.log_size)
    if fresh and not row.log_deleted and start + len(fresh) <= _MOST_BYTES:
        connection.execute(_INSERT, {"launch_id": row.id, "start": start, "data": fresh})
        connection.execute(_RESIZE, {"launch": row.id, "log_size": start + len(fresh)})


def recover(connection: sa.Connection, row: Record, last_output: str) -> None:
    """Add those of a dead process's last lines that it did not get to send."""
    stored = read(connection, row.id, max(0, row.log_size - 16 * limits.KIB))
    lines = last_output.encode(errors="replace").splitlines()
    if missing := list(itertools.dropwhile(stored.__contains__, lines)):
        append(connection, row, row.log_size, b"\n".join([_RECOVERED, *missing, b""]))


def read(connection: sa.Connection, launch_id: int, start: int = 0, end: int = _MOST_BYTES) -> bytes:
    """The bytes from `start` up to `end`."""
    c = log_chunk.c
    own = c.launch_id == launch_id
    first = sa.select(sa.func.coalesce(sa.func.max(c.start), 0)).where(own, c.start <= start).scalar_subquery()
    rows = connection.execute(sa.select(c.start, c.data).where(own, c.start >= first, c.start < end).order_by(c.start))
    return b"".join(row.data[max(0, start - row.start) : end - row.start] for row in rows)
