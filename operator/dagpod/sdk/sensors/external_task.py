"""Waiting for a run, tasks or a group of another DAG in the same namespace."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from dagpod.sdk.arguments import whole_number
from dagpod.sdk.exceptions import AirflowException, AirflowSkipException, DefinitionError
from dagpod.sdk.operators.empty import EmptyOperator
from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.callables import make_kwargs_callable
from dagpod.sdk.runtime.dagrun import listed
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.states import State
from dagpod.sdk.sensors.base import BaseSensorOperator


class ExternalTaskSensor(BaseSensorOperator):
    """Looks at the other DAG's run with the same logical date, unless `execution_delta` or a function says which."""

    template_fields = ("external_dag_id", "external_task_id", "external_task_ids", "external_task_group_id")

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: Iterable[str] | None = None,
        skipped_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: float | None = None,
        deferrable: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        targets = [target for target in (external_task_id, external_task_ids, external_task_group_id) if target]
        if len(targets) > 1:
            raise DefinitionError("give only one of external_task_id, external_task_ids and external_task_group_id")
        if execution_delta is not None and execution_date_fn is not None:
            raise DefinitionError("give only one of execution_delta and execution_date_fn")
        self.allowed_states = listed(allowed_states or State.SUCCESS)
        self.skipped_states, self.failed_states = listed(skipped_states or ()), listed(failed_states or ())
        states = [*self.allowed_states, *self.skipped_states, *self.failed_states]
        if len(set(states)) < len(states):
            raise DefinitionError("a state can be in only one of allowed_states, skipped_states and failed_states")
        if unknown := set(states) - set(State.task_states if targets else State.dag_states):
            raise DefinitionError(f"{unknown.pop()!r} is not a state of a {'task' if targets else 'run'}")
        self.external_dag_id, self.external_task_group_id = external_dag_id, external_task_group_id
        self.external_task_id = external_task_id
        self.external_task_ids = [external_task_id] if external_task_id else external_task_ids or None
        self.execution_delta, self.execution_date_fn = execution_delta, execution_date_fn
        self.check_existence, self.deferrable = check_existence, deferrable
        if deferrable and poll_interval is not None:
            self.poke_interval = poll_interval

    def poke(self, context: Any) -> bool:
        dates = {timezone.convert_to_utc(date).isoformat() for date in self._dates(context)}
        what = ", ".join(self.external_task_ids or ()) or self.external_task_group_id or "the run"
        what = f"{what} of {self.external_dag_id} for {', '.join(sorted(dates))}"
        say(f"Looking at {what}")
        states, complete = self._look({"dag_ids": [self.external_dag_id], "logical_dates": sorted(dates)}, len(dates))
        if failed := states.intersection(self.failed_states):
            raise (AirflowSkipException if self.soft_fail else AirflowException)(f"Found {what} {failed.pop()}")
        if skipped := states.intersection(self.skipped_states):
            raise AirflowSkipException(f"Found {what} {skipped.pop()}")
        return complete and states.issubset(self.allowed_states)

    def _dates(self, context: Any) -> list[datetime]:
        date = context["logical_date"]
        if not self.execution_date_fn:
            return [date - (self.execution_delta or timedelta())]
        names = context | {"context": context}
        del names["logical_date"], names["execution_date"]
        return listed(make_kwargs_callable(self.execution_date_fn)(date, **names))

    def _look(self, runs: dict[str, Any], run_count: int) -> tuple[set[str | None], bool]:
        """The states of what is waited for, and whether all of it exists yet."""
        call = session.current().call
        tasks = set(self.external_task_ids or ())
        runs["must_exist"] = self.check_existence
        if self.external_task_group_id:
            found = call("instances", {"runs": runs, "group": self.external_task_group_id})
        else:
            found = call("instances", {"runs": runs, "task_ids": sorted(tasks)}) if tasks else call("runs", runs)
        distinct = {(row["run_id"], (tasks and row["task_id"]) or None) for row in found}
        return {row["state"] for row in found}, len(distinct) == run_count * max(len(tasks), 1)


class ExternalTaskMarker(EmptyOperator):
    """Says that a task of another DAG depends on this one, so that clearing this one clears that one too."""

    template_fields = ("external_dag_id", "external_task_id", "logical_date")

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,
        recursion_depth: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.external_dag_id, self.external_task_id = external_dag_id, external_task_id
        self.logical_date = execution_date or logical_date or "{{ logical_date.isoformat() }}"
        self.recursion_depth = whole_number(recursion_depth, "recursion_depth", least=1)
