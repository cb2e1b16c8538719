"""Joins the watches, the database's hints and a slow resync to the reconcilers and the Launcher.

Every replica watches, so that a new leader starts with a full view. Only the leader acts.
"""

import asyncio
import threading
from collections.abc import Callable
from typing import Any

from dagpod.kube import kinds, labels
from dagpod.kube.api import Api
from dagpod.kube.chores import Chores
from dagpod.kube.janitor import Janitor
from dagpod.kube.launcher import PodLauncher
from dagpod.kube.mirror import Mirror, Name
from dagpod.kube.reconcilers.backfills import Backfills
from dagpod.kube.reconcilers.base import Reconciler
from dagpod.kube.reconcilers.bundles import Bundles
from dagpod.kube.reconcilers.pools import Pools
from dagpod.kube.reconcilers.runs import Runs
from dagpod.kube.reconcilers.workflows import Workflows
from dagpod.kube.settings import Settings
from dagpod.kube.sources.reconciler import Sources
from dagpod.kube.watch import watch
from dagpod.kube.workqueue import WorkQueue
from dagpod.store import objects, sources
from dagpod.store.hints import Hint, Topic
from dagpod.store.lease import Lease

_TOPICS = (Topic.UNCONFIRMED, Topic.WORKFLOW_STATUS, Topic.RUN_STATUS, Topic.BACKFILL_STATUS, Topic.SOURCE)
_HEAD_START = -60  # As a delay, it puts a key before those that were added in the last minute.
_TIDY_SECONDS = 60
_RESYNC_SECONDS = 300
_FIRST_RESYNC_SECONDS = 5  # By then the watches have listed, so the resync has little to fetch.


class Controller:
    def __init__(self, settings: Settings, api: Api, lease: Lease) -> None:
        self._settings = settings
        self._api = api
        self._lease = lease
        self._pods = Mirror(api, kinds.POD, labels.LAUNCH)
        self._janitor = Janitor(settings, api, lease, self._pods)
        self.launcher = PodLauncher(settings, api, lease, self._pods, self._janitor)

        bundles = Bundles(settings, api, lease)
        self._workflows = Workflows(settings, api, lease)
        self._runs = Runs(settings, api, lease, self._workflows)
        self._pools = Pools(settings, api, lease)
        self._backfills = Backfills(settings, api, lease, self._workflows)
        self._reconcilers: list[Reconciler] = [bundles, self._workflows, self._runs, self._pools, self._backfills]
        self._sources = Sources(settings, api, lease, self._workflows.mirror)
        self._reconcilers.append(self._sources)
        self._workflows.dependants.append(self._sources.unblock)
        bundles.dependants.append(self._workflows.unblock)
        self._workflows.dependants += [self._workflows.unblock, self._runs.unblock, self._backfills.unblock]
        self._runs.dependants.append(lambda _: self._janitor.wake(volumes=True))

        self._upkeep = Chores(settings, lease)
        self._hints = WorkQueue(self._follow_hint, spacing=0.25)
        self._chores: WorkQueue[Callable[[], float | None]] = WorkQueue(lambda chore: chore(), threads=2)
        self.mirrors = [self._pods, *(reconciler.mirror for reconciler in self._reconcilers)]
        self.queues: list[WorkQueue[Any]] = [self._hints, self._chores, self.launcher.queue, self._janitor.queue]
        self.queues.append(self._upkeep.queue)
        self.queues += [reconciler.queue for reconciler in self._reconcilers]

    def hint(self, topic: Topic, key: int) -> None:
        self._upkeep.hint(topic)
        if topic in _TOPICS and self._lease.epoch:
            self._hints.add((topic, key))

    def start(self) -> None:
        watching = watch(self._api, self.mirrors, self._settings.watch_namespaces)
        threading.Thread(target=asyncio.run, args=[watching], name="watch", daemon=True).start()
        for queue in self.queues:
            queue.start()

    def on_term(self, leading: bool) -> None:
        if leading:
            self.launcher.revisit()
            self._upkeep.revisit()
            for reconciler in self._reconcilers:
                reconciler.revisit()
            self._chores.add(self._resync, _FIRST_RESYNC_SECONDS)
            self._chores.add(self._tidy, _FIRST_RESYNC_SECONDS)

    def _resync(self) -> float | None:
        if self._lease.epoch is None:
            return None
        for reconciler in self._reconcilers:
            reconciler.mirror.resync(self._settings.watch_namespaces)
            reconciler.review()
        self._janitor.wake(volumes=True)
        return _RESYNC_SECONDS

    def _tidy(self) -> float | None:
        if self._lease.epoch is None:
            return None
        self._pods.resync(self._settings.watch_namespaces)
        self._runs.prune()
        self._janitor.wake()
        return _TIDY_SECONDS

    def _follow_hint(self, hint: Hint) -> None:
        if self._lease.epoch is None:
            return
        topic, key = hint
        with self._lease.begin() as connection:
            if topic in (Topic.UNCONFIRMED, Topic.WORKFLOW_STATUS):
                for row in objects.workflow_names(connection, key):
                    self._workflows.queue.add(Name(*row), _HEAD_START if topic is Topic.UNCONFIRMED else 0)
            elif topic is Topic.SOURCE:
                for row in sources.names(connection, key):
                    self._sources.queue.add(Name(*row))
            elif topic is Topic.BACKFILL_STATUS:
                for row in objects.backfills(connection, key):
                    self._backfills.queue.add(Name(row.namespace, row.name))
            else:
                for row in objects.runs_with_objects(connection, key):
                    self._runs.queue.add(Name(row.namespace, row.name))
                    self._pools.recount(row.namespace)
                    if row.backfill_id:
                        self.hint(Topic.BACKFILL_STATUS, row.backfill_id)
