"""The leader's lease: one row, timed by the database's clock.

Each of the leader's transactions starts with `check`, which keeps the epoch from changing until it
ends. So a leader that was frozen past its lease can write nothing. A lease that has run out is never
renewed but taken anew, even by its last holder, who thereby learns that the database may have been
changed, or restored, in between.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import sqlalchemy as sa

from dagpod.store.database import Database, insert
from dagpod.store.tables import lease

DURATION = timedelta(seconds=10)

_NOW = sa.func.clock_timestamp()
_HELD = (lease.c.epoch == sa.bindparam("held"), lease.c.holder == sa.bindparam("by"), lease.c.expires_at > _NOW)
_CHECK = sa.select(lease.c.epoch).where(*_HELD).with_for_update(read=True, key_share=True)


class NotLeader(Exception):
    pass


class Lease:
    def __init__(self, database: Database, holder: str, duration: timedelta = DURATION) -> None:
        self.epoch: int | None = None
        self.duration = duration
        self._database = database
        self._holder = holder

    def keep(self) -> int | None:
        """Renew the lease, or take it if it is free. Returns the epoch while this process leads."""
        until = _NOW + self.duration
        with self._database.begin() as connection:
            epoch = self._extend(connection, until)
            if epoch is None:
                values = {"holder": self._holder, "expires_at": until}
                take = insert(connection, lease).values(id=1, epoch=1, **values)
                take = take.on_conflict_do_update(
                    index_elements=[lease.c.id],
                    set_={"epoch": lease.c.epoch + 1, **values},
                    where=lease.c.expires_at <= _NOW,
                )
                free = not connection.scalar(sa.select(sa.exists().where(lease.c.expires_at > _NOW)))
                epoch = connection.scalar(take.returning(lease.c.epoch)) if free else None
        self.epoch = epoch
        return epoch

    def release(self) -> None:
        with self._database.begin() as connection:
            self._extend(connection, _NOW)
        self.epoch = None

    @contextmanager
    def begin(self, epoch: int | None = None) -> Iterator[sa.Connection]:
        """A transaction that only the leader can make, and only under `epoch` if that is given."""
        with self._database.begin() as connection:
            if connection.scalar(_CHECK, {"held": epoch or self.epoch, "by": self._holder}) is None:
                raise NotLeader
            yield connection

    def _extend(self, connection: sa.Connection, until: sa.ColumnElement[object]) -> int | None:
        statement = lease.update().where(*_HELD).values(expires_at=until).returning(lease.c.epoch)
        epoch: int | None = connection.scalar(statement, {"held": self.epoch, "by": self._holder})
        return epoch
