"""Task groups: a prefix for ids, shared defaults, and one end of an edge."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk import registry
from dagpod.sdk.arguments import check_id
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.node import TaskNode
from dagpod.sdk.wiring import Wirable

if TYPE_CHECKING:
    from dagpod.sdk.dag import DAG
    from dagpod.sdk.expansion import Expansion


class TaskGroup(Wirable):
    """Every DAG has a root group, whose id is None. `ui_color` and `ui_fgcolor` have no meaning here."""

    expand_input: Expansion | None = None

    def __init__(
        self,
        group_id: str | None,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: Mapping[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        group_display_name: str = "",
        doc_md: str | None = None,
    ) -> None:
        dag = dag or (parent_group.dag if parent_group else registry.current_dag())
        if dag is None:
            raise DefinitionError(f"the group {group_id!r} must be made inside a DAG, or be given dag=")
        self.dag: DAG = dag
        self.prefix_group_id = prefix_group_id
        self.tooltip, self.doc_md = tooltip, doc_md
        self.ui_color, self.ui_fgcolor = ui_color, ui_fgcolor
        self.children: dict[str, TaskNode | TaskGroup] = {}
        self.upstream_task_ids: set[str] = set()
        self.default_args = dict(default_args or {})
        self.group_id, self.label, self.group_display_name = group_id, group_id, group_display_name
        self.parent_group = parent = (parent_group or registry.current_group(dag)) if group_id is not None else None
        if parent is None:
            return
        name = check_id(group_id, "group id", dots=False)
        self.label = parent.free_name(name) if add_suffix_on_collision else name
        self.group_id = check_id(parent.child_id(self.label), "group id")
        dag.claim_id(self.group_id)
        self.default_args = parent.default_args | self.default_args
        parent.children[self.group_id] = dag.task_group_dict[self.group_id] = self

    def __enter__(self) -> Self:
        registry.open_dags.append(self.dag)
        registry.open_groups.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        registry.open_groups.pop()
        registry.open_dags.pop()

    def __iter__(self) -> Iterator[TaskNode]:
        """Its tasks, at any depth."""
        for child in self.children.values():
            yield from child if isinstance(child, TaskGroup) else [child]

    iter_tasks = __iter__

    def __getitem__(self, label: str) -> Any:
        return self.children[self.child_id(label)]

    get_child_by_label = __getitem__

    def __repr__(self) -> str:
        return f"<TaskGroup: {self.group_id}>"

    @property
    def is_root(self) -> bool:
        return self.group_id is None

    @property
    def mapped_group(self) -> TaskGroup | None:
        """The mapped group that this is, or lies in."""
        return self if self.expand_input else self.parent_group and self.parent_group.mapped_group

    @property
    def node_id(self) -> str | None:
        return self.group_id

    def child_id(self, label: str) -> str:
        return f"{self.group_id}.{label}" if self.prefix_group_id and self.group_id else label

    def free_name(self, name: str) -> str:
        """`name` if no child of this group would clash with it, else the next of name__1, name__2..."""
        if not self.dag.has_task(self.child_id(name)) and not self.dag.has_task_group(self.child_id(name)):
            return name
        stem = re.sub(r"__\d+$", "", name)
        return f"{stem}__{self.dag.last_suffixes.get(self.child_id(stem), 0) + 1}"

    def add[T: TaskNode](self, task: T) -> T:
        """Move a task here from the DAG's top level. It keeps its id."""
        if task.task_group is not None and task.task_group is not self:
            if not task.task_group.is_root:
                raise DefinitionError(f"task {task.task_id!r} is already in the group {task.task_group.group_id!r}")
            del task.task_group.children[task.task_id]
        task.task_group = self
        self.dag.add_task(task)
        self.children[task.task_id] = task
        return task

    def has_task(self, task: TaskNode) -> bool:
        return task in iter(self)

    @property
    def roots(self) -> list[TaskNode]:
        tasks = {task.task_id: task for task in self}
        return [task for task in tasks.values() if tasks.keys().isdisjoint(task.upstream_task_ids)]

    @property
    def leaves(self) -> list[TaskNode]:
        """Its last tasks. A teardown is passed over for the work before it, so nothing waits for a teardown."""
        tasks = {task.task_id: task for task in self}

        def followers(task: TaskNode) -> list[TaskNode]:
            return [tasks[task_id] for task_id in task.downstream_task_ids if task_id in tasks]

        def last_work(task: TaskNode) -> Iterator[TaskNode]:
            if not task.is_teardown:
                yield task
                return
            for before in task.upstream_list:
                if before.task_id not in tasks or before.is_setup:
                    continue
                if before.is_teardown or all(follower.is_teardown for follower in followers(before)):
                    yield from last_work(before)

        return list(dict.fromkeys(work for task in tasks.values() if not followers(task) for work in last_work(task)))

    def get_roots(self) -> list[TaskNode]:
        return self.roots

    def get_leaves(self) -> list[TaskNode]:
        return self.leaves

    def _tails(self) -> Sequence[TaskNode]:
        """An empty group passes an edge on from whatever came before it."""
        before = [self.dag.task_dict[task_id] for task_id in sorted(self.upstream_task_ids)]
        return self.leaves or before

    def _follow(self, tasks: Sequence[TaskNode]) -> None:
        for task in tasks:
            self.dag.add_task(task)
            self.upstream_task_ids.add(task.task_id)

    def _place(self) -> TaskGroup:
        return self
