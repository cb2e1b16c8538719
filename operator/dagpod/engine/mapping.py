"""How many instances a mapped task has."""

import math
from datetime import datetime

from dagpod.engine.board import Board
from dagpod.model.instance import UNMAPPED
from dagpod.model.reasons import Reason
from dagpod.model.states import TaskState
from dagpod.model.task import Length, Task
from dagpod.wire import limits


class _NoLength(Exception):
    pass


def literal_length(board: Board, task: Task) -> int:
    """The length if the DAG file states it and the run has room for it, else 0."""
    length = board.dag.length.get(task.id)
    count = _evaluate(board, length) if length and not length.sources() else 0
    return count if len(board) + count <= limits.INSTANCES_PER_RUN else 0


def resize(board: Board, task: Task, now: datetime) -> bool:
    """Give a mapped task one instance per item. False while a task that it is mapped over is unfinished."""
    length = board.dag.length[task.id]
    sources = [board.own[source] for source in length.sources()]
    if any(source.unfinished for source in sources):
        return False
    instances = board.instances[task.id]

    def end_waiting(state: TaskState, reason: Reason, message: str) -> None:
        for instance in list(board.waiting[task.id].values()):
            board.move(instance, state, now, reason, message)

    try:
        count = _evaluate(board, length)
    except _NoLength as error:
        skipped = any(source.skipped for source in sources) and not any(source.failures for source in sources)
        state = TaskState.SKIPPED if skipped else TaskState.UPSTREAM_FAILED
        end_waiting(state, Reason.NOTHING_TO_MAP, f"It is mapped over {error}, which returned nothing")
        return True
    if len(board) - len(instances) + count > limits.INSTANCES_PER_RUN:
        message = f"Mapping it {count:,} times would pass the limit of {limits.INSTANCES_PER_RUN:,} instances in a run"
        end_waiting(TaskState.FAILED, Reason.TOO_MANY_INSTANCES, message)
        return True
    for instance in list(instances.values()):
        if instance.map_index >= count and instance.state is not TaskState.REMOVED:
            board.stop(instance, TaskState.REMOVED, now, Reason.NOT_NEEDED)
    if not count:
        placeholder = instances.get(UNMAPPED) or board.add(task, UNMAPPED)
        board.move(placeholder, TaskState.SKIPPED, now, Reason.NOTHING_TO_MAP, "It is mapped over no items")
        return True
    if UNMAPPED in instances:
        board.delete(instances[UNMAPPED])
    for index in range(count):
        if index not in instances:
            board.add(task, index)
        elif instances[index].state is TaskState.REMOVED:
            board.reset(instances[index], now)
    return True


def _evaluate(board: Board, length: Length) -> int:
    if length.task:
        return _output_length(board, length.task)
    if length.product:
        return math.prod(_evaluate(board, part) for part in length.product)
    for combine, parts in ((sum, length.sum), (min, length.min), (max, length.max)):
        if parts:
            return int(combine([_evaluate(board, part) for part in parts]))
    return length.count or 0


def _output_length(board: Board, task_id: str) -> int:
    live = [instance for instance in board.instances[task_id].values() if instance.state is not TaskState.REMOVED]
    if live and live[0].map_index != UNMAPPED:
        return sum(instance.length is not None for instance in live)
    if not live or live[0].state is not TaskState.SUCCESS or live[0].length is None:
        raise _NoLength(task_id)
    return live[0].length
