"""The log of a try: that of each of its processes, one after the other. Any part of it costs only its own size."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa

from dagpod.model.states import FINISHED
from dagpod.server.operations import instances
from dagpod.server.visit import Visit
from dagpod.store import logs
from dagpod.store.columns import Record
from dagpod.store.database import Database
from dagpod.wire import limits


@dataclass(frozen=True, slots=True)
class Log:
    """As far as it had been written when it was opened."""

    instance: Record
    try_number: int
    launches: list[Record]

    @property
    def size(self) -> int:
        return sum(launch.log_size for launch in self.launches)

    @property
    def complete(self) -> bool:
        """Whether the try will write no more."""
        row = self.instance
        goes_on = (
            self.try_number == row.try_number and row.state not in FINISHED and (row.continuing or not row.try_number)
        )
        return not goes_on and all(launch.settled for launch in self.launches)

    def read(self, connection: sa.Connection, start: int, end: int) -> bytes:
        parts = []
        for launch in self.launches:
            if start < launch.log_size and end > 0:
                parts.append(logs.read(connection, launch.id, max(start, 0), min(end, launch.log_size)))
            start, end = start - launch.log_size, end - launch.log_size
        return b"".join(parts)

    def stream(self, database: Database, start: int) -> Iterator[str]:
        """In whole lines, unless one is very long. No transaction stays open while a slow reader takes them."""
        decoder, held = codecs.getincrementaldecoder("utf-8")("replace"), ""
        for offset in range(start, self.size, limits.MIB):
            with database.begin() as connection:
                text = held + decoder.decode(self.read(connection, offset, offset + limits.MIB))
            cut = text.rfind("\n") + 1 or len(text)
            yield text[:cut]
            held = text[cut:]
        yield held + decoder.decode(b"", final=True)


def of(visit: Visit, instance: instances.Listed, try_number: int | None) -> Log:
    """By default the latest try's."""
    visit.require("get", "pods/log")
    number = instance.try_of(try_number)
    return Log(instance.row, number, [launch for launch in instance.launches if launch.try_number == number])
