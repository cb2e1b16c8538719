"""Why a DAG, a run or a task is not running, or has failed. It asks the engine what the scheduler asks it."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import sqlalchemy as sa

from dagpod.engine import why
from dagpod.engine.admission import Admission, Need, Needs, needs_of, run_blocker
from dagpod.engine.assets import keys_in, keys_of
from dagpod.engine.why import Why, command, listing, when
from dagpod.model.errors import NotFound
from dagpod.model.reasons import Reason
from dagpod.model.states import RunState, TaskState
from dagpod.model.task import Task
from dagpod.server.operations import dags, instances, logs, runs
from dagpod.server.visit import Visit
from dagpod.store import assets, backfills, history, lists, pools, versions, workflows
from dagpod.store import instances as stored_instances
from dagpod.store import runs as stored_runs
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Search
from dagpod.store.tables import lease
from dagpod.wire import limits, names

_TAIL_BYTES = 8 * limits.KIB
_TAIL_LINES = 12


@dataclass(frozen=True, slots=True)
class Answer:
    why: Why
    dag_id: str
    run_id: str | None = None
    log_tail: list[str] = field(default_factory=list)


def explain(visit: Visit, dag_id: str, run_id: str | None, task_id: str | None, map_index: int | None) -> Answer:
    """A task without a run is looked for in the latest."""
    visit.require("get", "workflows")
    visit.require("get", "dagruns")
    if run_id is not None:
        return _of_run(visit, runs.find(visit, dag_id, run_id), task_id, map_index)
    objects = visit.installation.objects
    try:
        dag = dags.find(visit, dag_id)
    except NotFound:
        if problem := objects.workflow_problem(visit.namespace, names.object_name(dag_id)):
            return Answer(
                Why(Reason.INVALID_SPEC, f"{dag_id} is not ready: {problem}", "Correct it and apply it again"), dag_id
            )
        raise
    latest = _runs(visit, dag, Search(order=["-logical_date"], limit=1))
    if task_id is not None:
        dags.find_task(versions.load(visit.connection, dag.version), task_id)
        if latest:
            return _of_run(visit, latest[0], task_id, map_index)
    unfinished = _runs(visit, dag, Search((Filter("state", ["running", "queued"]),), ["-state", "logical_date"], 1))
    telling = [run for run in latest if run.state == RunState.FAILED] + unfinished
    answer = _of_run(visit, telling[0], None, None) if telling else None
    if stopped := _why_stopped(visit, dag):
        return replace(answer, why=_join(stopped, answer.why)) if answer else Answer(stopped, dag.dag_id)
    return answer or Answer(_why_idle(visit, dag), dag.dag_id)


def _runs(visit: Visit, dag: Record, wanted: Search) -> list[Record]:
    return lists.runs(visit.connection, lists.scope(visit.namespace, dag), wanted).items


def _join(first: Why, second: Why) -> Why:
    steps = ". ".join(dict.fromkeys(filter(None, (first.next_step, second.next_step))))
    return Why(first.reason, f"{first.sentence}. {second.sentence}", steps or None, second.instance)


def _why_stopped(visit: Visit, dag: Record) -> Why | None:
    """What keeps the DAG, or its latest change, from taking effect."""
    reason, message = workflows.schedule_condition(dag)
    if dag.deleted:
        return Why(Reason.WORKFLOW_NOT_FOUND, f"The Workflow of {dag.dag_id} has been deleted", "Apply it again")
    if dag.hold_reason:
        cause, _, ways_out = message.rpartition(". ")
        return Why(reason, f"The schedule of {dag.dag_id} is held. {cause or ways_out}", ways_out if cause else None)
    if reason is Reason.SUSPENDED:
        return Why(reason, f"{dag.dag_id} is suspended", "Remove spec.suspend from its Workflow")
    if reason is Reason.PAUSED:
        return Why(reason, f"{dag.dag_id} is paused", f"Start it with {command('dags', 'unpause', dag.dag_id)}")
    if problem := visit.installation.objects.workflow_problem(dag.namespace, dag.name):
        sentence = f"The latest change to {dag.dag_id} was refused: {problem}"
        return Why(Reason.INVALID_SPEC, sentence, "Correct it and apply it again")
    origin = versions.load(visit.connection, dag.version).spec.code
    if origin and origin.file in lists.broken_files(visit.connection, dag.namespace):
        sentence = f"{origin.file} no longer imports, so the last good version of {dag.dag_id} stays in force"
        return Why(Reason.INVALID_SPEC, sentence, f"See {command('dags', 'list-import-errors')}")
    return None


def _why_idle(visit: Visit, dag: Record) -> Why:
    schedule = versions.load(visit.connection, dag.version).spec.schedule
    tick = workflows.timetable(visit.connection, dag).next(workflows.cursor(dag), visit.now)
    trigger = f"Start one now with {command('dags', 'trigger', dag.dag_id)}"
    waits = [f"its next run, which is due at {when(tick.run_after)}"] if tick else []
    if tick and tick.run_after <= visit.now and (leaderless := _no_scheduler(visit)):
        return leaderless
    if schedule.assets:
        seen = {key for event in assets.waiting(visit.connection, dag.id) for key in keys_of(assets.as_update(event))}
        missing = [key.partition(":")[2] for key in dict.fromkeys(keys_in(schedule.assets)) if key not in seen]
        waits.append(f"an update to {listing(missing)}" if missing else "the run that its assets have just called for")
    if waits:
        return Why(Reason.ACTIVE, f"{dag.dag_id} waits for {', or for '.join(waits)}", trigger)
    if schedule.summary() == "manual":
        return Why(Reason.ACTIVE, f"{dag.dag_id} has no schedule, so it runs only when someone triggers it", trigger)
    return Why(Reason.ACTIVE, f"The schedule of {dag.dag_id} has no more runs", trigger)


def _no_scheduler(visit: Visit) -> Why | None:
    if visit.connection.scalar(sa.select(sa.exists().where(lease.c.expires_at > sa.func.clock_timestamp()))):
        return None
    return Why(Reason.QUEUED, "No replica of the operator is scheduling", "Look at the operator's Pods and their logs")


def _of_run(visit: Visit, row: Record, task_id: str | None, map_index: int | None) -> Answer:
    connection = visit.connection
    run = stored_instances.load(connection, row, visit.now)
    if task_id is not None and not run.board.instances[task_id]:
        dags.find_task(run.dag, task_id)
    if not row.end_date and (leaderless := _no_scheduler(visit)):
        return Answer(leaderless, row.dag_id, row.run_id)
    if row.state == RunState.QUEUED:
        return Answer(_why_queued(visit, row), row.dag_id, row.run_id)
    if row.state == RunState.RUNNING:
        allows = cache(lambda task_id: history.past_allows(connection, row, run.dag, run.dag.tasks[task_id]))
        run.advance(visit.now, lambda task: allows(task.id))
    inquiry = why.Inquiry(run, row.run_id, row.logical_date, partial(_full, visit, row))
    if task_id is None:
        found = _of_whole(row, inquiry.of_run())
    elif not (found_task := inquiry.of_task(task_id, map_index)):
        if map_index is not None:
            raise NotFound(f"the run {row.run_id} has no instance of {task_id} with the map index {map_index}")
        found = Why(Reason.NOT_NEEDED, f"{task_id} is not in this run, which lies outside its start and end dates")
    else:
        found = found_task
    return Answer(found, row.dag_id, row.run_id, _tail(visit, row, found))


def _of_whole(row: Record, inner: Why | None) -> Why:
    name = f"The run {row.run_id}"
    if row.state == RunState.SUCCESS:
        return Why(row.reason, f"{name} {'was marked as a success' if row.reason == Reason.MARKED else 'succeeded'}")
    if row.state == RunState.RUNNING:
        return (
            replace(inner, sentence=f"In the run {row.run_id}, {inner.sentence}")
            if inner
            else Why(row.reason, f"{name} is ending")
        )
    if inner and row.reason == Reason.TASK_FAILED:
        return replace(inner, sentence=f"{name} failed because {inner.sentence}")
    date = row.logical_date.isoformat()
    again = f"again with {command('tasks', 'clear', row.dag_id, '-s', date, '-e', date)}"
    step = f"Raise dagrun_timeout, then run it {again}" if row.reason == Reason.RUN_TIMED_OUT else f"Run it {again}"
    return Why(row.reason, f"{name} failed: {row.message}", step)


def _why_queued(visit: Visit, row: Record) -> Why:
    connection = visit.connection
    dag = workflows.get(connection, row.workflow_id)
    quotas = {each.id: each.max_active_runs for each in backfills.unfinished(connection, dag.id)}

    def group(run: Record) -> int | None:
        return run.backfill_id if run.backfill_id in quotas else None

    running = _runs(visit, dag, Search((Filter("state", [RunState.RUNNING]),), ["logical_date"], limit=10_000))
    rivals = [run.run_id for run in running if group(run) == group(row)]
    blocker = run_blocker(
        due=row.run_after <= visit.now,
        paused=workflows.is_paused(dag) and stored_runs.obeys_pause(row),
        running=len(rivals),
        limit=quotas.get(row.backfill_id) or versions.load(connection, dag.version).spec.max_active_runs,
    )
    return why.of_queued(row.dag_id, row.run_id, blocker, row.run_after, rivals)


def _full(visit: Visit, row: Record, task: Task) -> tuple[Need, int] | None:
    """Admission as the leader has it, rebuilt from the processes that are alive now."""
    connection = visit.connection

    def needs(run: Record, task_id: str) -> Needs:
        dag, owners = versions.load(connection, run.version), {"workflow": run.workflow_id, "run": run.id}
        if task_id not in dag.tasks:
            return ()
        pausable = stored_runs.obeys_pause(run)
        return needs_of(dag.tasks[task_id], dag.spec, namespace=run.namespace, pausable=pausable, **owners)

    admission = Admission[int](visit.installation.max_active_tasks)
    admission.set_pools(pools.slots(connection))
    admission.set_paused(row.workflow_id, workflows.is_paused(workflows.get(connection, row.workflow_id)))
    for number, holder in enumerate(lists.slot_holders(connection)):
        admission.hold(number, needs(holder, holder.task_id))
    need = admission.blocker(needs(row, task.id))
    return (need, admission.capacity(need)) if need else None


def _tail(visit: Visit, run: Record, found: Why) -> list[str]:
    instance = found.instance
    failed = instance and instance.state in (TaskState.FAILED, TaskState.UP_FOR_RETRY) and instance.try_number
    if not (instance and failed and visit.may("get", "pods/log")):
        return []
    log = logs.of(visit, instances.find(visit, run.dag_id, run.run_id, instance.task_id, instance.map_index), None)
    start = max(log.size - _TAIL_BYTES, 0)
    lines = log.read(visit.connection, start, log.size).decode(errors="replace").splitlines()
    return (lines[1:] or lines if start else lines)[-_TAIL_LINES:]
