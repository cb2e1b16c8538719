"""A task as a node of its DAG's graph: its relatives, its group, and its role as a setup or a teardown."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk import registry
from dagpod.sdk.arguments import as_list
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.rules import TriggerRule
from dagpod.sdk.scopes import Scope
from dagpod.sdk.sentinel import NOTSET
from dagpod.sdk.wiring import Wirable

if TYPE_CHECKING:
    from dagpod.sdk.dag import DAG
    from dagpod.sdk.taskgroup import TaskGroup


class TaskNode(Wirable):
    task_id: str
    trigger_rule: TriggerRule
    start_date: datetime | None
    end_date: datetime | None
    upstream_task_ids: set[str]
    downstream_task_ids: set[str]
    made_by: registry.Call
    task_group: TaskGroup | None = None
    is_setup = False
    is_teardown = False
    on_failure_fail_dagrun = False
    _dag: DAG | None = None

    @property
    def dag(self) -> DAG:
        if self._dag is None:
            raise DefinitionError(f"task {self.task_id!r} is in no DAG yet")
        return self._dag

    @dag.setter
    def dag(self, dag: DAG) -> None:
        dag.add_task(self)

    def has_dag(self) -> bool:
        return self._dag is not None

    def get_dag(self) -> DAG | None:
        return self._dag

    @property
    def dag_id(self) -> str:
        return self._dag.dag_id if self._dag else "adhoc_airflow"

    @property
    def node_id(self) -> str:
        return self.task_id

    @property
    def label(self) -> str:
        """Its id without its group's prefix."""
        return self.task_id.removeprefix(self.task_group.child_id("")) if self.task_group else self.task_id

    @property
    def roots(self) -> Sequence[TaskNode]:
        return [self]

    def iter_groups(self) -> Iterator[TaskGroup]:
        """The groups that hold it, innermost first, without the DAG's root group."""
        group = self.task_group
        while group is not None and not group.is_root:
            yield group
            group = group.parent_group

    @property
    def mapped_group(self) -> TaskGroup | None:
        return self.task_group.mapped_group if self.task_group else None

    def get_closest_mapped_task_group(self) -> TaskGroup | None:
        return self.mapped_group

    @property
    def upstream_list(self) -> list[Any]:
        return self.get_direct_relatives(upstream=True)

    @property
    def downstream_list(self) -> list[Any]:
        return self.get_direct_relatives(upstream=False)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[Any]:
        return [self.dag.task_dict[task_id] for task_id in sorted(self.get_direct_relative_ids(upstream))]

    def get_flat_relative_ids(self, *, upstream: bool = False) -> set[str]:
        found: set[str] = set()
        frontier = [self]
        while frontier:
            fresh = frontier.pop().get_direct_relative_ids(upstream) - found
            found |= fresh
            frontier += (self.dag.task_dict[task_id] for task_id in fresh)
        return found

    def get_flat_relatives(self, upstream: bool = False) -> list[Any]:
        return [self.dag.task_dict[task_id] for task_id in sorted(self.get_flat_relative_ids(upstream=upstream))]

    def as_setup(self) -> Self:
        if self.is_teardown:
            raise DefinitionError(f"task {self.task_id!r} is a teardown, so it cannot be a setup")
        self.is_setup = True
        return self

    def as_teardown(self, *, setups: Any = NOTSET, on_failure_fail_dagrun: Any = NOTSET) -> Self:
        if self.is_setup:
            raise DefinitionError(f"task {self.task_id!r} is a setup, so it cannot be a teardown")
        self.is_teardown = True
        self.trigger_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
        if on_failure_fail_dagrun not in (NOTSET, None):
            self.on_failure_fail_dagrun = on_failure_fail_dagrun
        for setup in as_list(None if setups is NOTSET else setups):
            setup.as_setup().set_downstream(self)
        return self

    def __enter__(self) -> Scope:
        return Scope([self]).__enter__()

    def __exit__(self, *error: object) -> None:
        registry.open_scopes[-1].__exit__(*error)

    def _across_groups(self) -> Wirable:
        return next(self.iter_groups(), self)

    def _link(self, after: TaskNode, label: str | None) -> None:
        """Make one edge. A task that is in no DAG joins that of the other."""
        dag = self._dag or after._dag
        if dag is None:
            raise DefinitionError(f"neither {self.task_id!r} nor {after.task_id!r} is in a DAG: pass dag= to one")
        dag.add_task(self)
        dag.add_task(after)
        self.downstream_task_ids.add(after.task_id)
        after.upstream_task_ids.add(self.task_id)
        if label:
            dag.edge_labels.setdefault(after.task_id, {})[self.task_id] = label
