"""Short ways to write Workflow specs."""

from datetime import UTC, datetime

from dagpod.model.dag import Dag
from dagpod.model.workflow import WorkflowSpec

NOW = datetime(2025, 3, 10, 12, tzinfo=UTC)


def task(task_id, *after, **fields):
    kind = {} if fields.keys() & {"kind", "container"} else {"bash": {"command": "true"}}
    return {"id": task_id, "after": list(after), **kind, **fields}


def spec(*tasks, **fields):
    return WorkflowSpec.model_validate({"tasks": list(tasks), **fields})


def dag(*tasks, **fields):
    return Dag(spec(*tasks, **fields))
