"""Deletes the Pods and volumes that are left over. It judges by the database, so it needs no memory of its own.

A Pod whose launch has not ended is never touched: its status may be the only place that holds its result.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from dagpod.kube import kinds, labels, podstatus
from dagpod.kube.api import Api
from dagpod.kube.mirror import Mirror, name_of
from dagpod.kube.settings import Settings
from dagpod.kube.workqueue import WorkQueue
from dagpod.model.base import Json
from dagpod.store import objects
from dagpod.store.lease import Lease

# How long a Pod may seem to go on after its result. A busy kubelet can be slow to say that it has ended.
_LINGER = timedelta(minutes=5)
_SIDECAR_LINGER = timedelta(seconds=20)


class Janitor:
    def __init__(self, settings: Settings, api: Api, lease: Lease, mirror: Mirror) -> None:
        self.queue = WorkQueue(self._sweep, spacing=5)
        self._settings = settings
        self._api = api
        self._lease = lease
        self._mirror = mirror

    def wake(self, *, volumes: bool = False) -> None:
        self.queue.add(kinds.POD)
        if volumes:
            self.queue.add(kinds.VOLUME_CLAIM)

    def make_room(self, namespace: str) -> None:
        """Gives up the oldest finished Pod."""
        for _, pod in sorted(self._leftovers(), key=lambda entry: entry[0]):
            if pod["metadata"]["namespace"] == namespace and podstatus.is_over(pod):
                return self._api.delete(kinds.POD, pod)
        return None

    def _sweep(self, kind: kinds.Kind) -> float | None:
        if self._lease.epoch is None:
            return None
        return self._sweep_pods() if kind is kinds.POD else self._sweep_volumes()

    def _sweep_pods(self) -> float | None:
        now, keep = datetime.now(UTC), self._settings.keep
        room, waits = keep.pods, []
        for ended, pod in sorted(self._leftovers(), key=lambda entry: entry[0], reverse=True):
            held_open = podstatus.has_exited(pod) and len(pod["spec"]["containers"]) > 1
            stay = _SIDECAR_LINGER if held_open else _LINGER
            if podstatus.is_over(pod):
                stay, room = timedelta(seconds=keep.pod_seconds if room > 0 else 0), room - 1
            if now - ended >= stay:
                self._api.delete(kinds.POD, pod)
            else:
                waits.append((ended + stay - now).total_seconds())
        return min(waits, default=None)

    def _leftovers(self) -> Iterator[tuple[datetime, Json]]:
        """With the time that each launch ended. A Pod with no launch, no task or no DagRun ended long ago."""
        pods = {
            name_of(pod): (int(number), pod)
            for pod in self._mirror.all()
            if (number := pod["metadata"]["labels"][labels.LAUNCH]).isdecimal()
            and len(number) < 18
            and "deletionTimestamp" not in pod["metadata"]
        }
        with self._lease.begin() as connection:
            rows = objects.launches_of_pods(connection, [number for number, _ in pods.values()])
        for name, (_, pod) in pods.items():
            row = rows.get(name)
            if row is None or (row.ended_at and (row.ahead or row.object_state == "gone")):
                yield datetime.min.replace(tzinfo=UTC), pod
            elif row.ended_at:
                yield row.ended_at, pod

    def _sweep_volumes(self) -> float | None:
        """A workspace lasts as long as its DagRun, so that a task which is cleared finds its files."""
        claims = [
            (int(number), claim)
            for namespace in self._settings.watch_namespaces
            for claim in self._api.items(
                kinds.VOLUME_CLAIM, namespace, metadata_only=True, labelSelector=labels.WORKSPACE
            )
            if (number := claim["metadata"]["labels"][labels.WORKSPACE]).isdecimal() and len(number) < 18
        ]
        with self._lease.begin() as connection:
            in_use = objects.runs_in_use(connection, [number for number, _ in claims])
        for number, claim in claims:
            if number not in in_use and "deletionTimestamp" not in claim["metadata"]:
                self._api.delete(kinds.VOLUME_CLAIM, claim)
        return None
