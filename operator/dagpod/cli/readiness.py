"""Waiting for the operator's word on Workflows that were just applied."""

import time
from collections.abc import Callable

from dagpod.model.base import Json
from dagpod.model.reasons import Reason

_NO_ANSWER = "no operator has looked at it. Is dagpod running, and does it watch this namespace?"


def wait_until_ready(
    read_workflows: Callable[[], dict[str, Json]], generations: dict[str, int], seconds: int
) -> dict[str, tuple[bool, str]]:
    """Whether each Workflow is ready, and why not or else why its schedule is off."""
    deadline, pause = time.monotonic() + seconds, 0.1
    verdicts: dict[str, tuple[bool, str]] = {}
    waiting = set(generations)
    while True:
        workflows = read_workflows()
        verdicts |= dict.fromkeys(waiting - workflows.keys(), (False, "it was deleted"))
        waiting &= workflows.keys()
        for name in sorted(waiting):
            conditions = _conditions(workflows[name], generations[name])
            ready, scheduling = conditions.get("Ready"), conditions.get("Scheduling", {})
            if ready is None:
                verdicts[name] = False, _NO_ANSWER
            elif ready["status"] == "True":
                verdicts[name] = True, scheduling.get("message", "") if scheduling.get("status") == "False" else ""
                waiting.remove(name)
            else:
                verdicts[name] = False, f"{ready['reason']}: {ready.get('message', '')}"
                if ready["status"] == "False" and ready["reason"] != Reason.CODE_MISSING:
                    waiting.remove(name)
        if not waiting or time.monotonic() >= deadline:
            return verdicts
        time.sleep(pause)
        pause = min(pause * 1.5, 2)


def _conditions(workflow: Json, generation: int) -> dict[str, Json]:
    """Nothing, until the operator has seen the spec that was applied."""
    status = workflow.get("status", {})
    if status.get("observedGeneration", 0) < generation:
        return {}
    return {condition["type"]: condition for condition in status.get("conditions", [])}
