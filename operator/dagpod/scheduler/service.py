"""The scheduler as one of several replicas: it runs while this process holds the lease."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import sqlalchemy as sa

from dagpod.scheduler import metrics
from dagpod.scheduler.launcher import Launcher
from dagpod.scheduler.lookahead import Lookahead
from dagpod.scheduler.scheduler import Scheduler
from dagpod.store.database import Database, brief
from dagpod.store.hints import Topic
from dagpod.store.lease import Lease, NotLeader

log = logging.getLogger(__name__)

_RENEW_SECONDS = 2


class Service:
    """`on_term(True)` is called before the Launcher is used in a new term, and `on_term(False)` when one ends."""

    def __init__(
        self,
        database: Database,
        lease: Lease,
        launcher: Launcher,
        on_term: Callable[[bool], None],
        *,
        max_active_tasks: int,
        lookahead: Lookahead | None = None,
    ) -> None:
        self._database, self._lease, self._on_term = database, lease, on_term
        self._new_scheduler = partial(
            Scheduler, launcher=launcher, max_active_tasks=max_active_tasks, lookahead=lookahead
        )
        self._scheduler: Scheduler | None = None
        self._epoch: int | None = None
        database.subscribe(self._hint)

    def run(self, stop: threading.Event) -> None:
        """Until `stop` is set. Then the lease is given up, so that another replica can take over at once."""
        threading.Thread(target=self._database.listen, args=(stop,), name="listener", daemon=True).start()
        keeper = threading.Thread(target=self._keep_lease, args=(stop,), name="lease", daemon=True)
        keeper.start()
        while not stop.is_set():
            if (epoch := self._epoch) is None:
                stop.wait(0.2)
                continue
            log.info("Leading, under epoch %d", epoch)
            self._on_term(True)
            self._lead(epoch, stop)
            self._on_term(False)
        keeper.join()
        with suppress(sa.exc.SQLAlchemyError):
            self._lease.release()

    def _lead(self, epoch: int, stop: threading.Event) -> None:
        scheduler = self._scheduler = self._new_scheduler(partial(self._lease.begin, epoch), epoch=epoch)
        while self._epoch == epoch and not stop.is_set():
            try:
                scheduler.work()
                if self._epoch == epoch:
                    scheduler.rest()
            except NotLeader:
                stop.wait(0.2)  # The keeper is about to find the same.
            except sa.exc.SQLAlchemyError as error:
                log.warning("Cannot schedule: %s", brief(error))
                stop.wait(1)
        self._scheduler = None

    def _keep_lease(self, stop: threading.Event) -> None:
        renewed = time.monotonic()
        while not stop.is_set():
            try:
                self._set_epoch(self._lease.keep())
                renewed = time.monotonic()
            except sa.exc.SQLAlchemyError as error:
                log.warning("Cannot keep the lease: %s", brief(error))
                if time.monotonic() - renewed > self._lease.duration.total_seconds():
                    self._set_epoch(None)
            stop.wait(_RENEW_SECONDS)
        self._set_epoch(None)

    def _set_epoch(self, epoch: int | None) -> None:
        if epoch != self._epoch:
            self._epoch = epoch
            metrics.LEADING.set(epoch is not None)
            self._hint(Topic.POOLS, 0)  # Anything on the agenda ends the scheduler's rest.

    def _hint(self, topic: Topic, key: int) -> None:
        if scheduler := self._scheduler:
            scheduler.agenda.add(topic, key)
