"""`with setup >> teardown:` puts the tasks made inside the block between the two."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk import registry
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.wiring import Wirable, cross_downstream

if TYPE_CHECKING:
    from dagpod.sdk.node import TaskNode


class Scope(list[Any]):
    """Setups or teardowns, as a list that `with` accepts. Their counterparts are the tasks wired to them."""

    def __init__(self, tasks: Iterable[Wirable]) -> None:
        super().__init__(tasks)
        self.takes_new_tasks = True
        self._inside: list[TaskNode] = []
        self._setups: list[TaskNode] = []
        self._teardowns: list[TaskNode] = []

    def add_task(self, task: Wirable) -> None:
        self._inside += task.roots

    def __enter__(self) -> Self:
        ends = [task for member in self for task in member.roots]
        if all(task.is_teardown for task in ends):
            self._teardowns = ends
            self._setups = [other for task in ends for other in task.upstream_list if other.is_setup]
        elif all(task.is_setup for task in ends):
            self._setups = ends
            self._teardowns = [other for task in ends for other in task.downstream_list if other.is_teardown]
        else:
            raise DefinitionError("only setup tasks or teardown tasks can open a `with` block")
        registry.open_scopes.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        registry.open_scopes.pop()
        if work := [task for task in self._inside if not task.is_setup and not task.is_teardown]:
            first = [task for task in work if not task.upstream_task_ids] or work[:1]
            last = [task for task in work if not task.downstream_task_ids] or work[-1:]
            cross_downstream(self._setups, first)
            cross_downstream(last, self._teardowns)
        if registry.open_scopes:
            outer = registry.open_scopes[-1]
            outer.takes_new_tasks = False  # In Airflow the end of an inner block ends that for the outer one too.
            cross_downstream(outer._setups, self._setups)
            cross_downstream(self._teardowns, outer._teardowns)

    def __rrshift__(self, other: Iterable[Wirable]) -> Self:
        cross_downstream(list(other), self)
        return self
