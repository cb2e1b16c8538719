"""`dagpod apply`."""

import time
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from dagpod.cli import source
from dagpod.cli.options import cluster, command, option, output, positive
from dagpod.cli.show import say, show

if TYPE_CHECKING:
    from dagpod.cli.applier import Applier

type Json = dict[str, Any]

_NO_ANSWER = "no operator has looked at it. Is dagpod running, and does it watch this namespace?"


@command(
    source.PATH,
    source.inputs,
    option("--timeout", type=positive, default=120, metavar="SECONDS", help="how long to wait (default: %(default)s)"),
    cluster,
    output(),
)
def apply(args: Namespace) -> int:
    """Compile DAG files, apply them, and wait until each Workflow is ready. Code that nothing names is deleted.
    The exit status is 1 if a file fails or a Workflow does not become ready."""
    compiled = source.compile_source(args)
    if not compiled.dags:
        return 1

    from dagpod.cli.applier import Applier
    from dagpod.cli.cluster import connected

    with connected(args) as (api, namespace):
        applier = Applier(api, namespace)
        outcomes = applier.apply(compiled.manifests())
        verdicts = _wait(
            applier, {name: each.generation for name, each in outcomes.items() if each.generation}, args.timeout
        )
        if pruned := applier.prune():
            say(f"Deleted {pruned} DagBundle{'s' * (pruned > 1)} that no Workflow names.")
    rows = []
    for name, outcome in outcomes.items():
        ready, note = verdicts.get(name, (False, outcome.refusal))
        rows.append(
            {"dag_id": outcome.dag_id, "workflow": name, "change": outcome.change, "ready": ready, "note": note}
        )
        if not ready:
            say(f"error: {outcome.dag_id} is not ready: {note}")
    show(rows, args.output)
    return 0 if all(row["ready"] for row in rows) and not compiled.errors else 1


def _wait(applier: Applier, generations: dict[str, int], seconds: int) -> dict[str, tuple[bool, str]]:
    """Whether each Workflow is ready, and why not or else why its schedule is off."""
    from dagpod.model.reasons import Reason

    deadline, pause = time.monotonic() + seconds, 0.1
    verdicts = dict.fromkeys(generations, (False, "it was deleted"))
    waiting = set(generations)
    while True:
        workflows = applier.workflows()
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
