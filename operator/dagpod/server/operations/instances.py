"""Task instances, their tries and their XComs."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

from dagpod.model.base import Json
from dagpod.model.dag import Dag
from dagpod.model.errors import NotFound
from dagpod.model.instance import UNMAPPED
from dagpod.server.operations import dags, runs
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import launches, lists, versions, xcoms
from dagpod.store import runs as stored_runs
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Found, Search


class Listed(NamedTuple):
    row: Record  # With its run's logical_date, run_after and version.
    dag: Dag
    launches: list[Record]  # Of its tries and their callbacks, oldest first.

    def tries(self) -> dict[int, list[Record]]:
        """The processes of each try: one, or more if it was rescheduled, deferred or lost a Pod."""
        own = filter(launches.is_try, self.launches)
        return {number: list(group) for number, group in itertools.groupby(own, lambda launch: launch.try_number)}

    def try_of(self, number: int | None) -> int:
        """By default the latest, which is 0 before the first."""
        if number is not None and not 1 <= number <= self.row.try_number:
            raise NotFound(f"{self.row.task_id} has had {self.row.try_number} tries, so there is no try {number}")
        return number or int(self.row.try_number)


class XCom(NamedTuple):
    row: Record
    dag: Dag


def find(visit: Visit, dag_id: str, run_id: str, task_id: str, map_index: int) -> Listed:
    """For other operations, which have checked the visitor's right."""
    run = runs.find(visit, dag_id, run_id)
    wanted = Search((Filter("task_id", [task_id]), Filter("map_index", [map_index])), limit=2)
    if rows := lists.instances(visit.connection, lists.scope(visit.namespace, None, run), wanted).items:
        return listed(visit, rows)[0]
    dag = versions.load(visit.connection, run.version)
    dags.find_task(dag, task_id)
    if run.start_date is None:
        raise NotFound(f"the run {run.run_id} has not started, so it has no task instances yet")
    if map_index == UNMAPPED and task_id in dag.length:
        raise NotFound(f"{task_id} is mapped, so it needs a map index")
    raise NotFound(f"the run {run.run_id} has no instance of {task_id} with the map index {map_index}")


def listed(visit: Visit, rows: Collection[Record]) -> list[Listed]:
    processes = lists.launches_of(visit.connection, rows)
    return [Listed(row, versions.load(visit.connection, row.version), processes[lists.key_of(row)]) for row in rows]


def search(visit: Visit, dag_id: str, run_id: str, wanted: Search) -> Found[Listed]:
    within, wanted = runs.narrow(visit, dag_id, run_id, wanted)
    rows, total = lists.instances(visit.connection, within, wanted)
    return Found(listed(visit, rows), total)


def get(visit: Visit, dag_id: str, run_id: str, task_id: str, map_index: int) -> Listed:
    visit.require("get", "dagruns")
    return find(visit, dag_id, run_id, task_id, map_index)


def require_mapped(visit: Visit, dag_id: str, run_id: str, task_id: str) -> None:
    visit.require("get", "dagruns")
    dag = versions.load(visit.connection, runs.find(visit, dag_id, run_id).version)
    if dags.find_task(dag, task_id).id not in dag.length:
        raise NotFound(f"{task_id} is not mapped")


def search_xcoms(visit: Visit, dag_id: str, run_id: str, task_id: str, wanted: Search) -> Found[XCom]:
    within, wanted = runs.narrow(visit, dag_id, run_id, wanted)
    wanted = wanted if task_id == runs.ANY else wanted.within(Filter("task_id", [task_id]))
    rows, total = lists.xcoms(visit.connection, within, wanted)
    return Found([XCom(row, versions.load(visit.connection, row.version)) for row in rows], total)


def xcom(visit: Visit, dag_id: str, run_id: str, task_id: str, map_index: int, key: str) -> tuple[XCom, bytes]:
    """With its value, as JSON text."""
    instance = get(visit, dag_id, run_id, task_id, map_index)
    run = stored_runs.get(visit.connection, instance.row.dag_run_id)
    within = lists.scope(visit.namespace, None, run)
    own = Search((Filter("task_id", [task_id]), Filter("map_index", [map_index])))
    rows = lists.xcoms(visit.connection, within, own.within(Filter("key", [key]))).items
    found = xcoms.find(visit.connection, run, {"task_ids": [task_id], "map_indexes": [map_index], "key": key})
    values = [b"".join(each.slices) for each in found]
    if not (rows and values):
        known = [row.key for row in lists.xcoms(visit.connection, within, own).items]
        raise not_found(f"{task_id} has no XCom {key!r}", key, known)
    return XCom(rows[0], instance.dag), values[0]


def pod(visit: Visit, instance: Listed, try_number: int | None) -> tuple[str, Json | None, list[Json]]:
    """The name of a try's last Pod, that Pod if it is still there, and its events."""
    visit.require("get", "pods")
    processes = instance.tries().get(instance.try_of(try_number))
    if not processes:
        raise NotFound(f"{instance.row.task_id} has had no Pod")
    name, objects = processes[-1].pod_name, visit.installation.objects
    events = objects.pod_events(visit.namespace, name) if visit.may("list", "events") else []
    return name, objects.pod(visit.namespace, name), events
