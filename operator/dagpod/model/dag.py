"""A Workflow's spec, checked and indexed as a graph."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from dagpod.model.task import Group, Length, Task, TaskSettings
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire.fields import problem


class InvalidDag(ValueError):
    """The spec has the right form but cannot run."""


class Dag:
    """`tasks` have their defaults and their kind filled in, and come after their upstreams."""

    def __init__(self, spec: WorkflowSpec) -> None:
        self.spec = spec
        self.groups = {group.id: group for group in spec.groups}
        tasks: dict[str, Task] = {}
        for task in spec.tasks:
            if task.id in tasks:
                raise InvalidDag(f"two tasks have the id {task.id!r}")
            tasks[task.id] = _complete(task, spec.task_defaults)
        # For each mapped task: the mapped group that holds it, if any, and how many instances it has.
        self.scope: dict[str, str] = {}
        self.length: dict[str, Length] = {}
        for task in tasks.values():
            self._note_mapping(task)
            if task.kind == "python" and not spec.code:
                raise InvalidDag(f"task {task.id!r} is a python task, but the Workflow has no code")
        self.tasks = {task_id: tasks[task_id] for task_id in self._sorted(tasks)}
        self.downstream: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task in self.tasks.values():
            for upstream in task.after:
                self.downstream[upstream].append(task.id)

    @cached_property
    def slas(self) -> dict[float, list[Task]]:
        """The tasks that have each SLA, by its seconds."""
        found: dict[float, list[Task]] = {}
        for task in self.tasks.values():
            if task.alerts and task.alerts.sla_seconds is not None:
                found.setdefault(task.alerts.sla_seconds, []).append(task)
        return found

    @cached_property
    def mail_addresses(self) -> list[str]:
        """Of everyone who has asked for mail about one of its tasks."""
        alerts = filter(None, (task.alerts for task in self.tasks.values()))
        asking = (entry for entry in alerts if entry.on_failure or entry.on_retry or entry.sla_seconds is not None)
        return sorted({address for entry in asking for address in entry.email})

    def groups_of(self, task: Task) -> Iterator[Group]:
        """The groups that hold a task, innermost first."""
        group_id, seen = task.group, set()
        while group_id is not None:
            if group_id not in self.groups or group_id in seen:
                raise InvalidDag(f"task {task.id!r} is in the group {group_id!r}, which is missing or holds itself")
            seen.add(group_id)
            yield self.groups[group_id]
            group_id = self.groups[group_id].parent

    def needs(self, task: Task) -> set[str]:
        """Every task whose end it may wait for."""
        length = self.length.get(task.id)
        return {*task.after, *task.setups, *(length.sources() if length else ())}

    def reach(self, task_ids: Iterable[str], *, downstream: bool) -> set[str]:
        """These tasks, and all that lie below or above them."""
        found = set(task_ids)
        frontier = list(found)
        while frontier:
            task_id = frontier.pop()
            fresh = set(self.downstream[task_id] if downstream else self.tasks[task_id].after) - found
            found |= fresh
            frontier += fresh
        return found

    def _note_mapping(self, task: Task) -> None:
        mapped = [(group.id, group.expand) for group in self.groups_of(task) if group.expand]
        if len(mapped) + bool(task.expand) > 1:
            raise InvalidDag(f"task {task.id!r} is mapped twice: a mapped group cannot hold a mapped task or group")
        if mapped:
            self.scope[task.id], self.length[task.id] = mapped[0]
        elif task.expand:
            self.length[task.id] = task.expand

    def _sorted(self, tasks: dict[str, Task]) -> list[str]:
        needs = {task.id: sorted(self.needs(task)) for task in tasks.values()}
        for task_id, upstreams in needs.items():
            for upstream in upstreams:
                if upstream not in tasks:
                    raise InvalidDag(f"task {task_id!r} comes after {upstream!r}, which is not a task")
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise InvalidDag(f"the tasks form a cycle: {' >> '.join(error.args[1])}") from None


def _complete(task: Task, defaults: TaskSettings | None) -> Task:
    shared = defaults.model_fields_set - task.model_fields_set if defaults else set()
    fields = {name: getattr(defaults, name) for name in shared}
    if task.bash and task.container:
        raise InvalidDag(f"task {task.id!r} has both bash and container")
    implied = "bash" if task.bash else "container" if task.container else None
    kind = task.kind or implied or fields.get("kind")
    if kind is None or (kind != implied and (implied or kind in ("bash", "container"))):
        raise InvalidDag(f"task {task.id!r} needs one of bash, container, `kind: python` and `kind: empty`")
    if box := task.container:
        for text in (box.image, *(box.command or ()), *(box.args or ()), *box.env.values()):
            if found := problem(text):
                raise InvalidDag(f"task {task.id!r}: {found}")
    return task.model_copy(update={**fields, "kind": kind, "after": list(dict.fromkeys(task.after))})
