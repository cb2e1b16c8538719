"""Clearing that goes on into other DAGs, from each cleared task that marks one of theirs as depending on it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

import sqlalchemy as sa

from dagpod.engine.selection import Selection
from dagpod.model.errors import Refused
from dagpod.store import history, runs, versions, workflows
from dagpod.store.actions import Touched


def clear_across(
    connection: sa.Connection, run_pk: int, selection: Selection, clear: Callable[[int, Selection], list[Touched]]
) -> list[tuple[int, Touched]]:
    """What `clear` touched, each with its run. A marker is followed once, so a circle of them ends."""
    found: list[tuple[int, Touched]] = []
    followed: set[tuple[int, str]] = set()
    pending: deque[tuple[int, Selection, int | None]] = deque([(run_pk, selection, None)])
    while pending:
        run_pk, chosen, steps_left = pending.popleft()
        touched = clear(run_pk, chosen)
        found += [(run_pk, each) for each in touched]
        run = runs.get(connection, run_pk)
        tasks = versions.load(connection, run.version).tasks
        for task_id in sorted({each.task_id for each in touched} & tasks.keys()):
            if not (target := tasks[task_id].clears) or (run_pk, task_id) in followed:
                continue
            followed.add((run_pk, task_id))
            if steps_left == 0:
                raise Refused(f"{run.dag_id}.{task_id} leads further than the first marker's recursion_depth allows")
            date = target.logical_date or run.logical_date + timedelta(seconds=target.offset_seconds)
            below = replace(selection, task_ids=[target.task], map_indexes=None, upstream=False, downstream=True)
            for other in history.find_runs(
                connection, run.namespace, {"dag_ids": [target.dag], "logical_dates": [date.isoformat()]}
            ):
                if not workflows.get(connection, other.workflow_id).deleted:
                    pending.append((other.id, below, (steps_left or target.depth) - 1))
    return found
