from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from dagpod.sdk.dag import DAG
from dagpod.sdk.operators.empty import EmptyOperator
from dagpod.sdk.operators.latest_only import LatestOnlyOperator
from dagpod.sdk.runtime import session
from dagpod.sdk.runtime.dagrun import DagRun
from tests.support.assignments import assignment


@pytest.mark.parametrize(("days_to_next", "followed"), [(1, ["next"]), (-1, []), (None, ["next"])])
def test_a_scheduled_run_goes_on_only_until_the_next_is_due(monkeypatch, days_to_next, followed):
    due = days_to_next and (datetime.now(UTC) + timedelta(days_to_next)).isoformat()
    monkeypatch.setattr(session, "_current", SimpleNamespace(neighbours={"next_run_after": due}))
    latest = LatestOnlyOperator(task_id="latest", dag=DAG("sample"))
    latest >> EmptyOperator(task_id="next")
    assert latest.choose_branch({"dag_run": DagRun(assignment(run={"run_type": "scheduled"})["run"])}) == followed
