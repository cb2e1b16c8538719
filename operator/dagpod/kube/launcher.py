"""The Launcher for Kubernetes: a Pod for each launch, watched until the launch has a result and the Pod is quiet.

Each look starts from what is known now, and any step may be repeated. A Pod is made only while the
database says that the launch is unclaimed, and only once; it counts as gone only when a direct read says so.
Nothing that happens here can replace a result, so a stale view can at worst cause a needless call.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus

from cachetools import LRUCache

from dagpod.kube import kinds, pods, podstatus, policy
from dagpod.kube.api import Api, ApiError
from dagpod.kube.janitor import Janitor
from dagpod.kube.mirror import Mirror, Name, name_of
from dagpod.kube.podstatus import Cause, Pending
from dagpod.kube.settings import Settings
from dagpod.kube.workqueue import WorkQueue
from dagpod.model.base import Json
from dagpod.model.reasons import Reason
from dagpod.scheduler.launcher import Launch
from dagpod.store import launches, logs, objects
from dagpod.store.lease import Lease
from dagpod.wire import limits
from dagpod.wire.messages import Result

_LONGEST_BACKOFF = 15.0
_MOUNT_PATIENCE = 3.0  # Seconds between looks at the Events of a Pod whose volumes are not ready.
# A 403 that is no verdict on the Pod: the server, its roles or the namespace are still being set up.
_NOT_READY = (
    "cannot create resource",
    "not yet ready",
    'serviceaccount "default" not found',
    "status unknown for quota",
)


@dataclass(slots=True)
class _Watched:
    launch: Launch
    stopping: bool = False
    ended: bool = False
    seen: Json | None = None  # The Pod as last seen or, once its task has exited, as first seen after that.
    obstacle: Cause | None = None
    refusals: int = 0


class PodLauncher:
    def __init__(self, settings: Settings, api: Api, lease: Lease, mirror: Mirror, janitor: Janitor) -> None:
        self.queue = WorkQueue(self._look, threads=8)
        self._settings = settings
        self._api = api
        self._lease = lease
        self._mirror = mirror
        self._janitor = janitor
        self._lock = threading.Lock()
        self._watched: dict[Name, _Watched] = {}
        # Pods that were cut short while another replica led. It may have had no way to record what it saw.
        self._departed: LRUCache[Name, Json] = LRUCache(256)
        mirror.listeners.append(self._notice)

    def start(self, launch: Launch) -> None:
        name = _name(launch)
        with self._lock:
            watched = self._watch(launch)
            watched.launch, watched.ended = launch, False
        self.queue.add(name)

    def stop(self, launch: Launch) -> None:
        with self._lock:
            self._watch(launch).stopping = True
        self.queue.add(_name(launch))

    def forget(self, launch: Launch) -> None:
        if watched := self._watched.get(_name(launch)):
            watched.ended = True
            self.queue.add(_name(launch))

    def revisit(self) -> None:
        """For a new term. What was seen in an earlier one is kept: it may be all that is left of a Pod's end."""
        for name in self._watched.copy():
            self.queue.add(name)

    def _watch(self, launch: Launch) -> _Watched:
        name = _name(launch)
        return self._watched.setdefault(name, _Watched(launch, seen=self._departed.pop(name, None)))

    def _notice(self, pod: Json) -> None:
        if podstatus.is_over(pod):  # Its share of a quota is about to be free.
            for name, other in self._watched.copy().items():
                if other.refusals and not (other.seen or other.ended) and name.namespace == name_of(pod).namespace:
                    self.queue.add(name, 0.5)
                    break
        if watched := self._watched.get(name_of(pod)):
            with self._lock:
                watched.seen = _telling(watched.seen, pod)
            self.queue.add(name_of(pod))
        elif "deletionTimestamp" in pod["metadata"] and pod.get("status", {}).get("phase") != "Succeeded":
            with self._lock:
                self._departed[name_of(pod)] = _telling(self._departed.get(name_of(pod)), pod)

    def _look(self, name: Name) -> float | None:
        if not (watched := self._watched.get(name)) or self._lease.epoch is None:
            return None
        pod = self._mirror.get(name)
        if not watched.ended:
            if pod is None and (watched.seen or watched.stopping or watched.launch.claimed):
                pod = self._mirror.confirm(name)
            elif pod is None:
                return self._create(watched)
            if (again := self._follow(watched, pod)) is not None or not watched.ended:
                return again
        last = watched.seen or pod
        if pod is None or (last and podstatus.has_exited(last)):
            if last and (cause := podstatus.interruption(last)):
                self._explain(watched.launch, cause)
            with self._lock:
                self._watched.pop(name, None)
        self._janitor.wake()
        return None

    def _create(self, watched: _Watched) -> float | None:
        launch = watched.launch
        with self._lease.begin() as connection:
            row = launches.get(connection, launch.id)
        if row is None or row.state == "ended":
            watched.ended = True
        elif row.state == "running":  # A call that seemed to fail, or an earlier leader, made the Pod.
            if not self._mirror.confirm(_name(launch)):
                self._finish(watched, podstatus.vanished(None))
        elif why := policy.refusal(self._settings.allow, launch.workflow, launch.task):
            self._finish(watched, {"outcome": "fatal", "reason": Reason.OVERRIDE_REFUSED, "message": why})
        else:
            try:
                self._submit(launch)
            except ApiError as error:
                return self._refused(watched, error)
        return 0

    def _submit(self, launch: Launch) -> None:
        if workspace := launch.workflow.workspace:
            claim = pods.workspace_claim(launch, workspace)
            found = self._api.get(kinds.VOLUME_CLAIM, launch.namespace, claim["metadata"]["name"])
            if found is None:
                self._api.create(kinds.VOLUME_CLAIM, launch.namespace, claim)
            elif "deletionTimestamp" in found["metadata"]:
                raise ApiError(HTTPStatus.CONFLICT, "the run's earlier workspace is still being deleted")
        if pod := self._api.create(kinds.POD, launch.namespace, pods.build(launch, self._settings)):
            self._mirror.saw(pod)
        else:
            self._mirror.confirm(_name(launch))

    def _refused(self, watched: _Watched, error: ApiError) -> float:
        message = str(error)
        over_quota = error.status == HTTPStatus.FORBIDDEN and "exceeded quota" in message
        if over_quota and watched.launch.ahead:
            self._finish(watched, {"outcome": "lost", "reason": Reason.QUOTA_EXCEEDED, "message": message})
            return 0
        if not over_quota and _is_verdict(error):
            self._finish(watched, {"outcome": "failed", "reason": Reason.POD_REJECTED, "message": message})
            return 0
        if over_quota and "count/pods" in message:  # This quota counts finished Pods too.
            self._janitor.make_room(watched.launch.namespace)
        self._note(watched, (Reason.QUOTA_EXCEEDED if over_quota else Reason.STARTING, message))
        watched.refusals += 1
        return min(0.25 * 2.0 ** min(watched.refusals, 10), _LONGEST_BACKOFF)

    def _follow(self, watched: _Watched, pod: Json | None) -> float | None:
        plain, now = pods.plain_container(watched.launch), datetime.now(UTC)
        last = _telling(watched.seen, pod)
        if last is None:
            self._finish(watched, podstatus.vanished(watched.seen))
            return None
        watched.seen = watched.seen or last
        leaving = "deletionTimestamp" in last["metadata"]
        stuck = podstatus.awaits_volumes(last, now, _MOUNT_PATIENCE)
        verdict = podstatus.judge(last, now, self._settings, plain, self._latest_warning(last) if stuck else None)
        if plain and (leaving or watched.stopping or podstatus.has_exited(last)):
            self._save_log(watched.launch)
        if not isinstance(verdict, Pending):
            self._finish(watched, verdict)
            if not podstatus.has_exited(last):
                self._api.delete(kinds.POD, last)
            return None
        if watched.stopping and not leaving:
            self._api.delete(kinds.POD, last)
        elif plain and not leaving:
            self._open_gate(watched, last)
        self._note(watched, verdict.obstacle)
        wait = (verdict.deadline - now).total_seconds() if verdict.deadline else None
        return min(wait, _MOUNT_PATIENCE) if wait and podstatus.awaits_volumes(last, now, 0) else wait

    def _open_gate(self, watched: _Watched, pod: Json) -> None:
        """Claims the try for a container, which has no runner to do it, and only then lets it be scheduled."""
        gates, ours = pod["spec"].get("schedulingGates", []), {"name": pods.GATE}
        if ours not in gates:
            return
        try:
            with self._lease.begin() as connection:
                launches.claim_for(connection, watched.launch.id, pod["metadata"]["uid"], datetime.now(UTC))
        except launches.Gone:
            return
        path = f"/spec/schedulingGates/{gates.index(ours)}"
        opening = ({"op": "test", "path": path, "value": ours}, {"op": "remove", "path": path})
        self._mirror.saw(self._api.patch(kinds.POD, pod, *opening))

    def _latest_warning(self, pod: Json) -> Json | None:
        about = f"involvedObject.uid={pod['metadata']['uid']},type=Warning,reason!=FailedScheduling"
        with suppress(ApiError):
            events = self._api.items(kinds.EVENT, pod["metadata"]["namespace"], fieldSelector=about)
            return max(events, key=lambda event: event.get("lastTimestamp") or "", default=None)
        return None

    def _save_log(self, launch: Launch) -> None:
        query = {"container": pods.CONTAINER, "limitBytes": str(16 * limits.MIB)}
        with suppress(ApiError):  # The node may be gone, or the container may never have started.
            data = self._api.send("GET", f"{kinds.POD.path(*_name(launch))}/log", query=query)
            with self._lease.begin() as connection:
                if row := launches.lock(connection, launch.id):
                    logs.append(connection, row, 0, data)

    def _note(self, watched: _Watched, obstacle: Cause | None) -> None:
        if obstacle != watched.obstacle and not watched.stopping:
            with self._lease.begin() as connection:
                launches.note(connection, watched.launch.id, *(obstacle or (None, None)))
            watched.obstacle = obstacle

    def _explain(self, launch: Launch, cause: Cause) -> None:
        """Names the cause of a failure of which the runner saw only the symptom: a signal, or a child that died."""
        symptoms = (Reason.TERMINATED, Reason.ERROR) if cause[0] is Reason.OUT_OF_MEMORY else (Reason.TERMINATED,)
        with self._lease.begin() as connection:
            if (row := launches.get(connection, launch.id)) and row.reason in symptoms:
                launches.amend(connection, launch.id, *cause)

    def _finish(self, watched: _Watched, result: Result) -> None:
        plain, pod = pods.plain_container(watched.launch), watched.seen
        with self._lease.begin() as connection:
            if plain and pod and podstatus.never_ran(pod):
                objects.unclaim(connection, watched.launch.id)
            if not plain and pod and (row := launches.lock(connection, watched.launch.id)) and row.state == "running":
                logs.recover(connection, row, podstatus.last_output(pod))
            launches.finish(connection, watched.launch.id, result, datetime.now(UTC))
        watched.ended = True


def _name(launch: Launch) -> Name:
    return Name(launch.namespace, launch.pod_name)


def _telling[View: Json | None](earlier: Json | None, later: View) -> Json | View:
    """The first view after the task's exit stands: the Pod's final removal rewrites when it was deleted."""
    return earlier if earlier and podstatus.has_exited(earlier) else later


def _is_verdict(error: ApiError) -> bool:
    """Whether asking again would get the same refusal."""
    if error.status == HTTPStatus.FORBIDDEN:
        return not any(phrase in str(error) for phrase in _NOT_READY)
    malformed = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
    return error.status in malformed or "denied the request" in str(error)
