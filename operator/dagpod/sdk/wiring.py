"""Every way of saying that one thing comes after another.

Tasks, groups, XComArgs and labels are all `Wirable`. An edge always joins two tasks, and is made at
once from the `leaves` of one side to the `roots` of the other: a task that joins a group later gets none.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk.exceptions import DefinitionError

if TYPE_CHECKING:
    from dagpod.sdk.node import TaskNode
    from dagpod.sdk.taskgroup import TaskGroup

type Wirables = Wirable | Sequence[Wirable]


class Wirable:
    @property
    def roots(self) -> Sequence[TaskNode]:
        """The tasks that an edge to this leads to."""
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence[TaskNode]:
        """The tasks that an edge from this starts at."""
        return self.roots

    def set_upstream(self, task_or_task_list: Wirables, edge_modifier: Label | None = None) -> None:
        for other in _members(task_or_task_list):
            if isinstance(other, Label):
                other.set_downstream(self)
            else:
                _join(other, self, edge_modifier)

    def set_downstream(self, task_or_task_list: Wirables, edge_modifier: Label | None = None) -> None:
        for other in _members(task_or_task_list):
            if isinstance(other, Label):
                other.set_upstream(self)
            else:
                _join(self, other, edge_modifier)

    def __rshift__[T: Wirables](self, other: T) -> T:
        self.set_downstream(other)
        return other

    def __lshift__[T: Wirables](self, other: T) -> T:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Wirables) -> Self:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: Wirables) -> Self:
        self.set_downstream(other)
        return self

    def _tails(self) -> Sequence[TaskNode]:
        """Where an edge from this starts, even if it holds no task."""
        return self.leaves

    def _follow(self, tasks: Sequence[TaskNode]) -> None:
        """Hear that these tasks now come before this."""

    def _place(self) -> TaskGroup | None:
        """The group that a label takes this to be in."""
        return self.roots[0].task_group

    def _across_groups(self) -> Wirable:
        """What stands for this at the near end of a label that leaves its group."""
        return self


class Label(Wirable):
    """Text on the edges that pass through it: `a >> Label("if empty") >> b`."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self._before: list[Wirable] = []
        self._after: list[Wirable] = []

    def set_upstream(self, task_or_task_list: Wirables, edge_modifier: Label | None = None) -> None:
        self._before += _members(task_or_task_list)
        for node in self._near_end(self._after):
            node.set_upstream(task_or_task_list, self)

    def set_downstream(self, task_or_task_list: Wirables, edge_modifier: Label | None = None) -> None:
        self._after += _members(task_or_task_list)
        for node in self._near_end(self._before):
            node.set_downstream(task_or_task_list, self)

    def _near_end(self, nodes: list[Wirable]) -> list[Wirable]:
        """As in Airflow, a labelled edge between groups starts at the whole group of the task written first."""
        if any(isinstance(node, Label) for node in self._before + self._after):
            raise DefinitionError("a Label cannot follow another Label")
        places = {group.group_id for node in self._before + self._after if (group := node._place()) is not None}
        return [node._across_groups() for node in nodes] if len(places) > 1 else nodes


def chain(*tasks: Wirables) -> None:
    """Each after the last. Two lists in a row are paired up."""
    for before, after in pairwise(tasks):
        if isinstance(before, Wirable):
            before.set_downstream(after)
        elif isinstance(after, Wirable):
            after.set_upstream(before)
        elif len(_members(before)) != len(_members(after)):
            raise DefinitionError(f"chain cannot pair a list of {len(before)} with a list of {len(after)}")
        else:
            for one, other in zip(before, after, strict=True):
                one.set_downstream(other)


def cross_downstream(from_tasks: Sequence[Wirable], to_tasks: Wirables) -> None:
    """Every task of the second list after every task of the first."""
    for task in from_tasks:
        task.set_downstream(to_tasks)


def chain_linear(*elements: Wirables) -> None:
    """Each after the last. Two lists in a row are joined all to all."""
    steps = [_members(element) for element in elements]
    if any(isinstance(member, Label) for step in steps for member in step):
        raise DefinitionError("chain_linear takes no Label")
    if len(steps) < 2:
        raise DefinitionError("chain_linear needs at least two arguments: to pass a list of steps, write *steps")
    for before, after in pairwise(steps):
        cross_downstream(before, after)


def _members(things: Any) -> list[Wirable]:
    members = list(things) if isinstance(things, Sequence) and not isinstance(things, str) else [things]
    for member in members:
        if not isinstance(member, Wirable):
            hint = ": call it first" if callable(member) else ""
            raise DefinitionError(f"only tasks and groups can be wired together, and {member!r} is neither{hint}")
    return members


def _join(before: Wirable, after: Wirable, label: Label | None) -> None:
    tails, heads = before._tails(), after.roots
    after._follow(tails)
    for tail in tails:
        for head in heads:
            tail._link(head, label.label if label else None)
