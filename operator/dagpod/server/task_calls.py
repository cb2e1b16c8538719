"""What each call of the task API does. A caller reaches only its own namespace, and writes only as its own try."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import IO, Any

import sqlalchemy as sa

from dagpod.engine.selection import Selection
from dagpod.engine.timetable import Interval, Timetable
from dagpod.model.errors import Conflict, NotFound, Refused
from dagpod.model.states import RunType
from dagpod.server import views
from dagpod.server.ports import SecretStore
from dagpod.store import actions, assets, code, history, launches, logs, runs, variables, versions, workflows, xcoms
from dagpod.store.columns import Record
from dagpod.wire import limits, messages


@dataclass
class Caller:
    """`launch` is locked for the length of the call."""

    connection: sa.Connection
    launch: Record
    secrets: SecretStore
    now: datetime

    @cached_property
    def run(self) -> Record:
        return runs.get(self.connection, self.launch.dag_run_id)

    def finish(self, request: messages.Finish) -> None:
        result = request["result"]
        self.log(request.get("log", "").encode(errors="replace"), request.get("log_offset", 0))
        if self.launch.state == "ended":
            return
        _check(result)
        for key, value in request.get("xcoms", {}).items() if not self.launch.stop_reason else ():
            xcoms.put(self.connection, self.launch, key, io.BytesIO(value.encode()), self.now)
        launches.end(self.connection, self.launch, result, self.now, reported=True)

    def log(self, data: bytes, offset: int) -> None:
        logs.append(self.connection, self.launch, offset, data)

    def code(self, _: dict[str, Any]) -> Iterator[bytes]:
        source = versions.load(self.connection, self.run.version).spec.code
        if source is None:
            raise NotFound("this Workflow has no code")
        return code.read(self.connection, self.launch.namespace, source.bundle)

    def xcom_set(self, value: IO[bytes], key: str) -> None:
        if not self.launch.stop_reason:
            xcoms.put(self.connection, self.launch, key, value, self.now)

    def xcom_get(self, query: messages.XComQuery) -> Iterator[bytes]:
        run = self.run
        dag_id, run_id = query.get("dag_id", run.dag_id), query.get("run_id", run.run_id)
        if (dag_id, run_id) != (run.dag_id, run.run_id):
            found = history.find_runs(self.connection, run.namespace, {"dag_ids": [dag_id], "run_ids": [run_id]})
            if not found and query.get("include_prior_dates"):
                found = history.find_runs(
                    self.connection, run.namespace, {"dag_ids": [dag_id], "latest": run.logical_date.isoformat()}
                )
            if not found:
                yield b"[]"
                return
            run = found[-1]
        yield b"["
        for number, each in enumerate(xcoms.find(self.connection, run, query)):
            head = json.dumps({"task_id": each.task_id, "map_index": each.map_index, "key": each.key})
            yield f'{"," if number else ""}{head[:-1]}, "value": '.encode()
            yield from each.slices
            yield b"}"
        yield b"]"

    def variable_get(self, request: messages.Key) -> str | None:
        namespace, key = self.launch.namespace, request["key"]
        value = self.secrets.get(namespace, "variable", key)
        return variables.get(self.connection, namespace, key) if value is None else value

    def variable_set(self, request: messages.VariableUpdate) -> None:
        namespace, key, value = self.launch.namespace, request["key"], request["value"]
        if self.secrets.get(namespace, "variable", key) is not None:
            raise Conflict(f"the Variable {key!r} is defined by a Secret, so it can be changed only there")
        if value is None:
            variables.delete(self.connection, namespace, key)
        else:
            variables.put(self.connection, namespace, key, value, request.get("description"))

    def connection_get(self, request: messages.Key) -> str | None:
        return self.secrets.get(self.launch.namespace, "connection", request["key"])

    def neighbours(self, _: dict[str, Any]) -> messages.Neighbours:
        run = self.run
        schedule = versions.load(self.connection, run.version).spec.schedule
        timetable = Timetable(
            schedule.model_copy(update={"catchup": True, "end_date": None}), run.logical_date, self.now
        )
        following = timetable.next(Interval(run.data_interval_start, run.data_interval_end), self.now)
        own = (run.logical_date, run.logical_date)
        before, after = own if run.run_type == RunType.MANUAL else timetable.neighbours(run.logical_date)
        previous, success = history.previous_run(self.connection, run), history.previous_success(self.connection, run)
        return {
            "previous_logical_date": views.time(before),
            "next_logical_date": views.time(after),
            "next_run_after": views.time(following.run_after if following else None),
            "previous_run": views.run(previous) if previous else None,
            "previous_success": views.run(success) if success else None,
        }

    def asset_events(self, query: messages.AssetEventQuery) -> list[messages.AssetEvent]:
        if "name" in query:
            return [*map(views.asset_event, assets.named(self.connection, self.launch.namespace, query["name"]))]
        return [*map(views.asset_event, assets.behind(self.connection, self.launch.dag_run_id))]

    def runs(self, query: messages.RunQuery) -> list[messages.Run]:
        self._check_existence({"runs": query})
        return [*map(views.run, history.find_runs(self.connection, self.launch.namespace, query))]

    def instances(self, query: messages.InstanceQuery) -> list[messages.Instance]:
        self._check_existence(query)
        found: list[messages.Instance] = []
        for run in history.find_runs(self.connection, self.launch.namespace, query["runs"]):
            task_ids = query.get("task_ids")
            if "group" in query:
                dag = versions.load(self.connection, run.version)
                task_ids = [
                    task.id for task in dag.tasks.values() if any(g.id == query["group"] for g in dag.groups_of(task))
                ]
            found += map(views.instance, history.find_instances(self.connection, run.id, task_ids))
        return found

    def trigger(self, request: messages.Trigger) -> messages.Run:
        connection = self.connection
        target = workflows.find(connection, self.launch.namespace, request["dag_id"])
        if made := runs.by_request(connection, target, request["request_id"]):
            return views.run(made)
        if request.get("fail_when_paused") and workflows.is_paused(target):
            raise Refused(f"the DAG {target.dag_id} is paused")
        run_id, conf = request.get("run_id"), request.get("conf")
        run_after = datetime.fromisoformat(request["run_after"]) if "run_after" in request else None
        logical_date = datetime.fromisoformat(request["logical_date"]) if "logical_date" in request else run_after
        given = {"request_id": request["request_id"], "run_after": run_after, "note": request.get("note")}
        origin: dict[str, Any] = {name: value for name, value in given.items() if value}
        origin["triggered_by"] = f"{self.run.dag_id}.{self.launch.task_id}"
        if request.get("reset") and (old := runs.existing(connection, target, run_id, logical_date)):
            actions.clear(connection, old.id, Selection(), self.now)
            return views.run(runs.update(connection, old.id, **origin))
        return views.run(
            runs.trigger(connection, target, self.now, run_id=run_id, logical_date=logical_date, conf=conf, **origin)
        )

    def _check_existence(self, query: messages.InstanceQuery) -> None:
        for dag_id in query["runs"].get("dag_ids", ()) if query["runs"].get("must_exist") else ():
            dag = versions.load(self.connection, workflows.find(self.connection, self.launch.namespace, dag_id).version)
            if missing := set(query.get("task_ids", ())) - dag.tasks.keys():
                raise NotFound(f"{dag_id} has no task {min(missing)!r}")
            if "group" in query and query["group"] not in dag.groups:
                raise NotFound(f"{dag_id} has no task group {query['group']!r}")


def _check(result: messages.Result) -> None:
    """Refuse now what the scheduler could not store later, when there would be no one to tell."""
    if (
        result["outcome"] in ("reschedule", "deferred")
        and not datetime.fromisoformat(result.get("resume_at", "")).tzinfo
    ):
        raise Refused("resume_at needs an offset")
    if not 0 <= result.get("length", 0) <= limits.XCOM_BYTES:
        raise Refused("no XCom has that length")
    for update in result.get("assets", ()):
        if b"\0" in (update["name"] + update["uri"] + update.get("alias", "")).encode():
            raise Refused("an asset's name cannot hold a NUL")
