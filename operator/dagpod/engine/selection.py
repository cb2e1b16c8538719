"""Which instances of a run an action is for."""

from collections.abc import Collection
from dataclasses import dataclass

from dagpod.engine.run import Run
from dagpod.model.dag import Dag
from dagpod.model.instance import Instance
from dagpod.model.states import FAILURES, LAUNCHED


@dataclass(frozen=True, slots=True)
class Selection:
    task_ids: Collection[str] | None = None  # None: every task.
    map_indexes: Collection[int] | None = None  # Narrows those tasks, and others in the same mapped group.
    upstream: bool = False
    downstream: bool = False
    only_failed: bool = False
    only_running: bool = False

    def pick(self, run: Run, *, with_setups: bool = False) -> list[Instance]:
        dag = run.dag
        named = set(dag.tasks) if self.task_ids is None else dag.tasks.keys() & set(self.task_ids)
        chosen = set(named)
        if self.upstream:
            chosen |= dag.reach(named, downstream=False)
        if self.downstream:
            chosen |= dag.reach(named, downstream=True)
        if with_setups:
            chosen |= _setups_and_teardowns(dag, chosen)
        scopes = {dag.scope[task_id] for task_id in named if task_id in dag.scope}

        def wanted(instance: Instance) -> bool:
            narrowed = instance.task_id in named or dag.scope.get(instance.task_id) in scopes
            return (
                instance.task_id in chosen
                and (self.map_indexes is None or not narrowed or instance.map_index in self.map_indexes)
                and (not self.only_failed or instance.state in FAILURES)
                and (not self.only_running or instance.state in LAUNCHED)
            )

        return list(filter(wanted, run.board))


def _setups_and_teardowns(dag: Dag, task_ids: set[str]) -> set[str]:
    """A task that runs again needs its setups again, and those need their teardowns."""
    near = {other for task_id in task_ids for other in (task_id, *dag.tasks[task_id].after, *dag.tasks[task_id].setups)}
    setups = {task_id for task_id in near if dag.tasks[task_id].role == "setup"}
    return setups | {
        below for setup in setups for below in dag.downstream[setup] if dag.tasks[below].role == "teardown"
    }
