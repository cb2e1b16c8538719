"""What the operator tells a runner, built from the real model."""

from tests.support.specs import dag, task

DATE = "2024-03-15T10:30:00+00:00"


def assignment(task_fields=None, run=None, **workflow_fields):
    graph = dag(task("only", **(task_fields or {})), **workflow_fields)
    times = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end", "run_after", "start_date"), DATE)
    ids = {"dag_id": "sample", "run_id": f"manual__{DATE}"}
    run = {**ids, **times, "run_type": "manual", "state": "running", "end_date": None, "conf": {}, **(run or {})}
    instance = {"task_id": "only", "map_index": -1, "state": "running", "try_number": 1, "max_tries": 0}
    return {
        "credential": "credential",
        "namespace": "default",
        "purpose": "task",
        "cause": "",
        "workflow": graph.spec.model_dump(mode="json"),
        "task": graph.tasks["only"].model_dump(mode="json"),
        "run": run,
        "instance": {**instance, **{key: run[key] for key in ids}, "start_date": DATE, "end_date": None},
        "instance_count": 1,
        "first_start_date": DATE,
        "resume": None,
        "launch_number": 1,
    }
