"""Clearing and marking task instances. A dry run is the real thing, rolled back, so a preview cannot differ."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

import sqlalchemy as sa

from dagpod.engine.selection import Selection
from dagpod.model.base import Json
from dagpod.model.errors import Conflict, Refused
from dagpod.model.states import FAILURES, LAUNCHED, TaskState
from dagpod.server.operations import dags, instances, runs
from dagpod.server.visit import Visit
from dagpod.store import actions, launches, lists, markers, versions
from dagpod.store.columns import Record
from dagpod.store.tables import task_instance

_MOST_RUNS = 2_000
_MOST_INSTANCES = 20_000
_AUDITED = 20
_NOTE = task_instance.update().where(launches.of_instance(task_instance))


@dataclass(frozen=True, slots=True)
class Target:
    dag_id: str
    run_id: str | None = None  # Without it, the runs with a logical date from `first` to `last`.
    first: datetime | None = None
    last: datetime | None = None
    past: bool = False  # Also all earlier runs.
    future: bool = False
    tasks: Sequence[str | tuple[str, int]] | None = None  # Each an id, or an id and a map index. None: all.
    selection: Selection = field(default_factory=Selection)  # For its flags.
    note: str | None = None
    dry_run: bool = False


def clear(
    visit: Visit, target: Target, *, original_version: bool = False, spare_running: bool = False
) -> list[instances.Listed]:
    def act(run_pk: int, selection: Selection) -> list[actions.Touched]:
        touched = actions.clear(visit.connection, run_pk, selection, visit.now, original_version=original_version)
        if spare_running and (live := [each.task_id for each in touched if each.state in LAUNCHED]):
            raise Conflict(f"{live[0]} is running")
        return touched

    return _edit(
        visit,
        target,
        partial(markers.clear_across, visit.connection, clear=act),
        "clear",
        {"original_version": original_version},
    )


def mark(visit: Visit, target: Target, state: TaskState) -> list[instances.Listed]:
    def act(run_pk: int, selection: Selection) -> list[tuple[int, actions.Touched]]:
        return [(run_pk, each) for each in actions.mark(visit.connection, run_pk, selection, state, visit.now)]

    return _edit(visit, target, act, "mark", {"state": state})


def annotate(visit: Visit, dag_id: str, run_id: str, task_id: str, map_index: int, note: str) -> instances.Listed:
    visit.require("patch", "dagruns")
    row = instances.find(visit, dag_id, run_id, task_id, map_index).row
    _note(visit.connection, [row], note)
    visit.record("note", row.dag_id, row.run_id, task_id)
    return instances.find(visit, dag_id, run_id, task_id, map_index)


def _edit(
    visit: Visit,
    target: Target,
    act: Callable[[int, Selection], list[tuple[int, actions.Touched]]],
    event: str,
    details: Json,
) -> list[instances.Listed]:
    """Returns the instances that it touches: as they are afterwards or, in a dry run, now."""
    visit.require("patch", "dagruns")
    connection, dag = visit.connection, dags.find(visit, target.dag_id, deleted_too=False)
    run = runs.find(visit, target.dag_id, target.run_id) if target.run_id is not None else None
    selections = _selections(visit, target, dag, run)
    touched: dict[tuple[int, str, int], None] = {}

    def read() -> dict[tuple[int, str, int], Record]:
        rows = lists.instances_of(connection, {key[0] for key in touched}, {key[1] for key in touched})
        return {key: row for row in rows if (key := lists.key_of(row)) in touched}

    with connection.begin_nested() as attempt:
        for run_pk in _runs(visit, target, dag, run):
            for selection in selections:
                touched |= dict.fromkeys((pk, each.task_id, each.map_index) for pk, each in act(run_pk, selection))
            if len(touched) > _MOST_INSTANCES:
                raise Refused(f"that is more than {_MOST_INSTANCES:,} task instances: give a shorter range of dates")
        if target.note is not None:
            _note(connection, read().values(), target.note)
        rows = read()
        if target.dry_run:
            attempt.rollback()
    if target.dry_run:
        rows |= read()  # Only an instance that the action would add has no row now.
    elif rows:
        run_ids, task_ids = ({getattr(row, name) for row in rows.values()} for name in ("run_id", "task_id"))
        named = {task if isinstance(task, str) else task[0] for task in target.tasks or ()}
        details |= {"instances": len(rows), "runs": len(run_ids), "task_ids": sorted(task_ids)[:_AUDITED]}
        visit.record(event, dag.dag_id, _only(run_ids), _only(named), **details)
    return instances.listed(visit, [rows[key] for key in touched if key in rows])


def _runs(visit: Visit, target: Target, dag: Record, run: Record | None) -> list[int]:
    first, last = (run.logical_date, run.logical_date) if run else (target.first, target.last)
    if first and last and first > last:
        raise Refused("the start date is after the end date")
    flags = target.selection
    if flags.only_failed and flags.only_running:
        raise Refused("only_failed and only_running exclude each other, and only_failed is true unless it is given")
    states = FAILURES if flags.only_failed else LAUNCHED if flags.only_running else ()
    first, last = None if target.past else first, None if target.future else last
    found = lists.runs_between(visit.connection, dag.id, first, last, states)
    if len(found) > _MOST_RUNS:
        raise Refused(f"that is more than {_MOST_RUNS:,} runs: give a shorter range of dates")
    return found


def _selections(visit: Visit, target: Target, dag: Record, run: Record | None) -> list[Selection]:
    if target.tasks is None:
        return [target.selection]
    whole = {task for task in target.tasks if isinstance(task, str)}
    indexes: defaultdict[str, set[int]] = defaultdict(set)
    for task_id, map_index in (task for task in target.tasks if not isinstance(task, str)):
        indexes[task_id].add(map_index)
    for task_id in whole.union(indexes):
        if not (run and task_id in versions.load(visit.connection, run.version).tasks):
            dags.find_task(versions.load(visit.connection, dag.version), task_id)
    if run and len(target.tasks) == 1 and not whole:  # A lone index that names nothing is a mistake.
        ((task_id, (map_index,)),) = indexes.items()
        instances.find(visit, run.dag_id, run.run_id, task_id, map_index)
    narrow = [replace(target.selection, task_ids=[task_id], map_indexes=some) for task_id, some in indexes.items()]
    return [replace(target.selection, task_ids=whole), *narrow] if whole else narrow


def _note(connection: sa.Connection, rows: Collection[Record], note: str) -> None:
    if rows:
        connection.execute(_NOTE, [launches.key_of(row) | {"note": note or None} for row in rows])


def _only(ids: set[str]) -> str | None:
    return min(ids) if len(ids) == 1 else None
