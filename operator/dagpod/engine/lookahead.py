"""Which tasks are about to become ready, so that their Pods can be started ahead of them.

A wrong guess costs a Pod and nothing else: whether a task runs is still decided when its upstreams end.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta

from dagpod.engine.run import Run
from dagpod.model.instance import UNMAPPED, Instance
from dagpod.model.states import TriggerRule

_EDGES = 64  # Followed from one task, so that the work does not grow with a wide fan-out.
_UNLIKELY = {TriggerRule.ONE_FAILED, TriggerRule.ALL_FAILED, TriggerRule.ALL_SKIPPED}


def upcoming(
    run: Run, started: Mapping[Instance, datetime], usual: Callable[[str], timedelta], now: datetime
) -> Iterator[tuple[datetime, Instance]]:
    """Waiting instances whose upstreams are all under way or upcoming, each with its likely start, soonest first."""
    dag, board, order = run.dag, run.board, itertools.count()
    ends = [(max(now, start + usual(instance.task_id)), next(order), instance) for instance, start in started.items()]
    heapq.heapify(ends)
    foreseen: Counter[str] = Counter()
    while ends:
        end, _, upstream = heapq.heappop(ends)
        for task_id in dag.downstream.get(upstream.task_id, [])[:_EDGES]:
            foreseen[task_id] += 1
            task, instance = dag.tasks[task_id], board.waiting[task_id].get(UNMAPPED)
            if not instance or task_id in dag.length or task.trigger_rule in _UNLIKELY or task_id in run.held_by_past:
                continue
            if foreseen[task_id] == board.upstream[task_id].shared.unfinished:
                heapq.heappush(ends, (end + usual(task_id), next(order), instance))
                if task.kind in ("bash", "python"):
                    yield end, instance
