"""One try of a task, in Airflow's order: load, render, execute, keep what it returned, call back.

The result goes to the supervisor before the callbacks run, so nothing that they do can change it.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from dagpod.runner import callbacks, outcomes
from dagpod.runner.callbacks import complete
from dagpod.runner.client import Gone
from dagpod.runner.link import TERMINATED, Link
from dagpod.sdk import exceptions
from dagpod.sdk.runtime import context as contexts
from dagpod.sdk.runtime import serde, templates
from dagpod.sdk.runtime.dagrun import DagRun
from dagpod.sdk.runtime.instance import TaskInstance
from dagpod.sdk.runtime.masking import redact
from dagpod.sdk.runtime.session import Session
from dagpod.wire import limits

if TYPE_CHECKING:
    from dagpod.wire.messages import Result


class Attempt:
    def __init__(self, session: Session, link: Link, folder: str) -> None:
        self._session = session
        self._assignment = session.assignment
        self._link = link
        self._folder = folder
        self._is_try = self._assignment["purpose"] == "task"
        self._spec = self._assignment["task"] or {}
        self._has_code = not self._is_try or self._spec["kind"] != "bash"
        self._task: Any = None
        self._context = contexts.Context()
        self._running = self._killed = self._terminated = False

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_terminate)
        error: BaseException | None = None
        try:
            try:
                self._running = True
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                result = self._perform()
            finally:
                self._running = False
        except Gone:
            self._kill()
            raise
        except BaseException as raised:
            error, result = raised, outcomes.of_error(raised, has_code=self._has_code)
        if self._terminated or self._link.told_to_stop:
            self._kill()
            error = exceptions.AirflowTaskTerminated(TERMINATED)
            result = {"outcome": "failed", "reason": "Terminated", "message": TERMINATED}
        # Only in a container of our own is a process that was killed surely the task's.
        elif (result.get("reason") == "Error" or os.getppid() == 1) and (verdict := self._link.memory.verdict()):
            error = error or MemoryError(verdict)
            result = {"outcome": "failed", "reason": "OutOfMemory", "message": verdict}
        self._settle(result, error)

    def _perform(self) -> Result:
        self._link.limit(self._spec.get("timeoutSeconds"))
        if self._has_code:
            from dagpod.runner.python import load
        else:
            from dagpod.runner.bash import load
        dag, self._task = load(self._session, self._folder)
        run, record = DagRun(self._assignment["run"], dag), self._assignment["instance"]
        self._context = contexts.build(run, record and TaskInstance(record, run, self._task))
        contexts.make_current(self._context)
        if self._is_try:
            self._render()
            return self._execute()
        (owner, _, event), cause = self._assignment["purpose"].partition("_"), self._assignment["cause"]
        if owner == "task":
            callbacks.after_task(event, self._context, exceptions.AirflowException(cause))
        elif event in ("deadline", "sla_miss"):
            callbacks.when_late(event, self._context, cause)
        else:
            callbacks.after_run(event, self._context, cause)
        return {"outcome": "success"}

    def _render(self) -> None:
        context = self._context
        task = self._task = context["task"] = context["ti"].task = self._task.unmap(context)
        context["params"] = contexts.params(context["dag_run"], task)
        context["map_index_template"] = task.map_index_template
        if self._has_code:
            task.params.update(context["params"])
        task.render_template_fields(context)
        rendered = {name: outcomes.shown(name, getattr(task, name)) for name in task.template_fields}
        self._link.report({"rendered": rendered})
        contexts.export(context)

    def _execute(self) -> Result:
        task, context = self._task, self._context
        is_3 = self._session.version > 2
        self._call_hook("pre_execute")
        callbacks.run(task, "execute", context)
        try:
            with self._time_limit() as deadline:
                value = self._value(deadline)
        except BaseException:
            with suppress(Exception):
                self._label()
            raise
        if is_3:
            self._call_hook("post_execute", value)
            self._label()
        is_mapped = context["ti"].map_index >= 0
        # In Airflow 3, skipping other tasks ends this one before it returns.
        pushes = task.do_xcom_push and not (self._session.skip and is_3 and not is_mapped)
        result = outcomes.of_value(self._session, task, value if pushes else None, is_mapped=is_mapped)
        if not is_3:
            self._label()
            self._call_hook("post_execute", value)
        if self._session.skip:
            result["skip"] = sorted(self._session.skip)
        if events := context.peek("outlet_events"):
            result["assets"] = serde.encode(events.updates(), keep_tuples=False)
        return result

    def _call_hook(self, name: str, *value: Any) -> None:
        """Airflow 3 calls the hook that is an argument even where a subclass has replaced the method."""
        if self._session.version > 2 and (hook := getattr(self._task, f"_{name}_hook", None)):
            setattr(self._task, f"_{name}_hook", None)
            complete(hook(self._context, *value))
        complete(getattr(self._task, name)(self._context, *value))

    def _value(self, deadline: float | None) -> Any:
        deferral = None
        if not self._assignment["resume"]:
            try:
                return complete(self._task.execute(self._context))
            except exceptions.TaskDeferred as deferred:
                deferral = deferred
            except SystemExit as exit:
                if exit.code or self._session.version > 2:
                    raise
                return None
        from dagpod.runner.deferral import Deferrals

        return Deferrals(self._task, self._context, deadline).follow(deferral, self._assignment["resume"])

    @contextmanager
    def _time_limit(self) -> Iterator[float | None]:
        """Yields when the time is up. The clock runs on while a try is deferred."""
        limit, earlier = self._task.execution_timeout, self._assignment["resume"] or {}
        deadline = (earlier.get("deadline") or time.time() + limit.total_seconds()) if limit else None

        def expire(*_: object) -> None:
            raise exceptions.AirflowTaskTimeout(f"The task ran past its time-out of {limit}")

        try:
            if deadline:
                if (left := deadline - time.time()) <= 0:
                    expire()
                self._link.limit(left)
                signal.signal(signal.SIGALRM, expire)
                signal.setitimer(signal.ITIMER_REAL, left)
            yield deadline
        except exceptions.AirflowTaskTimeout:
            self._kill()
            raise
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            self._link.limit(None)

    def _label(self) -> None:
        if template := self._context.get("map_index_template"):
            label = redact(str(templates.render(template, self._context)))
            self._link.report({"map_label": label[: limits.ID_LENGTH]})

    def _settle(self, result: Result, error: BaseException | None) -> None:
        ti, event = self._context.get("ti"), str(result["outcome"])
        if event in ("failed", "fatal"):
            event = "retry" if event == "failed" and ti and ti.is_eligible_to_retry() else "failure"
        calls_back = self._is_try and ti and callbacks.of(self._task, event)
        if calls_back:
            self._session.flush()
        self._link.note("xcoms", self._session.held)
        self._link.report(result)
        self._link.limit(None)
        if calls_back:
            if self._killed:
                # Ends here if the try was given up for lost: its callbacks then get a Pod of their own.
                self._session.line.post("log", b"", offset="0")
            callbacks.after_task(event, self._context, error)

    def _on_terminate(self, *_: object) -> None:
        if self._running and not self._terminated:
            self._terminated = True
            self._kill()
            raise exceptions.AirflowTaskTerminated(TERMINATED)

    def _kill(self) -> None:
        first, self._killed = not self._killed, True
        if first and self._is_try and self._task is not None:
            try:
                self._task.on_kill()
            except Exception as error:
                outcomes.print_error(error)
