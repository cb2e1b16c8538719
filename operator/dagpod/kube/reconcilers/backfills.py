"""Records each Backfill once, for the scheduler to work through, and shows its progress. Deleting one cancels it."""

from collections.abc import Iterable
from datetime import UTC, datetime

import sqlalchemy as sa

from dagpod.kube import kinds
from dagpod.kube.api import Api
from dagpod.kube.mirror import Name
from dagpod.kube.reconcilers.base import Reconciler, spec_of, verdict
from dagpod.kube.reconcilers.workflows import Workflows
from dagpod.kube.settings import Settings
from dagpod.kube.status import condition
from dagpod.model.base import Json
from dagpod.model.errors import NotFound, Refused
from dagpod.model.reasons import Reason
from dagpod.model.resources import LISTED, BackfillSpec, BackfillStatus
from dagpod.model.states import RunState
from dagpod.store import backfills, hints, objects
from dagpod.store.columns import Record
from dagpod.store.lease import Lease
from dagpod.store.tables import backfill


class Backfills(Reconciler):
    kind = kinds.BACKFILL

    def __init__(self, settings: Settings, api: Api, lease: Lease, workflows: Workflows) -> None:
        super().__init__(settings, api, lease)
        self._workflows = workflows

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        return [Name(row.namespace, row.name) for row in objects.backfills(connection)]

    def _reconcile(self, name: Name) -> bool:
        with self._lease.begin() as connection:
            live = [row for row in objects.backfills(connection) if (row.namespace, row.name) == name]
        body = self._find(name)
        if body and any(row.uid != body["metadata"]["uid"] for row in live):
            body = self.mirror.confirm(name)
        uid = body["metadata"]["uid"] if body else ""
        with self._lease.begin() as connection:
            for orphan in live:
                if orphan.uid != uid:
                    backfills.cancel(connection, orphan, datetime.now(UTC))
            row = backfills.by_uid(connection, uid)
        if body is None or (row is None and verdict(body).get("status", "Unknown") != "Unknown"):
            return True
        try:
            spec = spec_of(BackfillSpec, body)
            self._write(body, self._steer(row, spec) if row else self._begin(name, body, spec))
        except (Refused, ValueError, OverflowError) as error:
            waits = isinstance(error, NotFound)
            reason = error.reason if isinstance(error, Refused) else Reason.INVALID_SPEC
            refused = condition("Succeeded", None if waits else False, reason, str(error))
            self._write(body, BackfillStatus.model_validate(body.get("status", {}) | {"conditions": [refused]}))
            return not waits
        return True

    def _begin(self, name: Name, body: Json, spec: BackfillSpec) -> BackfillStatus:
        if "pending" in body.get("status", {}):
            raise Refused("the database has no record of this backfill, as after a restore", Reason.DATABASE_BEHIND)
        if spec.cancel:
            raise Refused("It was cancelled before it began", Reason.CANCELLED)
        workflow = self._workflows.current(name.namespace, spec.workflow)
        with self._lease.begin() as connection, connection.begin_nested() as attempt:
            row = backfills.create(
                connection,
                workflow,
                datetime.now(UTC),
                name=name.name,
                uid=body["metadata"]["uid"],
                first=spec.from_,
                last=spec.to,
                **spec.model_dump(
                    include={"reprocess", "max_active_runs", "reverse", "dry_run", "conf"}, by_alias=False
                ),
            )
            observed = _status(row, backfills.progress(connection, row))
            if spec.dry_run:  # It leaves no trace, so the same object can go on to a real run.
                attempt.rollback()
        return observed

    def _steer(self, row: Record, spec: BackfillSpec) -> BackfillStatus:
        with self._lease.begin() as connection:
            if spec.cancel:
                backfills.cancel(connection, row, datetime.now(UTC))
            elif spec.max_active_runs != row.max_active_runs:
                connection.execute(backfill.update().filter_by(id=row.id).values(max_active_runs=spec.max_active_runs))
                hints.send(connection, row.workflow_id, hints.Topic.WORKFLOW)
            row = backfills.by_uid(connection, row.uid) or row
            return _status(row, backfills.progress(connection, row))


def _status(row: Record, progress: backfills.Progress) -> BackfillStatus:
    dates = [date for date, action in progress.dates if action != "keep"]
    kept = len(progress.dates) - len(dates)
    aside = f"; {kept} dates keep the run that they have" if kept else ""
    if row.dry_run:
        dry = condition("Succeeded", True, Reason.DRY_RUN, f"{len(dates)} runs would start{aside}")
        return BackfillStatus(conditions=[dry], total=len(dates), dates=dates[:LISTED])
    succeeded, failed = progress.runs[RunState.SUCCESS], progress.runs[RunState.FAILED]
    pending = progress.runs[RunState.QUEUED] + sum(action is None for _, action in progress.dates)
    if row.cancelled:
        holds, reason = False, Reason.CANCELLED
    elif row.end_date is None or pending or progress.runs[RunState.RUNNING]:
        holds, reason = None, Reason.RUNNING
    else:
        holds, reason = not failed, Reason.RUN_FAILED if failed else Reason.SUCCEEDED
    return BackfillStatus(
        conditions=[condition("Succeeded", holds, reason, f"{succeeded} of {len(dates)} runs have succeeded{aside}")],
        total=len(dates),
        pending=pending,
        running=progress.runs[RunState.RUNNING],
        succeeded=succeeded,
        failed=failed,
    )
