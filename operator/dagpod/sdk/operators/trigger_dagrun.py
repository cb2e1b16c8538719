"""TriggerDagRunOperator."""

import json
import os
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.exceptions import AirflowException, AirflowSkipException, DagRunAlreadyExists
from dagpod.sdk.runtime import serde, session, timezone
from dagpod.sdk.runtime.dagrun import DagRun
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.states import DagRunState

XCOM_RUN_ID = "trigger_run_id"
_FIRST_PAUSE_SECONDS = 0.25


class TriggerDagRunOperator(BaseOperator):
    """Starts a run of a DAG in the same namespace, and may wait for its end."""

    template_fields = (
        *("trigger_dag_id", "trigger_run_id", "logical_date", "conf"),
        *("wait_for_completion", "skip_when_already_exists"),
    )

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: dict[str, Any] | str | None = None,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,
        run_after: str | datetime | None = None,
        note: str | None = None,
        reset_dag_run: bool = False,
        wait_for_completion: bool = False,
        poke_interval: float = 60,
        allowed_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        skip_when_already_exists: bool = False,
        fail_when_dag_is_paused: bool = False,
        deferrable: bool = False,
        openlineage_inject_parent_info: bool = True,  # No lineage is collected.
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.trigger_dag_id, self.trigger_run_id = trigger_dag_id, trigger_run_id
        self.conf, self.logical_date = conf, logical_date or execution_date
        self.run_after, self.note = run_after, note
        self.reset_dag_run, self.skip_when_already_exists = reset_dag_run, skip_when_already_exists
        self.fail_when_dag_is_paused = fail_when_dag_is_paused
        self.wait_for_completion, self.poke_interval, self.deferrable = wait_for_completion, poke_interval, deferrable
        self.allowed_states = [DagRunState(state) for state in allowed_states or ["success"]]
        self.failed_states = [DagRunState(state) for state in (["failed"] if failed_states is None else failed_states)]

    def execute(self, context: Any) -> None:
        run = self._trigger()
        say(f"Started the run {run.run_id} of {run.dag_id}")
        context["ti"].xcom_push(XCOM_RUN_ID, run.run_id)
        if _is_true(self.wait_for_completion):
            self._wait(run)

    def _trigger(self) -> DagRun:
        conf = json.loads(self.conf) if self.conf and isinstance(self.conf, str) else self.conf
        request = {
            "dag_id": self.trigger_dag_id,
            "request_id": os.urandom(16).hex(),
            "run_id": self.trigger_run_id and str(self.trigger_run_id),
            "logical_date": self.logical_date and timezone.to_wire(self.logical_date),
            "run_after": self.run_after and timezone.to_wire(self.run_after),
            "note": self.note,
            "conf": json.loads(json.dumps(conf, default=_as_list)),
            "reset": self.reset_dag_run,
            "fail_when_paused": self.fail_when_dag_is_paused,
        }
        try:
            return DagRun(session.current().call("trigger", {key: value for key, value in request.items() if value}))
        except session.Refused as refusal:
            if refusal.status != 409:
                raise
            error = AirflowSkipException if _is_true(self.skip_when_already_exists) else DagRunAlreadyExists
            raise error(str(refusal)) from None

    def _wait(self, run: DagRun) -> None:
        """Looks often at first, so that a short run does not cost a whole `poke_interval`."""
        pause = _FIRST_PAUSE_SECONDS
        while run.state not in self.failed_states:
            if run.state in self.allowed_states:
                return
            time.sleep(min(pause, timezone.to_seconds(self.poke_interval)))
            pause *= 1.25
            if not (found := DagRun.find(run.dag_id, run.run_id)):
                raise AirflowException(f"The run {run.run_id} of {run.dag_id} was deleted")
            run = found[0]
        raise AirflowException(f"The run {run.run_id} of {run.dag_id} ended in the state {run.state}")


def _is_true(flag: Any) -> bool:
    """A flag that was a template is text."""
    return flag.strip().lower() not in ("", "false", "0", "none") if isinstance(flag, str) else bool(flag)


def _as_list(value: Any) -> list[Any]:
    if not serde.is_lazy_sequence(value):
        raise TypeError(f"conf can hold only JSON values, not a {type(value).__name__}")
    return list(value)
