"""Launches: the rows that make a try run at most once.

A launch is committed before its Pod is made. No user code runs until `claim` has moved the row from
`queued` to `running`, which binds it to one process in one Pod. The first `finish` wins. The scheduler
then applies the result to the task instance, and marks the launch settled in the same transaction.
"""

import hashlib
import hmac
import secrets
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from dagpod.model.instance import UNMAPPED, Instance
from dagpod.model.reasons import Reason
from dagpod.model.states import TaskState
from dagpod.store import hints, runs
from dagpod.store.columns import Record, Time
from dagpod.store.hints import Topic
from dagpod.store.tables import launch, task_instance, xcom
from dagpod.wire import names
from dagpod.wire.messages import Purpose, Result

_c = launch.c
_ID = _c.id == sa.bindparam("launch")
_BY_ID = launch.select().where(_ID)
_LOCK = _BY_ID.with_for_update(key_share=True)
_LOCK_BY_POD = (
    launch.select()
    .where(_c.namespace == sa.bindparam("namespace"), _c.pod_name == sa.bindparam("pod"))
    .with_for_update(key_share=True)
)
_UNSETTLED = launch.select().where(_c.dag_run_id == sa.bindparam("run"), ~_c.settled).order_by(_c.id)
_ENDED = _UNSETTLED.where(_c.state == "ended")
_UPDATE = launch.update().where(_ID)
_PROMOTE = _UPDATE.where(_c.state == "waiting", _c.stop_reason.is_(None)).returning(launch)
_INSERT = launch.insert().returning(launch, sort_by_parameter_order=True)


def of_instance(table: sa.Table) -> sa.ColumnElement[bool]:
    """Picks the rows of one task instance, given the parameters `run`, `task` and `index`."""
    c = table.c
    return sa.and_(
        c.dag_run_id == sa.bindparam("run"), c.task_id == sa.bindparam("task"), c.map_index == sa.bindparam("index")
    )


_NOW = sa.bindparam("now", type_=Time)
_INSTANCE = task_instance.update().where(of_instance(task_instance))
_WHILE_QUEUED = _INSTANCE.where(task_instance.c.state == TaskState.QUEUED)
_START = _WHILE_QUEUED.values(
    state=TaskState.RUNNING,
    reason=None,
    message=None,
    start_date=sa.case((task_instance.c.resumes == 0, _NOW), else_=task_instance.c.start_date),
    first_start_date=sa.func.coalesce(task_instance.c.first_start_date, _NOW),
)
_FORGET_XCOMS = xcom.delete().where(of_instance(xcom))


class Gone(Exception):
    """This process has no claim, and must not go on."""


def intent(
    run: Record, purpose: Purpose, instance: Instance | None, now: datetime, *, ahead: bool = False, cause: str = ""
) -> dict[str, Any]:
    task_id, map_index = (instance.task_id, instance.map_index) if instance else ("", UNMAPPED)
    try_number = 0 if not instance else instance.next_try if ahead else instance.try_number
    readable = f"{run.dag_id[:24]}-{task_id if purpose == 'task' else f'{purpose}-{task_id}'}"
    # The random part stands for the launch's number, and stays distinct even after the database is restored.
    pod_name = names.derived_name(readable, run.run_id, task_id, map_index, try_number, secrets.token_hex(8))
    return {
        "dag_run_id": run.id,
        "namespace": run.namespace,
        "purpose": purpose,
        "task_id": task_id,
        "map_index": map_index,
        "try_number": try_number,
        "state": "waiting" if ahead else "queued",
        "ahead": ahead,
        "pod_name": pod_name,
        "cause": cause,
        "queued_at": now,
    }


def create(connection: sa.Connection, intents: list[dict[str, Any]]) -> list[Record]:
    return list(connection.execute(_INSERT, intents)) if intents else []


def get(connection: sa.Connection, launch_id: int) -> Record | None:
    return connection.execute(_BY_ID, {"launch": launch_id}).first()


def lock(connection: sa.Connection, launch_id: int) -> Record | None:
    return connection.execute(_LOCK, {"launch": launch_id}).first()


def unsettled(connection: sa.Connection, run_pk: int) -> list[Record]:
    return list(connection.execute(_UNSETTLED, {"run": run_pk}))


def take_ended(connection: sa.Connection, run_pk: int) -> list[Record]:
    """The launches whose end the scheduler has yet to act on, which it must do in this transaction."""
    rows = list(connection.execute(_ENDED, {"run": run_pk}))
    if rows:
        connection.execute(_UPDATE, [{"launch": row.id, "settled": True} for row in rows])
    return rows


def is_try(row: Record) -> bool:
    return bool(row.purpose == "task" and not row.ahead)


def key_of(row: Record) -> dict[str, Any]:
    return {"run": row.dag_run_id, "task": row.task_id, "index": row.map_index}


def claim(connection: sa.Connection, namespace: str, pod_name: str, pod_uid: str, secret: str, now: datetime) -> Record:
    """Bind a launch to this process, unless it is still `waiting`. The same process can ask again."""
    row = connection.execute(_LOCK_BY_POD, {"namespace": namespace, "pod": pod_name}).first()
    if row is None or row.state == "ended" or row.stop_reason:
        raise Gone
    if row.state == "running" and (row.pod_uid, row.secret_hash) != (pod_uid, _hash(secret)):
        raise Gone
    if row.state == "queued":
        claimed = {"state": "running", "pod_uid": pod_uid, "secret_hash": _hash(secret), "claimed_at": now}
        connection.execute(_UPDATE, {"launch": row.id, "reason": None, "message": None, **claimed})
        if row.purpose == "task":
            connection.execute(_START, {**key_of(row), "now": now})
        hints.send(connection, row.dag_run_id, Topic.RUN_STATUS)
    return row


def claim_for(connection: sa.Connection, launch_id: int, pod_uid: str, now: datetime) -> None:
    """The operator's claim on behalf of a Pod that has no runner. It yields no credential that anyone could use."""
    row = get(connection, launch_id)
    if row is None or row.pod_uid not in (None, pod_uid) or row.state == "ended" or row.stop_reason:
        raise Gone
    if row.pod_uid is None:
        claim(connection, row.namespace, row.pod_name, pod_uid, secrets.token_hex(), now)


def forget_xcoms(connection: sa.Connection, row: Record) -> None:
    connection.execute(_FORGET_XCOMS, key_of(row))


def credential(row: Record, secret: str) -> str:
    return f"{row.id}.{secret}"


def authenticate(connection: sa.Connection, credential: str) -> Record:
    """The launch that a credential is for, locked, in whatever state."""
    number, _, secret = credential.partition(".")
    valid = number.isascii() and number.isdigit() and len(number) < 18
    row = lock(connection, int(number)) if valid else None
    if row is None or not hmac.compare_digest(row.secret_hash or "", _hash(secret)):
        raise Gone
    return row


def note(connection: sa.Connection, launch_id: int, reason: Reason | None, message: str | None) -> None:
    """Say why a Pod has not started yet."""
    row = lock(connection, launch_id)
    if row and row.state != "ended":
        connection.execute(_UPDATE, {"launch": launch_id, "reason": reason, "message": message})
        if reason in (Reason.QUOTA_EXCEEDED, Reason.UNSCHEDULABLE):
            hints.send(connection, 0, Topic.CROWDED)
        if is_try(row) and not row.stop_reason:
            launched = task_instance.c.state.in_([TaskState.QUEUED, TaskState.RUNNING])
            connection.execute(_INSTANCE.where(launched), {**key_of(row), "reason": reason, "message": message})
        hints.send(connection, row.dag_run_id, Topic.RUN_STATUS)


def finish(connection: sa.Connection, launch_id: int, result: Result, now: datetime) -> bool:
    """Report for a process that cannot. False if the launch has its result already."""
    row = lock(connection, launch_id)
    return row is not None and end(connection, row, result, now, reported=False)


def end(connection: sa.Connection, row: Record, result: Result, now: datetime, *, reported: bool) -> bool:
    """`finish` for a row that the caller has locked."""
    if row.state == "ended":
        return False
    if row.stop_reason:
        result = {"outcome": "failed", "reason": row.stop_reason, "message": row.message}
    summary = {"outcome": result["outcome"], "reason": result.get("reason"), "message": result.get("message")}
    ended = {"state": "ended", "result": result, "reported": reported, "ended_at": now}
    connection.execute(_UPDATE, {"launch": row.id, **ended, **summary})
    if label := result.get("map_label"):
        connection.execute(_INSTANCE, {**key_of(row), "map_label": label})
    hints.send(connection, row.dag_run_id, Topic.RUN)
    return True


def amend(connection: sa.Connection, launch_id: int, reason: Reason, message: str) -> None:
    """Put what the Pod's status shows in place of the reason for a failure that the runner reported."""
    row = get(connection, launch_id)
    if row is None or row.outcome != "failed" or row.stop_reason:
        return
    runs.lock(connection, row.dag_run_id)
    better = {"reason": reason, "message": message}
    connection.execute(_UPDATE, {"launch": launch_id, "result": row.result | better, **better})
    if is_try(row):
        same = (task_instance.c.try_number == row.try_number) & (task_instance.c.reason == row.reason)
        connection.execute(_INSTANCE.where(same), key_of(row) | better)
    hints.send(connection, row.dag_run_id, Topic.RUN_STATUS)


def stop(connection: sa.Connection, launch_id: int, reason: Reason, message: str | None = None) -> None:
    """From now on the launch cannot be claimed, and whatever it reports counts as a failure with this reason."""
    _stop(connection, _c.id == launch_id, reason, message)


def stop_try(connection: sa.Connection, run_pk: int, instance: Instance, reason: Reason) -> None:
    own = (_c.dag_run_id == run_pk) & (_c.task_id == instance.task_id) & (_c.map_index == instance.map_index)
    _stop(connection, own & (_c.purpose == "task"), reason, instance.message)


def promote(connection: sa.Connection, launch_id: int, instance: Instance, now: datetime) -> Record | None:
    """Give a Pod that waits at the claim its task. None if it has gone meanwhile."""
    values = {"state": "queued", "ahead": False, "queued_at": now, "try_number": instance.try_number}
    hints.send(connection, launch_id, Topic.LAUNCH)
    return connection.execute(_PROMOTE, {"launch": launch_id, **values}).first()


def last_resume(connection: sa.Connection, row: Record) -> Record | None:
    """The previous process of the same try that asked to be started again."""
    same_try = launch.select().where(of_instance(launch), _c.try_number == row.try_number)
    query = same_try.where(_c.outcome.in_(["reschedule", "deferred"])).order_by(_c.id.desc()).limit(1)
    return connection.execute(query, key_of(row)).first()


def _stop(connection: sa.Connection, which: sa.ColumnElement[bool], reason: Reason, message: str | None) -> None:
    live = launch.update().where(which, _c.state != "ended", _c.stop_reason.is_(None))
    connection.execute(live.values(stop_reason=reason, message=message))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
