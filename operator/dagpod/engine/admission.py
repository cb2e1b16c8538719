"""Who gets a slot next.

Tasks that need the same slots share a queue, and a queue is passed over whole while one of its
limits is full. So a full pool or DAG costs the others nothing, however many tasks wait for it.
"""

import heapq
import itertools
import sys
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dagpod.model.task import DEFAULT_POOL, Task
from dagpod.model.workflow import WorkflowSpec

DEFAULT_POOL_SLOTS = 128


class Limit(NamedTuple):
    kind: Literal["pause", "operator", "pool", "dag", "run", "task", "task in run"]
    owner: Hashable = None
    name: str = ""


class Need(NamedTuple):
    limit: Limit
    slots: int = 1
    capacity: int = 0  # For the limits that the Workflow itself sets.


type Needs = tuple[Need, ...]
type RunBlocker = Literal["date", "pause", "limit"]


def needs_of(task: Task, spec: WorkflowSpec, *, namespace: str, workflow: int, run: int, pausable: bool) -> Needs:
    scope = Limit("dag", workflow) if spec.max_active_tasks_scope == "Dag" else Limit("run", run)
    needs = [Need(Limit("pause", workflow))] if pausable else []
    needs += [
        Need(Limit("pool", namespace, task.pool), task.pool_slots),
        Need(scope, capacity=spec.max_active_tasks),
        Need(Limit("operator")),
    ]
    if task.max_active_per_dag:
        needs.append(Need(Limit("task", workflow, task.id), capacity=task.max_active_per_dag))
    if task.max_active_per_run:
        needs.append(Need(Limit("task in run", run, task.id), capacity=task.max_active_per_run))
    return tuple(needs)


def describe(need: Need, capacity: int) -> str:
    """Why a task that has this need is waiting."""
    match need.limit.kind:
        case "pause":
            return "The DAG is paused"
        case "pool" if not capacity:
            return f"The pool {need.limit.name} does not exist or has no slots"
        case "pool" if need.slots > capacity:
            return f"It needs {need.slots} slots, and the pool {need.limit.name} has only {capacity}"
        case "pool":
            return f"The pool {need.limit.name} is full ({capacity} slots)"
        case "operator" if not capacity:
            return "Scheduling is turned off in the chart"
        case "operator":
            return f"The operator's limit of {capacity} active tasks is reached"
        case "dag" | "run":
            return f"The {need.limit.kind} is at its max_active_tasks of {capacity}"
        case _:
            return f"The task is at its limit of {capacity} active instances"


def run_blocker(*, due: bool, paused: bool, running: int, limit: int) -> RunBlocker | None:
    """What keeps a queued run from starting, while `running` others count against the same limit."""
    return "date" if not due else "pause" if paused else "limit" if running >= limit else None


@dataclass(order=True, slots=True)
class _Ticket[T]:
    rank: tuple[Any, ...]
    item: T = field(compare=False)
    needs: Needs = field(compare=False)


class Admission[T: Hashable]:
    def __init__(self, max_active_tasks: int) -> None:
        self.used: Counter[Limit] = Counter()
        self._max_active_tasks = max_active_tasks
        self._pools: Mapping[tuple[str, str], int] = {}
        self._paused: set[int] = set()
        self._queues: dict[Needs, list[_Ticket[T]]] = {}
        self._tickets: dict[T, _Ticket[T]] = {}
        self._holders: dict[T, Needs] = {}
        self._sequence = itertools.count()

    def set_pools(self, slots: Mapping[tuple[str, str], int]) -> None:
        """By namespace and name. A negative number is no limit."""
        self._pools = slots

    def set_paused(self, workflow: int, paused: bool) -> None:
        (self._paused.add if paused else self._paused.discard)(workflow)

    def capacity(self, need: Need) -> int:
        match need.limit:
            case Limit("pause", workflow):
                return 0 if workflow in self._paused else sys.maxsize
            case Limit("pool", str(namespace), name):
                slots = self._pools.get((namespace, name), DEFAULT_POOL_SLOTS if name == DEFAULT_POOL else 0)
                return slots if slots >= 0 else sys.maxsize
            case Limit("operator"):
                return self._max_active_tasks
            case _:
                return need.capacity

    def blocker(self, needs: Needs) -> Need | None:
        return next((need for need in needs if self.used[need.limit] + need.slots > self.capacity(need)), None)

    def is_contended(self, needs: Needs) -> bool:
        """Whether one of these limits is full, and others already wait for it."""
        full = self.blocker(needs)
        return full is not None and any(need.limit == full.limit for queued in self._queues for need in queued)

    def offer(self, item: T, needs: Needs, rank: tuple[Any, ...]) -> None:
        """Put an item in line, unless it is in line or has its slots. The lowest rank goes first."""
        if item not in self._tickets and item not in self._holders:
            self._tickets[item] = _Ticket((*rank, next(self._sequence)), item, needs)
            heapq.heappush(self._queues.setdefault(needs, []), self._tickets[item])

    def hold(self, item: T, needs: Needs) -> None:
        """Count an item that is already running, room or no room."""
        self._holders[item] = needs
        for need in needs:
            self.used[need.limit] += need.slots

    def release(self, item: T) -> None:
        """Take an item out of line, or take its slots back."""
        self._tickets.pop(item, None)
        for need in self._holders.pop(item, ()):
            self.used[need.limit] -= need.slots
            if not self.used[need.limit]:
                del self.used[need.limit]

    def take(self) -> list[T]:
        """Give slots to as many items as fit."""
        heads = [head for needs in list(self._queues) if (head := self._head(needs))]
        heapq.heapify(heads)
        granted = []
        while heads:
            ticket = heapq.heappop(heads)
            if not self.blocker(ticket.needs):
                del self._tickets[ticket.item]
                self.hold(ticket.item, ticket.needs)
                granted.append(ticket.item)
                if head := self._head(ticket.needs):
                    heapq.heappush(heads, head)
        return granted

    def _head(self, needs: Needs) -> _Ticket[T] | None:
        queue = self._queues[needs]
        while queue and self._tickets.get(queue[0].item) is not queue[0]:
            heapq.heappop(queue)
        if not queue:
            del self._queues[needs]
        return queue[0] if queue and not self.blocker(needs) else None
