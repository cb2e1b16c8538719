"""No surprise runs: when a new or changed schedule must wait for a person."""

from dataclasses import dataclass
from datetime import datetime

from dagpod.engine.timetable import Interval, Timetable
from dagpod.model.reasons import Reason

_COUNTED = 1000


@dataclass(frozen=True, slots=True)
class Hold:
    reason: Reason
    message: str


def backlog(timetable: Timetable, last: Interval | None, now: datetime) -> int:
    """How many runs are overdue, counted up to a little past a thousand."""
    count = 0
    while count <= _COUNTED and (tick := timetable.next(last, now)) and tick.run_after < now:
        count, last = count + 1, tick.interval
    return count


def for_backlog(dag_id: str, count: int) -> Hold:
    number = f"More than {_COUNTED:,}" if count > _COUNTED else str(count)
    return Hold(Reason.BACKLOG_HELD, f"{number} past runs are waiting. {_ways_out(dag_id)}")


def for_new_meaning(dag_id: str) -> Hold:
    return Hold(Reason.INTERVALS_CHANGED, f"An update changed which interval each run is for. {_ways_out(dag_id)}")


def for_lost_history(dag_id: str, last_run: datetime) -> Hold:
    message = f"The database has no record of the run for {last_run.isoformat()}, as after a restore."
    return Hold(Reason.DATABASE_BEHIND, f"{message} {_ways_out(dag_id)}")


def for_failures(dag_id: str, count: int) -> Hold:
    return Hold(Reason.TOO_MANY_FAILURES, f"The last {count} runs failed. {_ways_out(dag_id)}")


def _ways_out(dag_id: str) -> str:
    return f"`dagpod dags unpause {dag_id}` starts what is due; add --skip-past or --after TIME to leave past runs out"
