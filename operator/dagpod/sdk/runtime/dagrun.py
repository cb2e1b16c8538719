"""`dag_run`: a run as a task sees it. Its times become pendulum objects when they are first read."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.states import DagRunState, DagRunType

if TYPE_CHECKING:
    from dagpod.sdk.runtime.instance import TaskInstance
    from dagpod.wire.messages import Run


class Moment:
    """An attribute that holds the time under a key of its owner's `record`."""

    def __init__(self, key: str) -> None:
        self._key = key

    def __get__(self, owner: Any, _: type | None = None) -> Any:
        return self if owner is None else timezone.from_wire(owner.record[self._key])


def listed(value: Any) -> list[Any]:
    """Airflow takes one of a thing wherever it takes several."""
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


class DagRun:
    logical_date = execution_date = Moment("logical_date")
    data_interval_start = Moment("data_interval_start")
    data_interval_end = Moment("data_interval_end")
    run_after = Moment("run_after")
    start_date = Moment("start_date")
    end_date = Moment("end_date")

    def __init__(self, record: Run, dag: Any = None) -> None:
        self.record = record
        self.dag = dag
        self.dag_id = record["dag_id"]
        self.run_id = record["run_id"]
        self.run_type = DagRunType(record["run_type"])
        self.state = DagRunState(record["state"])
        self.conf = record["conf"]
        self.external_trigger = self.run_type == DagRunType.MANUAL
        self.is_backfill = self.run_type == DagRunType.BACKFILL_JOB

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} {self.run_id} [{self.state}]>"

    @classmethod
    def find(
        cls,
        dag_id: str | Iterable[str] | None = None,
        run_id: str | Iterable[str] | None = None,
        execution_date: datetime | Iterable[datetime] | None = None,
        state: str | None = None,
        *,
        logical_date: datetime | Iterable[datetime] | None = None,
        external_trigger: bool | None = None,
        no_backfills: bool = False,
        run_type: str | None = None,
        execution_start_date: datetime | None = None,
        execution_end_date: datetime | None = None,
    ) -> list[DagRun]:
        """Runs in this namespace, oldest first."""
        dates = logical_date or execution_date
        query: Mapping[str, Any] = {
            "dag_ids": dag_id and listed(dag_id),
            "run_ids": run_id and listed(run_id),
            "logical_dates": dates and [timezone.to_wire(date) for date in listed(dates)],
            "states": state and [state],
            "earliest": execution_start_date and timezone.to_wire(execution_start_date),
            "latest": execution_end_date and timezone.to_wire(execution_end_date),
        }
        found = session.current().call("runs", {key: value for key, value in query.items() if value is not None})
        return [
            run
            for run in map(cls, found)
            if run_type in (None, run.run_type)
            and external_trigger in (None, run.external_trigger)
            and not (no_backfills and run.run_type == DagRunType.BACKFILL_JOB)
        ]

    def get_state(self) -> DagRunState:
        return self.state

    def get_dag(self) -> Any:
        return self.dag

    def get_task_instances(self, state: Any = None, task_ids: list[str] | None = None) -> list[TaskInstance]:
        from dagpod.sdk.runtime.instance import TaskInstance

        query = {"runs": {"dag_ids": [self.dag_id], "run_ids": [self.run_id]}}
        found = session.current().call("instances", {**query, "task_ids": task_ids} if task_ids else query)
        return [TaskInstance(record, self) for record in found if not state or record["state"] in listed(state)]

    def get_task_instance(self, task_id: str, *, map_index: int = -1) -> TaskInstance | None:
        return next((ti for ti in self.get_task_instances(task_ids=[task_id]) if ti.map_index == map_index), None)
