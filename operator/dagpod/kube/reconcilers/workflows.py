"""Puts each Workflow's spec in force. One that is refused leaves the last good version running."""

from collections.abc import Iterable
from datetime import UTC, datetime

import sqlalchemy as sa

from dagpod.kube import kinds, policy
from dagpod.kube.api import Api
from dagpod.kube.mirror import Name
from dagpod.kube.reconcilers.base import Reconciler, is_observed, spec_of, verdict
from dagpod.kube.settings import Settings
from dagpod.kube.status import condition
from dagpod.model.base import Json
from dagpod.model.errors import NotFound, Refused
from dagpod.model.reasons import Reason
from dagpod.model.resources import Condition, DagRunStatus, WorkflowStatus
from dagpod.model.states import RunState
from dagpod.model.workflow import WorkflowSpec
from dagpod.store import actions, objects, runs, versions, workflows
from dagpod.store.columns import Record
from dagpod.store.lease import Lease

_READY = condition("Ready", True, Reason.READY)
_NO_MAIL = condition("Alerting", False, Reason.NO_MAIL_SERVER, "It asks for mail, but alerts.smtp.host is not set")


class Workflows(Reconciler):
    kind = kinds.WORKFLOW

    def __init__(self, settings: Settings, api: Api, lease: Lease) -> None:
        super().__init__(settings, api, lease)
        self._in_force: dict[Name, tuple[str, int, int | None]] = {}  # Spares a large spec from being checked anew.

    def current(self, namespace: str, reference: str) -> Record:
        """The Workflow to run. NotFound also while an update is on its way in, so that no run gets the old version."""
        with self._lease.begin() as connection:
            row = workflows.find(connection, namespace, reference)
        body = self.mirror.confirm(Name(namespace, row.name))
        if body is None or not is_observed(body) or verdict(body).get("reason") == Reason.CODE_MISSING:
            raise NotFound(f"the latest version of the Workflow {row.name} is not ready", Reason.WORKFLOW_NOT_FOUND)
        with self._lease.begin() as connection:
            return workflows.find(connection, namespace, reference)

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        return [Name(*row) for row in objects.workflow_names(connection)]

    def _reconcile(self, name: Name) -> bool:
        body = self._find(name)
        if body is None:
            self._in_force.pop(name, None)
            with self._lease.begin() as connection:
                removed = actions.remove_workflow(connection, *name, datetime.now(UTC))
            if removed:  # Announcing wakes this very name too, so it must not happen at every look.
                self._announce(name.namespace)
            return True
        mark = (body["metadata"]["uid"], body["metadata"]["generation"], self._lease.epoch)
        fresh = self._in_force.get(name) != mark
        ready = self._register(name, body) if fresh else _READY
        shown = WorkflowStatus.model_validate(body.get("status", {}))
        if fresh:
            self._end_runs_that_ended(name)
        with self._lease.begin() as connection:
            row = workflows.by_name(connection, *name)
            if row and fresh:  # If the object now holds another DAG, its status is about the old one.
                workflows.confirm(connection, *name, shown.last_scheduled_date if shown.dag_id == row.dag_id else None)
                row = workflows.by_name(connection, *name)
            observed = _observe(connection, row, ready, shown, self._settings)
        self._write(body, observed)
        if ready is _READY:
            self._in_force[name] = mark
        if (fresh and ready is _READY) or verdict(body).get("reason") != ready.reason:
            self._announce(name.namespace)
        return ready.reason not in (Reason.CODE_MISSING, Reason.DUPLICATE_DAG_ID)

    def _end_runs_that_ended(self, name: Name) -> None:
        """Under a new lease, before anything can go on: a restored database may think that they have tasks to run."""
        with self._lease.begin() as connection:
            row = workflows.by_name(connection, *name)
            doubtful = runs.unfinished(connection, row.id) if row and row.confirmed_epoch != self._lease.epoch else []
        for run in doubtful:
            body = self._api.get(kinds.DAG_RUN, name.namespace, run.name) or {}
            shown = DagRunStatus.model_validate(body.get("status", {}))
            if shown.state and shown.end_time and run.object_uid in (None, body["metadata"]["uid"]):
                with self._lease.begin() as connection:
                    actions.end_as_shown(connection, run.id, RunState(shown.state), shown.end_time, datetime.now(UTC))

    def _register(self, name: Name, body: Json) -> Condition:
        try:
            # An object's name may be longer than a DAG id can be, so it is checked as one.
            spec = spec_of(WorkflowSpec, {"spec": body["spec"] | {"dagId": body["spec"].get("dagId") or name.name}})
            with self._lease.begin() as connection:
                dag = versions.resolve(connection, *name, spec)
                if why := policy.dag_refusal(self._settings.allow, dag):
                    raise Refused(why, Reason.OVERRIDE_REFUSED)
                workflows.register(connection, *name, dag, datetime.now(UTC))
        except Refused as error:
            return condition("Ready", False, error.reason, str(error))
        except (ValueError, OverflowError, RecursionError, sa.exc.DataError) as error:
            return condition("Ready", False, Reason.INVALID_SPEC, str(error).partition("\n")[0])
        return _READY


def _observe(
    connection: sa.Connection, row: Record | None, ready: Condition, shown: WorkflowStatus, settings: Settings
) -> WorkflowStatus:
    last_scheduled = shown.last_scheduled_date
    if row is None:
        return WorkflowStatus(conditions=[ready], dag_id=shown.dag_id, last_scheduled_date=last_scheduled)
    if ready is not _READY:
        ready = condition("Ready", False, ready.reason, f"{ready.message}. The last good version stays in force")
    reason, message = workflows.schedule_condition(row)
    dag, latest = versions.load(connection, row.version), objects.latest_run(connection, row.id)
    if reason is Reason.ACTIVE and not settings.max_active_tasks:
        reason, message = Reason.DRAINING, "The chart's scheduling.enabled is false"
    conditions = [ready, condition("Scheduling", reason is Reason.ACTIVE, reason, message)]
    if dag.mail_addresses and not settings.alerts.smtp.host:
        conditions.append(_NO_MAIL)
    return WorkflowStatus(
        conditions=conditions,
        dag_id=row.dag_id,
        schedule=dag.spec.schedule.summary(),
        tasks=len(dag.tasks),
        next_run_time=row.next_run_after if reason is Reason.ACTIVE else None,
        # The evidence of lost runs stays until someone has lifted the hold.
        last_scheduled_date=last_scheduled if reason is Reason.DATABASE_BEHIND else row.last_logical_date,
        active_runs=objects.active_runs(connection, row.id),
        last_run_id=latest.run_id if latest else None,
        last_run_state=latest.state if latest else None,
    )
