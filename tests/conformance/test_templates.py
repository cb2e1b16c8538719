"""Templates, against what Airflow 2.11 and 3.3 rendered. The operator's answers come from the recorded context."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pendulum
import pytest
from croniter import croniter

from dagpod.sdk.dag import DAG
from dagpod.sdk.operators.empty import EmptyOperator
from dagpod.sdk.runtime import backend, context, session, templates
from dagpod.sdk.runtime.dagrun import DagRun
from dagpod.sdk.runtime.instance import TaskInstance
from tests.support.assignments import assignment

ANSWERS = json.loads((Path(__file__).parent / "answers" / "templates.json").read_text())


def cases():
    """What either version accepts is accepted, so an error counts only where both raise one."""
    for case in ANSWERS["cases"]:
        accepted = {version: answer for version, answer in case["expected"].items() if "rendered" in answer}
        for version, answer in (accepted or case["expected"]).items():
            yield pytest.param(case, version, answer, id=f"{case['id']}@{version[0]}")


class RecordedOperator:
    def __init__(self, given):
        self.given = given

    def post(self, name, body):
        return json.dumps(getattr(self, name.replace("-", "_"))(json.loads(body))).encode()

    def variable_get(self, request):
        return self.given["variables"].get(request["key"])

    def connection_get(self, request):
        found = self.given["connections"].get(request["key"])
        return json.dumps(found) if isinstance(found, dict) else found

    def xcom_get(self, query):
        return [
            {"task_id": task_id, "map_index": -1, "key": query["key"], "value": values[query["key"]]}
            for task_id, values in sorted(self.given["upstream_xcom"].items())
            if task_id in query["task_ids"] and query["key"] in values
        ]

    def neighbours(self, _):
        before = after = date = datetime.fromisoformat(self.given["logical_date"])
        if self.given["run_type"] == "scheduled":
            before = croniter(self.given["schedule"], date).get_prev(datetime)
            after = croniter(self.given["schedule"], date).get_next(datetime)
        dates = {"previous_logical_date": before.isoformat(), "next_logical_date": after.isoformat()}
        return {**dates, "previous_run": None, "previous_success": None}


def render(template, given, version):
    dag = DAG(
        given["dag_id"],
        start_date=pendulum.parse(given["start_date"], tz=given["timezone"] or "UTC"),
        params=given["dag_params"],
        render_template_as_native_obj=given["native"],
    )
    settings = {"owner": given["owner"], "retries": given["retries"], "params": given["task_params"]}
    task = EmptyOperator(task_id=given["task_id"], dag=dag, **settings)
    run = {key: given[key] for key in ("dag_id", "run_type", "logical_date", "conf")} | given["run"][version]
    told = assignment(run=run, airflow_version=int(version[0]))
    told["instance"] |= {"task_id": task.task_id, "max_tries": task.retries}
    session.begin(session.Session(told, RecordedOperator(given)))
    dag_run = DagRun(told["run"], dag)
    return templates.render(template, context.build(dag_run, TaskInstance(told["instance"], dag_run, task)), task)


@pytest.fixture(autouse=True)
def _no_session_is_left(monkeypatch):
    monkeypatch.setattr(session, "_current", None)
    monkeypatch.setattr(backend, "_current", backend.current())


@pytest.mark.parametrize(("case", "version", "answer"), list(cases()))
def test_a_template_renders_as_in_airflow(case, version, answer):
    arguments = case["template"], ANSWERS["contexts"][case["context"]], version
    if "error" in answer:
        with pytest.raises(Exception, match=r"\w") as raised:
            render(*arguments)
        assert answer["error"]["exception"] in [cls.__name__ for cls in raised.type.__mro__]
        return
    rendered = render(*arguments)
    if isinstance(rendered, datetime):
        rendered = {"$type": "datetime", "value": rendered.astimezone(UTC).isoformat()}
    assert json.dumps(rendered) == json.dumps(answer["rendered"])
