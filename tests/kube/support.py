"""Settings, launches and an API server in memory, for tests that choose the order of events themselves."""

import copy
import itertools
import json
from datetime import UTC, datetime, timedelta

import jsonpatch

from dagpod.kube import kinds
from dagpod.kube.api import Api, ApiError
from dagpod.kube.controller import Controller
from dagpod.kube.settings import Settings
from dagpod.scheduler.launcher import Launch
from dagpod.scheduler.scheduler import Scheduler
from dagpod.store.lease import Lease
from tests.support.specs import dag, task

NAMESPACE = "default"


def settings(**fields):
    required = {"namespace": "system", "databaseUrl": "", "url": "http://dagpod:8080"}
    return Settings.model_validate(required | {"images": {"bash": "bash:1", "python": "python:1"}} | fields)


def launch(entry=None, purpose="task", **spec):
    graph = dag(entry or task("load"), **spec)
    (only,) = graph.tasks.values()
    identity = {"id": 7, "namespace": NAMESPACE, "pod_name": "pod", "dag_id": "My_Dag", "run_pk": 1, "run_name": "run"}
    counts = {"map_index": -1, "try_number": 1, "claimed": False, "ahead": False}
    return Launch(purpose=purpose, workflow=graph.spec, task=only, **identity, **counts)


def _selects(selector, body):
    """For a selector with one term, or none."""
    key, _, value = selector.partition("=")
    labels = body["metadata"].get("labels", {})
    return not key or (key in labels and value in ("", labels[key]))


class Server(Api):
    """Keeps objects by path. `events` is what a watch would deliver."""

    def __init__(self):
        self.objects, self.events, self.writes, self.refusal = {}, [], [], None
        self.warnings, self.reads = [], []
        self._serial = itertools.count(1)

    def send(self, method, path, body=None, query=None, accept=None):
        (self.reads if method == "GET" else self.writes).append((method, path))
        answer = getattr(self, f"_{method.lower()}")(path.removesuffix("/status"), body)
        if selector := (query or {}).get("labelSelector"):
            answer["items"] = [each for each in answer["items"] if _selects(selector, each)]
        return json.dumps(answer).encode()

    def _get(self, path, _=None):
        if path in self.objects:
            return self.objects[path]
        if path.split("/")[-3] == "namespaces":
            return {"metadata": {}, "items": [body for at, body in self.objects.items() if at.startswith(f"{path}/")]}
        raise ApiError(404, f'things "{path.rpartition("/")[2]}" not found')

    def _post(self, path, body):
        if path.endswith("/events"):
            self.warnings.append((body["involvedObject"]["kind"], body["reason"]))
            return body
        if self.refusal and body["kind"] == "Pod":
            raise self.refusal
        path = f"{path}/{body['metadata']['name']}"
        if path in self.objects:
            raise ApiError(409, "it already exists")
        created = {"uid": f"uid-{next(self._serial)}", "creationTimestamp": f"{datetime.now(UTC):%FT%TZ}"}
        return self._store(path, body | {"metadata": body["metadata"] | created | {"namespace": NAMESPACE}})

    def _patch(self, path, operations):
        return self._store(path, jsonpatch.apply_patch(self._get(path), operations))

    def _delete(self, path, _):
        self.events.append((self._get(path), True))
        return self.objects.pop(path)

    def _store(self, path, body):
        generation = body["metadata"].get("generation", 0) + (body["spec"] != self.objects.get(path, {}).get("spec"))
        body["metadata"] |= {"resourceVersion": str(next(self._serial)), "generation": generation}
        self.objects[path] = body
        self.events.append((body, False))
        return body


class Rig:
    """The real controller, scheduler and database on that server, moved along by `settle` in one thread."""

    def __init__(self, database, **fields):
        self.database, self.server, self.settings, self.time = database, Server(), settings(**fields), 0
        self.lease = Lease(database, "test", timedelta(hours=1))
        database.subscribe(lambda *hint: (self.controller.hint(*hint), self.scheduler.agenda.add(*hint)))
        self.restart()

    def restart(self):
        epoch = self.lease.keep()
        self.controller = Controller(self.settings, self.server, self.lease)
        self.scheduler = Scheduler(self.lease.begin, self.controller.launcher, epoch=epoch, max_active_tasks=100)
        for queue in self.controller.queues:
            queue.clock = lambda: self.time
        self.server.events = [(body, False) for body in self.server.objects.values()]
        self.controller.on_term(True)

    def deliver(self, body, deleted=False):
        for mirror in self.controller.mirrors:
            if mirror.kind.name == body["kind"] and _selects(mirror.label, body):
                mirror.saw(copy.deepcopy(body), deleted=deleted)

    def settle(self, seconds=1.5):
        """Until three steps of time in a row lead to no event."""
        quiet = 0
        while quiet < 3:
            self.time += seconds
            quiet = 0 if self.server.events else quiet + 1
            while self.server.events:
                self.deliver(*self.server.events.pop(0))
            self.scheduler.work()
            while any([queue.step() for queue in self.controller.queues]) or not self.scheduler.agenda.is_empty():  # noqa: C419
                self.scheduler.work()

    def apply(self, kind, called, **spec):
        body = {"kind": kind.name, "metadata": {"name": called}, "spec": spec}
        if not self.server.create(kind, NAMESPACE, body):
            self.server.patch(kind, self.get(kind, called), {"op": "add", "path": "/spec", "value": spec})
        self.settle()
        return self.get(kind, called)

    def get(self, kind, name):
        return self.server.get(kind, NAMESPACE, name)

    def all(self, kind):
        return list(self.server.items(kind, NAMESPACE))

    def verdict(self, kind, name, type=None):
        found = next(each for each in self.get(kind, name)["status"]["conditions"] if type in (None, each["type"]))
        return found["status"], found["reason"]

    def exit(self, pod, code=0, phase="Succeeded", **more):
        """Acts as the kubelet."""
        task = {"name": "task", "containerID": "id", "state": {"terminated": {"exitCode": code, **more}}}
        status = {"op": "add", "path": "/status", "value": {"phase": phase, "containerStatuses": [task]}}
        return self.server.patch(kinds.POD, pod, status, {"op": "add", "path": "/spec/nodeName", "value": "node"})

    def sql(self, statement):
        with self.database.begin() as connection:
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None
