"""Transactions, and the delivery of their hints to this process and to other replicas."""

import itertools
import json
import logging
import secrets
import selectors
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from dagpod.store.hints import Hint, Topic

log = logging.getLogger(__name__)

_NOTIFY = sa.text("SELECT pg_notify('dagpod', :payload)")
_POSTGRES = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "tcp_user_timeout": 30_000,
    "application_name": "dagpod",
}
# A replica that freezes inside a transaction must not keep its locks from the next leader. Its session is idle or,
# in the middle of a large answer, blocked on a write. Keepalives end the sessions of a replica whose node is lost.
_SESSION = "-c idle_in_transaction_session_timeout=12s -c tcp_user_timeout=12s -c tcp_keepalives_idle=60"


class Database:
    def __init__(self, url: str | sa.URL) -> None:
        url = sa.make_url(url) if not isinstance(url, str) else sa.make_url(url.replace("postgres://", "postgresql://"))
        self.is_postgres = url.get_backend_name() == "postgresql"
        self._turn: AbstractContextManager[Any] = nullcontext()
        if self.is_postgres:
            defaults = {key: value for key, value in _POSTGRES.items() if key not in url.query}
            self.engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg2"),
                connect_args=defaults | {"options": " ".join([_SESSION, *url.normalized_query.get("options", ())])},
                executemany_mode="values_plus_batch",
                hide_parameters=True,
                pool_size=10,
                max_overflow=10,
                pool_use_lifo=True,
            )
        else:
            # SQLite has no row locks, so transactions take turns on one connection.
            options = {"check_same_thread": False, "autocommit": False}
            self.engine = sa.create_engine(url, poolclass=sa.StaticPool, connect_args=options)
            self._turn = threading.Lock()
        self._identity = secrets.token_hex(4)
        self._subscribers: list[Callable[[Topic, int], None]] = []

    @contextmanager
    def begin(self) -> Iterator[sa.Connection]:
        hints: dict[Hint, None] = {}
        with self._turn, self.engine.begin() as connection:
            connection.info["hints"] = hints
            yield connection
            for batch in itertools.batched(hints if self.is_postgres else (), 150, strict=False):
                connection.execute(_NOTIFY, {"payload": json.dumps([self._identity, batch])})
        for hint in hints:
            self._deliver(*hint)

    def subscribe(self, subscriber: Callable[[Topic, int], None]) -> None:
        """The subscriber is called from any thread, and must return at once."""
        self._subscribers.append(subscriber)

    def listen(self, stop: threading.Event) -> None:
        """Deliver the hints of other processes until told to stop."""
        while not stop.is_set():
            try:
                self._listen_once(stop)
            except Exception as error:  # Also a pool that is used up, or a notification that is not ours.
                log.warning("Cannot listen to the database: %s", brief(error))
                stop.wait(1)

    def _listen_once(self, stop: threading.Event) -> None:
        with (
            self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection,
            selectors.DefaultSelector() as selector,  # `select.select` refuses descriptors from 1024 up.
        ):
            driver: Any = connection.connection.driver_connection
            connection.detach()
            connection.exec_driver_sql("LISTEN dagpod")
            selector.register(driver, selectors.EVENT_READ)
            while not stop.is_set():
                selector.select(1)
                driver.poll()
                while driver.notifies:
                    sender, batch = json.loads(driver.notifies.pop(0).payload)
                    for topic, key in batch if sender != self._identity else ():
                        if topic in Topic:  # A newer replica may know more topics.
                            self._deliver(Topic(topic), key)

    def _deliver(self, topic: Topic, key: int) -> None:
        for subscriber in self._subscribers:
            subscriber(topic, key)


def brief(error: Exception) -> str:
    """A database error without its statement."""
    return str(error).strip().partition("\n")[0]


def insert(connection: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can say what to do on a conflict."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def upsert(connection: sa.Connection, table: sa.Table, **values: Any) -> None:
    statement = insert(connection, table).values(values)
    changes = {name: statement.excluded[name] for name in values}
    connection.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes))
