"""`ti`: a task instance as a task sees it."""

import os
from collections import namedtuple
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dagpod.sdk.exceptions import AirflowException, DagRunNotFound
from dagpod.sdk.runtime import serde, session, timezone, xcom
from dagpod.sdk.runtime.dagrun import DagRun, Moment
from dagpod.sdk.runtime.states import DagRunState, TaskInstanceState

if TYPE_CHECKING:
    from dagpod.sdk.runtime.context import Context
    from dagpod.wire.messages import Instance, XComQuery

TaskInstanceKey = namedtuple("TaskInstanceKey", "dag_id task_id run_id try_number map_index", defaults=(1, -1))
_OF_THE_TASK = frozenset({"pool", "pool_slots", "priority_weight", "queue", "task_display_name", "executor_config"})
_OF_THE_RUN = frozenset({"logical_date", "execution_date"})


class TaskInstance:
    start_date = Moment("start_date")
    end_date = Moment("end_date")
    test_mode = False

    def __init__(self, record: Instance, dag_run: DagRun, task: Any = None) -> None:
        self.record = record
        self.dag_run = dag_run
        self.task: Any = task or getattr(dag_run.dag, "task_dict", {}).get(record["task_id"])
        self.dag_id = record["dag_id"]
        self.run_id = record["run_id"]
        self.task_id = record["task_id"]
        self.map_index = record["map_index"]
        self.try_number = record["try_number"]
        self.max_tries = record["max_tries"]
        self.state = TaskInstanceState(record["state"]) if record["state"] else None

    def __repr__(self) -> str:
        index = f" map_index={self.map_index}" if self.map_index >= 0 else ""
        return f"<TaskInstance: {self.dag_id}.{self.task_id} {self.run_id}{index} [{self.state}]>"

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_TASK | _OF_THE_RUN:
            return getattr(self.task if name in _OF_THE_TASK else self.dag_run, name)
        raise AttributeError(f"a task instance has no attribute {name!r}")

    @property
    def key(self) -> TaskInstanceKey:
        return TaskInstanceKey(self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index)

    @property
    def operator(self) -> str:
        return str(self.task.task_type)

    @property
    def hostname(self) -> str:
        return os.uname().nodename

    @property
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None

    @property
    def log_url(self) -> str:
        from urllib.parse import quote, urlencode

        base = os.environ.get("AIRFLOW__API__BASE_URL") or os.environ.get("AIRFLOW__WEBSERVER__BASE_URL")
        page = f"{session.current().assignment['namespace']}/dags/{quote(self.dag_id, safe='')}/grid"
        query = urlencode({"run": self.run_id, "task": self.task_id})
        return f"{(base or 'http://localhost:8080').rstrip('/')}/ui/#/{page}?{query}"

    mark_success_url = log_url  # The page of a task instance has the button.

    def end(self, state: TaskInstanceState) -> None:
        """Note how the try ended, for its callbacks to see."""
        self.state = state
        self.record["end_date"] = timezone.utcnow().isoformat()

    @staticmethod
    def get_task_states(
        dag_id: str,
        map_index: int | None = None,
        task_ids: list[str] | None = None,
        run_ids: list[str] | None = None,
    ) -> dict[str, dict[str, Any]]:
        """By run id and then by task id, which is followed by `_INDEX` for a mapped task."""
        return {
            run.run_id: {
                ti.task_id if ti.map_index < 0 else f"{ti.task_id}_{ti.map_index}": ti.state
                for ti in run.get_task_instances(task_ids=task_ids)
                if map_index in (None, ti.map_index)
            }
            for run in DagRun.find(dag_id, run_ids)
        }

    @staticmethod
    def get_dr_count(
        dag_id: str,
        logical_dates: list[datetime] | None = None,
        run_ids: list[str] | None = None,
        states: list[str] | None = None,
    ) -> int:
        return sum(not states or run.state in states for run in DagRun.find(dag_id, run_ids, logical_dates))

    @staticmethod
    def get_ti_count(
        dag_id: str,
        map_index: int | None = None,
        task_ids: list[str] | None = None,
        logical_dates: list[datetime] | None = None,
        run_ids: list[str] | None = None,
        states: list[str] | None = None,
    ) -> int:
        runs = DagRun.find(dag_id, run_ids, logical_dates)
        return sum(map_index in (None, ti.map_index) for run in runs for ti in run.get_task_instances(states, task_ids))

    @staticmethod
    def get_dagrun_state(dag_id: str, run_id: str) -> DagRunState:
        if not (runs := DagRun.find(dag_id, run_id)):
            raise DagRunNotFound(f"{dag_id} has no run {run_id!r}")
        return runs[0].state

    @property
    def prev_attempted_tries(self) -> int:
        return self.try_number - 1

    @property
    def previous_ti(self) -> TaskInstance | None:
        return self.get_previous_ti()

    def get_previous_execution_date(self, state: str | None = None) -> datetime | None:
        return previous.logical_date if (previous := self.get_previous_ti(state)) else None

    def get_previous_start_date(self, state: str | None = None) -> datetime | None:
        return previous.start_date if (previous := self.get_previous_ti(state)) else None

    def is_eligible_to_retry(self) -> bool:
        return self.try_number <= self.max_tries

    def current_state(self) -> TaskInstanceState | None:
        return self.state

    def get_dagrun(self) -> DagRun:
        return self.dag_run

    def get_template_context(self) -> Context:
        from dagpod.sdk.runtime.context import build

        return build(self.dag_run, self)

    def get_previous_dagrun(self, state: str | None = None) -> DagRun | None:
        if state is None or state == DagRunState.SUCCESS:
            record = session.current().neighbours["previous_success" if state else "previous_run"]
            return record and DagRun(record)
        runs = DagRun.find(self.dag_id, state=state, execution_end_date=self.logical_date)
        return next((run for run in reversed(runs) if run.run_id != self.run_id), None)

    def get_previous_ti(self, state: str | None = None) -> TaskInstance | None:
        run = self.get_previous_dagrun(state)
        return run.get_task_instance(self.task_id, map_index=self.map_index) if run else None

    def xcom_push(self, key: str, value: Any) -> None:
        current = session.current()
        if self.record is not current.assignment["instance"]:
            raise AirflowException(f"only {self.task_id} itself can push its XComs")
        current.push(str(key), serde.dumps(value, current.version))

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str | None = xcom.XCOM_RETURN_KEY,
        include_prior_dates: bool = False,
        *,
        map_indexes: int | Iterable[int] | None = xcom.UNSET,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        query: XComQuery = {"dag_id": dag_id or self.dag_id, "run_id": run_id or self.run_id}
        if key is not None:
            query["key"] = str(key)
        if include_prior_dates:
            query["include_prior_dates"] = True
        if session.current().version == 2:
            return xcom.pull_as_2(query, task_ids, map_indexes, default)
        return xcom.pull_as_3(query, self.task_id if task_ids is None else task_ids, map_indexes, default)

    def output_of(self, operator: Any, key: str) -> Any:
        """What an XComArg stands for here. Raises LookupError if none was pushed, but for a mapped task in 3."""
        query: XComQuery = {"task_ids": [operator.task_id], "key": key}
        group = operator.mapped_group
        if group is not None and group is operator.dag.get_task(self.task_id).mapped_group:
            query["map_indexes"] = [self.map_index]
        elif group is not None or operator.is_mapped:
            values = xcom.LazyXComSequence(query)
            if session.current().version > 2 or values:
                return values
        if (row := xcom.first(query)) is None:
            raise LookupError(f"the task {operator.task_id!r} pushed no XCom with the key {key!r}")
        try:
            return serde.decode(row["value"])
        except LookupError as error:  # Which must not pass for a missing value.
            raise AirflowException(f"the XCom {key!r} of {operator.task_id!r} cannot be read") from error
