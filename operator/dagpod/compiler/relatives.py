"""What follows from a DAG's whole graph: that it has no cycle, each task's priority, and its indirect setups.

Sets of tasks are the bits of an integer, so that a chain of 5,000 tasks costs milliseconds.
"""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import AirflowDagCycleException
from dagpod.sdk.rules import WeightRule

_PRIORITIES = range(-(2**31), 2**31)


class Relatives:
    def __init__(self, dag: DAG) -> None:
        tasks = dag.task_dict
        try:
            order = list(TopologicalSorter({key: sorted(tasks[key].upstream_task_ids) for key in tasks}).static_order())
        except CycleError as error:
            loop = error.args[1]
            message = f"the tasks of DAG {dag.dag_id!r} form a cycle: {' >> '.join(loop)}"
            raise AirflowDagCycleException(message, tasks[loop[0]].made_by.place) from None
        self._bit = {task_id: 1 << place for place, task_id in enumerate(order)}
        self._above: dict[str, int] = {}
        self._below: dict[str, int] = {}
        for reach, ids, upstream in ((self._above, order, True), (self._below, order[::-1], False)):
            for task_id in ids:
                reach[task_id] = 0
                for other in tasks[task_id].get_direct_relative_ids(upstream):
                    reach[task_id] |= reach[other] | self._bit[other]
        # Weights are summed one binary digit at a time, counted up from the lowest weight.
        self._lowest = min((task.priority_weight for task in dag.tasks), default=0)
        excess = {task.task_id: task.priority_weight - self._lowest for task in dag.tasks}
        self._digits = [
            self._set(task_id for task_id, weight in excess.items() if weight >> digit & 1)
            for digit in range(max(excess.values(), default=0).bit_length())
        ]
        self._teardowns_of = {
            task.task_id: self._set(other.task_id for other in task.downstream_list if other.is_teardown)
            for task in dag.tasks
            if task.is_setup
        }

    def priority(self, task: BaseOperator) -> int:
        """Its own weight, plus those of all tasks below or above it, by its weight rule."""
        reach = {WeightRule.DOWNSTREAM: self._below, WeightRule.UPSTREAM: self._above}.get(WeightRule(task.weight_rule))
        others = reach[task.task_id] if reach else 0
        total = task.priority_weight + self._lowest * others.bit_count()
        total += sum((others & members).bit_count() << digit for digit, members in enumerate(self._digits))
        return max(_PRIORITIES[0], min(total, _PRIORITIES[-1]))

    def setups(self, task: BaseOperator) -> list[str]:
        """The setups above it, but not just above, that have no teardown or one below it."""
        above, below = self._above[task.task_id], self._below[task.task_id]
        return sorted(
            setup
            for setup, teardowns in self._teardowns_of.items()
            if above & self._bit[setup] and setup not in task.upstream_task_ids and (not teardowns or teardowns & below)
        )

    def _set(self, task_ids: Iterable[str]) -> int:
        return sum(self._bit[task_id] for task_id in task_ids)
