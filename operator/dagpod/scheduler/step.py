"""One transaction's work on one run: take the results that have come in, ask the engine, and record what follows."""

from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sa

from dagpod.engine.admission import Admission, describe
from dagpod.engine.run import Ending
from dagpod.model.instance import Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, TaskState
from dagpod.scheduler import metrics
from dagpod.scheduler.lookahead import Lookahead
from dagpod.scheduler.tracked import Tracked
from dagpod.store import assets, hints, history, instances, launches, outbox, runs
from dagpod.store.columns import Record
from dagpod.store.hints import Topic
from dagpod.wire.messages import AssetUpdate, Purpose

type Slots = Admission[tuple[int, Instance]]

_CALLBACKS: dict[TaskState | None, Purpose] = {TaskState.FAILED: "task_failure", TaskState.UP_FOR_RETRY: "task_retry"}


class Step:
    def __init__(self, connection: sa.Connection, tracked: Tracked, slots: Slots, now: datetime) -> None:
        self._connection, self._tracked, self._slots, self._now = connection, tracked, slots, now
        self._run = tracked.run
        self._intents: list[dict[str, Any]] = []
        self._asset_updates: dict[Instance, list[AssetUpdate]] = {}

    def decide(self) -> None:
        """Up to the point where slots are handed out."""
        tracked, run, now = self._tracked, self._run, self._now
        for launch in launches.take_ended(self._connection, tracked.row.id):
            tracked.remove(launch)
            if launches.is_try(launch):
                self._settle(launch)
        self._stop_overdue()
        if tracked.row.state != RunState.RUNNING:
            return
        if (deadline := tracked.run_deadline()) and deadline <= now:
            message = f"The run took longer than its {run.dag.spec.run_timeout_seconds:g} s"
            run.abandon(now, Reason.RUN_TIMED_OUT, message)
            self._end(Ending(RunState.FAILED, Reason.RUN_TIMED_OUT, message))
        else:
            allows = cache(
                lambda task_id: history.past_allows(self._connection, tracked.row, run.dag, run.dag.tasks[task_id])
            )
            run.advance(now, lambda task: allows(task.id))
            if ending := run.ending():
                self._end(ending)
        for instance in run.board.changes.moved:
            self.line_up(instance)
            if instance.state is TaskState.SUCCESS:
                self._update_assets(instance)

    def commit(self, lookahead: Lookahead, waiting_elsewhere: int) -> None:
        """Launch what has been given slots, and write everything."""
        connection, tracked, run = self._connection, self._tracked, self._run
        for instance in tracked.granted:
            if instance.state is TaskState.SCHEDULED:
                run.launch(instance, self._now)
                tracked.started[instance] = self._now
                waited = self._now - tracked.ready.pop(instance, self._now)
                metrics.QUEUE_TIME.labels(tracked.row.namespace).observe(waited.total_seconds())
                if not lookahead.hand_over(connection, tracked, instance, self._now):
                    self._intents.append(launches.intent(tracked.row, "task", instance, self._now))
        tracked.granted.clear()
        for instance in lookahead.update(connection, tracked, self._slots, waiting_elsewhere, self._now):
            self._intents.append(launches.intent(tracked.row, "task", instance, self._now, ahead=True))
        for instance in run.board.changes.moved:
            if instance.state is TaskState.SCHEDULED and (need := self._slots.blocker(tracked.needs(instance))):
                instance.reason, instance.message = Reason.WAITING_FOR_SLOT, describe(need, self._slots.capacity(need))
        if instances.save(connection, tracked.row, run).stopped:
            tracked.stopping |= {
                launch.id for launch in launches.unsettled(connection, tracked.row.id) if launch.stop_reason
            }
        for launch in launches.create(connection, self._intents):
            tracked.add(launch)
        if tracked.row.state != RunState.RUNNING and not tracked.live:
            tracked.row = runs.update(connection, tracked.row.id, active=False)

    def line_up(self, instance: Instance) -> None:
        """Keep an instance's place in line true to its state."""
        row = self._tracked.row
        if instance.state is TaskState.SCHEDULED and row.state == RunState.RUNNING:
            rank = (-self._run.dag.tasks[instance.task_id].priority, row.logical_date, instance.map_index)
            self._tracked.ready.setdefault(instance, self._now)
            self._slots.offer((row.id, instance), self._tracked.needs(instance), rank)
        elif not instance.busy:
            self._slots.release((row.id, instance))

    def _settle(self, launch: Record) -> None:
        instance = self._tracked.instance(launch)
        if instance is None:
            return
        self._slots.release((launch.dag_run_id, instance))
        metrics.count_try(launch)
        if not self._run.settle(instance, launch.result, claimed=launch.claimed_at is not None, now=self._now):
            return
        self._asset_updates[instance] = launch.result.get("assets", [])
        task, purpose = self._run.dag.tasks[instance.task_id], _CALLBACKS.get(instance.state)
        if purpose:
            outbox.add_for_try(self._connection, self._tracked.row, task, instance, self._now)
        if purpose and not launch.reported and purpose.removeprefix("task_") in task.callbacks:
            cause = launch.message or launch.reason
            self._intents.append(launches.intent(self._tracked.row, purpose, instance, self._now, cause=cause))

    def _stop_overdue(self) -> None:
        tracked, now = self._tracked, self._now
        for launch_id in [launch_id for launch_id, deadline in tracked.deadlines.items() if deadline <= now]:
            del tracked.deadlines[launch_id]
            launch = launches.get(self._connection, launch_id)
            if launch is None or not (allowed := tracked.time_allowed(launch)):
                continue
            if (deadline := (launch.claimed_at or now) + allowed) > now:
                tracked.deadlines[launch_id] = deadline
            else:
                message = f"It ran for longer than its {self._run.dag.tasks[launch.task_id].timeout_seconds:g} s"
                tracked.stop(self._connection, launch_id, Reason.TIMED_OUT, message)

    def _end(self, ending: Ending) -> None:
        tracked = self._tracked
        tracked.row = runs.end(self._connection, tracked.row, ending, self._now)
        metrics.RUNS.labels(tracked.row.namespace, ending.state, ending.reason).inc()
        if ending.state is RunState.FAILED:
            details = {"reason": ending.reason}
            outbox.add(self._connection, "RunFailed", tracked.row, self._now, details=details, message=ending.message)
        purpose: Purpose = "dag_success" if ending.state is RunState.SUCCESS else "dag_failure"
        if purpose.removeprefix("dag_") in self._run.dag.spec.callbacks:
            self._intents.append(launches.intent(tracked.row, purpose, None, self._now, cause=ending.message))
        if tracked.row.backfill_id:
            hints.send(self._connection, tracked.row.backfill_id, Topic.BACKFILL_STATUS)

    def _update_assets(self, instance: Instance) -> None:
        row = self._tracked.row
        updates = self._asset_updates.get(instance, [])
        reported = {update["name"] for update in updates}
        outlets = [asset for asset in self._run.dag.tasks[instance.task_id].outlets if asset.name not in reported]
        for update in updates + [
            AssetUpdate(name=asset.name, uri=asset.uri or asset.name, extra={}) for asset in outlets
        ]:
            assets.record(
                self._connection,
                row.namespace,
                update,
                self._now,
                source_dag_id=row.dag_id,
                source_run_id=row.run_id,
                source_task_id=instance.task_id,
                source_map_index=instance.map_index,
                data_interval_start=row.data_interval_start,
                data_interval_end=row.data_interval_end,
            )
