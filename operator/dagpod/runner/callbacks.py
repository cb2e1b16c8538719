"""Callbacks. One that fails is logged, and changes neither the result nor the callbacks after it."""

import json
from datetime import datetime
from typing import Any

from dagpod.runner.outcomes import print_error
from dagpod.sdk.runtime.context import Context
from dagpod.sdk.runtime.dagrun import listed
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.states import TaskInstanceState

_STATES = {
    "success": TaskInstanceState.SUCCESS,
    "skipped": TaskInstanceState.SKIPPED,
    "retry": TaskInstanceState.UP_FOR_RETRY,
    "failure": TaskInstanceState.FAILED,
}


def complete(result: Any) -> Any:
    """`callables.complete`, without its imports for a result that is plain."""
    if not (hasattr(type(result), "cr_frame") or hasattr(type(result), "gi_frame")):
        return result
    from dagpod.sdk.runtime import callables

    return callables.complete(result)


def of(owner: Any, event: str) -> list[Any]:
    return listed(getattr(owner, f"on_{event}_callback", None) or [])


def run(owner: Any, event: str, context: Context) -> None:
    for callback in of(owner, event):
        try:
            complete(callback(context))
        except (Exception, SystemExit) as error:
            say(f"The on_{event}_callback failed, which does not change the result", "ERROR")
            print_error(error)


def after_task(event: str, context: Context, error: BaseException | None) -> None:
    ti = context["ti"]
    ti.end(_STATES[event])
    if error:
        context["exception"] = error
    run(ti.task, event, context)


def after_run(event: str, context: Context, cause: str) -> None:
    """As in Airflow, it sees one of the run's task instances: here the last to fail, or else the last to end."""
    dag_run = context["dag_run"]
    if instances := dag_run.get_task_instances():
        last = max(instances, key=lambda ti: (ti.state == "failed", _timestamp(ti.record["end_date"])))
        context.update(ti=last, task_instance=last, task=last.task)
    context["reason"] = "success" if event == "success" else cause
    run(dag_run.dag, event, context)


def when_late(event: str, context: Context, cause: str) -> None:
    """`cause` is the time of a deadline, or the tasks that missed an SLA."""
    from dagpod.sdk.deadlines import sla_arguments

    dag = context["dag"]
    if event == "deadline":
        dag.deadline_alert(context, cause)
    for callback in listed(dag.sla_miss_callback or []) if event == "sla_miss" else ():
        callback(*sla_arguments(context["dag_run"], json.loads(cause)))


def _timestamp(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0
