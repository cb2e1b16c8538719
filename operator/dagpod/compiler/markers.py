"""Where an ExternalTaskMarker points, in a form that the operator can follow without running Jinja."""

from datetime import datetime
from typing import Any

from dagpod.compiler.values import Json, instant, without_defaults
from dagpod.sdk.runtime import templates, timezone

# Apart in the time of day, the day of the week, the length of the month and the season.
_PROBES = ("2023-01-31T23:47:11+00:00", "2024-07-06T02:03:05+00:00", "2025-02-27T12:00:00+00:00")


def marker_target(task: Any) -> Json | None:
    """None unless its ids are the same in every run, and its date is fixed or at a fixed distance from the run's."""
    from dagpod.sdk.runtime import macros

    targets, dates, offsets = set(), set(), set()
    for probe in _PROBES:
        date: Any = timezone.from_wire(probe)
        context = {"dag": task.dag, "macros": macros, "logical_date": date, "execution_date": date, "ts": probe}
        try:
            fields = [task.external_dag_id, task.external_task_id, task.logical_date]
            dag_id, task_id, rendered = templates.render(fields, context)
            moment = datetime.fromisoformat(timezone.to_wire(rendered))
        except Exception:  # The template needs more than a date.
            return None
        targets.add((dag_id, task_id))
        dates.add(moment)
        offsets.add(moment.timestamp() - date.timestamp())
    if len(targets) > 1 or min(len(dates), len(offsets)) > 1:
        return None
    when = {"logicalDate": instant(moment)} if len(dates) == 1 else {"offsetSeconds": round(offsets.pop())}
    target = {"dag": dag_id, "task": task_id, "depth": task.recursion_depth, **when}
    return without_defaults(target, {"offsetSeconds": 0, "depth": 10})
