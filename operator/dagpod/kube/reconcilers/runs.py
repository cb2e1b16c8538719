"""Keeps DagRun objects and runs in step, in both directions.

An object that someone made gets a run, once. A run that the database made gets an object. An object that
is gone, as a direct read confirms, cancels its run. An object whose status shows a run never starts another.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from dagpod.kube import kinds, labels
from dagpod.kube.api import Api
from dagpod.kube.mirror import Name, name_of
from dagpod.kube.reconcilers.base import Reconciler, is_observed, spec_of, verdict
from dagpod.kube.reconcilers.workflows import Workflows
from dagpod.kube.settings import Settings
from dagpod.kube.status import clip, condition
from dagpod.model.base import Json
from dagpod.model.errors import NotFound, Refused
from dagpod.model.reasons import Reason
from dagpod.model.resources import DagRunSpec, DagRunStatus, TaskNote
from dagpod.model.states import FINISHED, RunState
from dagpod.store import actions, objects, runs
from dagpod.store.columns import Record
from dagpod.store.lease import Lease
from dagpod.wire import names

_SPARED = timedelta(seconds=60)  # Whoever waits for a run gets this long to see its end.


class Runs(Reconciler):
    kind = kinds.DAG_RUN

    def __init__(self, settings: Settings, api: Api, lease: Lease, workflows: Workflows) -> None:
        super().__init__(settings, api, lease)
        self._workflows = workflows

    def prune(self) -> None:
        now, keep = datetime.now(UTC), self._settings.keep
        with self._lease.begin() as connection:
            retired = objects.retire_runs(
                connection, keep.runs, now - _SPARED, now - timedelta(seconds=keep.run_seconds)
            )
        for row in retired:
            self.queue.add(Name(*row))

    def _notice(self, body: Json) -> None:
        if not (_ended_at(body) and self.mirror.get(name_of(body))):  # There may be very many finished ones.
            super()._notice(body)

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        """Where the object and the row disagree, or only one of them is left."""
        shown = {name_of(body): _ended_at(body) for body in self.mirror.all()}
        recorded = {Name(row.namespace, row.name): row.end_date for row in objects.runs_with_objects(connection)}
        return [name for name in shown | recorded if not shown.get(name) or shown[name] != recorded.get(name)]

    def _reconcile(self, name: Name) -> bool:
        with self._lease.begin() as connection:
            rows = objects.runs_named(connection, *name)
        body = self.mirror.get(name)
        if body is None and len(rows) == 1 and rows[0].object_state == "wanted":
            body = self._create(rows[0])
        elif body is None or any(row.object_state != "gone" and not _is_bound(row, body) for row in rows):
            body = self.mirror.confirm(name)
        if body is None and (wanted := next((row for row in rows if row.object_state == "wanted"), None)):
            body = self._create(wanted)
        row = next((row for row in rows if body and (_is_bound(row, body) or _asks_for(body, row))), None)
        for other in rows:
            if other is not row and other.object_state != "gone":
                self._release(other)
        if body is None:
            return True
        if row and row.object_state == "gone" and _is_bound(row, body):
            self._api.delete(self.kind, body)
            self.mirror.saw(body, deleted=True)
            self._announce(name.namespace)
        elif row:
            self._show(body, row)
        elif verdict(body).get("status", "Unknown") == "Unknown":
            return self._trigger(name, body)
        return True

    def _create(self, row: Record) -> Json | None:
        spec = {"workflow": row.dag_id, "runId": row.run_id, "logicalDate": row.logical_date.isoformat()}
        marks = {names.WORKFLOW_LABEL: names.label_value(row.dag_id), labels.MANAGED_BY: labels.MANAGER}
        wanted = {
            "apiVersion": self.kind.api_version,
            "kind": self.kind.name,
            "metadata": {"name": row.name, "labels": marks},
            "spec": spec | ({"conf": row.conf} if row.conf else {}),
        }
        if body := self._api.create(self.kind, row.namespace, wanted):
            self.mirror.keep(body)
        return body or self.mirror.confirm(Name(row.namespace, row.name))

    def _release(self, row: Record) -> None:
        with self._lease.begin() as connection:
            if row.object_state == "present":
                actions.cancel(connection, row.id, datetime.now(UTC), "Its DagRun was deleted")
            runs.set_object(connection, row.id, "gone", None)
        self._announce(row.namespace)

    def _trigger(self, name: Name, body: Json) -> bool:
        try:
            if "state" in body.get("status", {}):
                raise Refused("the database has no record of this run, as after a restore", Reason.DATABASE_BEHIND)
            spec = spec_of(DagRunSpec, body)
            if spec.cancel:
                raise Refused("It was cancelled before it began", Reason.CANCELLED)
            workflow = self._workflows.current(name.namespace, spec.workflow)
            with self._lease.begin() as connection:
                row = runs.trigger_from_object(
                    connection,
                    workflow,
                    datetime.now(UTC),
                    name=name.name,
                    uid=body["metadata"]["uid"],
                    run_id=spec.run_id,
                    logical_date=spec.logical_date,
                    conf=spec.conf,
                )
        except (Refused, ValueError, OverflowError) as error:
            waits = isinstance(error, NotFound)
            reason = error.reason if isinstance(error, Refused) else Reason.INVALID_SPEC
            refused = condition("Succeeded", None if waits else False, reason, str(error))
            self._write(body, DagRunStatus.model_validate(body.get("status", {}) | {"conditions": [refused]}))
            return not waits
        self._show(body, row)
        return True

    def _show(self, body: Json, row: Record) -> None:
        with self._lease.begin() as connection:
            # Once per edit, so that a cancelled run can be cleared and go on.
            if body["spec"].get("cancel") and not is_observed(body):
                actions.cancel(connection, row.id, datetime.now(UTC))
                row = runs.lock(connection, row.id) or row
            if row.object_state != "present" or not _is_bound(row, body):
                if runs.lock(connection, row.id) is None:  # Someone deleted the run while its object was being made.
                    self._api.delete(self.kind, body)
                    self.mirror.saw(body, deleted=True)
                    return
                row = runs.set_object(connection, row.id, "present", body["metadata"]["uid"])
            tally = objects.tally(connection, row.id)
        self._write(body, _status(row, tally))


def _is_bound(row: Record, body: Json) -> bool:
    return bool(row.object_uid == body["metadata"]["uid"])


def _asks_for(body: Json, row: Record) -> bool:
    spec = body["spec"]
    same_dag = spec["workflow"] in (row.dag_id, names.object_name(row.dag_id))
    return same_dag and bool((spec.get("runId") or body["metadata"]["name"]) == row.run_id)


def _ended_at(body: Json) -> datetime | None:
    time = body["status"].get("endTime") if is_observed(body) else None
    return datetime.fromisoformat(time) if time else None


def _status(row: Record, tally: objects.Tally) -> DagRunStatus:
    waiting = [_note(instance) for instance in tally.waiting]
    message = row.message or (f"{waiting[0].task_id}: {waiting[0].reason}: {waiting[0].message}" if waiting else "")
    succeeded = row.state == RunState.SUCCESS if row.end_date else None
    ended = sum(count for state, count in tally.counts.items() if state in FINISHED)
    return DagRunStatus(
        conditions=[condition("Succeeded", succeeded, row.reason or Reason.RUNNING, message.removesuffix(": "))],
        state=row.state,
        dag_id=row.dag_id,
        run_id=row.run_id,
        run_type=row.run_type,
        logical_date=row.logical_date,
        data_interval_start=row.data_interval_start,
        data_interval_end=row.data_interval_end,
        start_time=row.start_date,
        end_time=row.end_date,
        progress=f"{ended}/{sum(tally.counts.values())}" if tally.counts else None,
        tasks={state or "none": count for state, count in tally.counts.items()},
        failures=[_note(instance) for instance in tally.failures],
        waiting=waiting,
    )


def _note(instance: Record) -> TaskNote:
    return TaskNote(
        task_id=instance.task_id,
        map_index=instance.map_index if instance.map_index >= 0 else None,
        try_number=instance.try_number or None,
        reason=instance.reason,
        message=clip(instance.message or ""),
    )
