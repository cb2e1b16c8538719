"""What a DAG does when it is late: Airflow 3's DeadlineAlert, and Airflow 2's `sla_miss_callback`.

The operator notices, and starts a Pod that imports the DAG file and calls these.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, NoReturn

from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.runtime import templates
from dagpod.sdk.runtime.callables import complete, determine_kwargs

_REFERENCES = "a deadline counts from DeadlineReference.DAGRUN_QUEUED_AT or DAGRUN_LOGICAL_DATE"


class DeadlineReference:
    DAGRUN_QUEUED_AT = "Queued"
    DAGRUN_LOGICAL_DATE = "LogicalDate"

    @staticmethod
    def _refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise DefinitionError(_REFERENCES)

    FIXED_DATETIME = AVERAGE_RUNTIME = register_custom_reference = _refuse


class Callback:
    """A function, a coroutine function or a notifier's class, or the import path of one."""

    def __init__(
        self,
        callback_callable: Callable[..., Any] | str,
        kwargs: dict[str, Any] | None = None,
        executor: str | None = None,  # It has no meaning here.
    ) -> None:
        self.callable, self.kwargs = callback_callable, kwargs or {}

    def __call__(self, context: Any) -> None:
        target = resolve_name(self.callable.strip()) if isinstance(self.callable, str) else self.callable
        if isinstance(target, type):
            complete(target(**self.kwargs)(context))
        else:
            kwargs = templates.render(self.kwargs, context)
            complete(target(**kwargs, **determine_kwargs(target, (), {"context": context})))


@dataclass(frozen=True)
class DeadlineAlert:
    reference: str
    interval: timedelta
    callback: Callback
    name: str | None = None

    def __post_init__(self) -> None:
        if self.reference not in (DeadlineReference.DAGRUN_QUEUED_AT, DeadlineReference.DAGRUN_LOGICAL_DATE):
            raise DefinitionError(_REFERENCES)
        if not isinstance(self.interval, timedelta) or self.interval <= timedelta():
            raise DefinitionError(f"a deadline's interval must be a timedelta above zero, not {self.interval!r}")
        if not isinstance(self.callback, Callback):
            raise DefinitionError("a deadline's callback must be an AsyncCallback or a SyncCallback")

    def __call__(self, context: Any, due: str) -> None:
        """As in Airflow, the run is a dictionary here."""
        run = context["dag_run"].record
        deadline = {"name": self.name, "deadline_time": due}
        self.callback(context | {"dag_run": {**run, "dag_run_id": run["run_id"]}, "deadline": deadline})


def sla_arguments(run: Any, late: list[str]) -> tuple[Any, ...]:
    """dag, task_list, blocking_task_list, slas and blocking_tis. The two lists are text, with a line for each task."""
    date = run.logical_date

    def lines(task_ids: list[str]) -> str:
        return "\n".join(f"{task_id} on {date.isoformat()}" for task_id in task_ids)

    blocking = [ti for ti in run.get_task_instances() if ti.state != "success"]
    misses = [SimpleNamespace(dag_id=run.dag_id, task_id=task_id, execution_date=date) for task_id in late]
    return run.dag, lines(late), lines([ti.task_id for ti in blocking]), misses, blocking
