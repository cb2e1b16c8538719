"""Runs the upkeep on the leader, each chore in a thread of its own so that a slow mail server delays no sweep."""

from collections.abc import Callable
from datetime import UTC, datetime

from dagpod.kube.settings import Settings
from dagpod.kube.workqueue import WorkQueue
from dagpod.store.hints import Topic
from dagpod.store.lease import Lease
from dagpod.upkeep import sender, sweeper

_SWEEP_SECONDS = 3600
_BUDGET_SECONDS = 60
_OUTBOX_SECONDS = 60

type Chore = Callable[[datetime], float]


class Chores:
    def __init__(self, settings: Settings, lease: Lease) -> None:
        self.queue: WorkQueue[Chore] = WorkQueue(self._do, spacing=0.5, threads=3)
        self._settings, self._lease = settings, lease

    def revisit(self) -> None:
        self.queue.add(self._send)
        self.queue.add(self._keep_budget, _BUDGET_SECONDS)
        self.queue.add(self._sweep, _BUDGET_SECONDS)

    def hint(self, topic: Topic) -> None:
        if topic is Topic.OUTBOX:
            self.queue.add(self._send)

    def _do(self, chore: Chore) -> float | None:
        return None if self._lease.epoch is None else chore(datetime.now(UTC))

    def _send(self, now: datetime) -> float:
        due = sender.send_due(self._lease.begin, self._settings.alerts, now)
        return min((due - now).total_seconds(), _OUTBOX_SECONDS) if due else _OUTBOX_SECONDS

    def _keep_budget(self, now: datetime) -> float:
        sweeper.keep_log_budget(self._lease.begin, self._settings.retention, now)
        return _BUDGET_SECONDS

    def _sweep(self, now: datetime) -> float:
        return 0 if sweeper.sweep(self._lease.begin, self._settings.retention, now) else _SWEEP_SECONDS
