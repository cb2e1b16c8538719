"""A DAG's schedule, as plain fields that carry what its version of Airflow would have meant."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from dagpod.compiler.source import CLOCK, comes_from
from dagpod.compiler.values import Json, instant, seconds, without_defaults
from dagpod.sdk import timetables as tt
from dagpod.sdk.assets import AssetAll, BaseAsset
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.dag import DAG
from dagpod.sdk.dates import RelativeDate, aware, zone_name
from dagpod.sdk.exceptions import AirflowTimetableInvalid
from dagpod.sdk.sentinel import NOTSET

_ALWAYS = 10_000_000_000


def is_by_time(dag: DAG) -> bool:
    """Whether either version would run it at set times. Airflow 2 runs a DAG that names no schedule daily."""
    if dag.schedule is NOTSET:
        return start_of(dag) is not None or dag.catchup is False
    return not _timetable_fields(dag, dag.schedule, 2).keys().isdisjoint({"cron", "every", "events"})


def start_of(dag: DAG) -> datetime | None:
    dates = [dag.start_date, *(task.start_date for task in dag.tasks)]
    return min(filter(None, dates), default=aware(dag.default_args.get("start_date"), "start_date"))


def is_fixed(date: datetime, argument: str, *owners: DAG | BaseOperator) -> bool:
    """False for a date that was read from the clock, for one of these DAGs or tasks."""
    if isinstance(date, RelativeDate) or (date.microsecond and date.microsecond != 999_999):
        return False
    return not any(comes_from(owner.made_by, argument, CLOCK) for owner in owners)


def schedule_spec(dag: DAG, version: int) -> Json:
    schedule = dag.schedule
    if schedule is NOTSET:
        schedule = timedelta(days=1) if version == 2 and is_by_time(dag) else None
    fields = _timetable_fields(dag, schedule, version)
    if not fields:
        return {}
    if "assets" in fields and version == 2:
        fields["assetRunType"] = "dataset_triggered"
    if fields.keys() - {"assets", "assetRunType"}:
        start = start_of(dag)
        if dag.catchup and start is None:
            raise AirflowTimetableInvalid(f"DAG {dag.dag_id!r} has catchup=True, so it needs a start_date")
        fields["catchup"] = start is not None and version == 2 if dag.catchup is None else bool(dag.catchup)
        fields["runIdFrom"] = "LogicalDate" if version == 2 else "RunAfter"
        fields |= _start_fields(dag, start)
    ends = [task.end_date for task in dag.tasks]
    end = max(filter(None, [*ends, dag.end_date])) if ends and all(ends) else dag.end_date
    defaults = {"timeZone": "UTC", "catchup": False, "intervals": "Instant", "runIdFrom": "RunAfter"}
    return without_defaults(fields | {"endDate": instant(end)}, defaults)


def _start_fields(dag: DAG, start: datetime | None) -> Json:
    if start is None:
        return {}
    if not isinstance(start, RelativeDate):
        first = [task for task in dag.tasks if task.start_date == start and not dag.start_date]
        return {"startDate": instant(start), "startMoves": not is_fixed(start, "start_date", dag, *first) or None}
    today = datetime.combine(datetime.now(UTC), time(), UTC)
    days, offset = divmod(-(today - start), timedelta(days=1))
    return {"startDaysAgo": -days, "startOffsetSeconds": seconds(offset) or None}


def _timetable_fields(dag: DAG, schedule: Any, version: int) -> Json:
    if isinstance(schedule, tt.Timetable) and type(schedule).__module__ != tt.__name__:
        raise AirflowTimetableInvalid(
            f"the custom timetable {type(schedule).__name__} cannot run, because the operator runs no user's Python: "
            "use a cron line, MultipleCronTriggerTimetable or EventsTimetable, or skip unwanted runs in a first task"
        )
    intervals = "Elapsed" if version == 2 else "Instant"
    match schedule:
        case None | tt.NullTimetable() | [] | "":
            return {}
        case "@once" | tt.OnceTimetable():
            return {"once": True}
        case "@continuous" | tt.ContinuousTimetable():
            if dag.max_active_runs > 1:
                raise AirflowTimetableInvalid("a continuous schedule needs max_active_runs=1")
            return {"continuous": True}
        case str():
            return _crons([schedule], dag.tzinfo) | {"intervals": intervals}
        case tt.CronDataIntervalTimetable():
            return _crons(schedule.crons, schedule.timezone) | {"intervals": "Elapsed"}
        case tt.MultipleCronTriggerTimetable():
            soon = schedule.run_immediately
            return _crons(schedule.crons, schedule.timezone) | {
                "lookback": _period(schedule.interval),
                "runImmediatelySeconds": seconds(soon) if isinstance(soon, timedelta) else _ALWAYS if soon else None,
            }
        case tt.DeltaDataIntervalTimetable():
            return _every(schedule.delta) | {"intervals": "Elapsed"}
        case tt.DeltaTriggerTimetable():
            return _every(schedule.delta) | {"lookback": _period(schedule.interval)}
        case tt.EventsTimetable():
            events = sorted({instant(aware(event, "an event's date")) or "" for event in schedule.event_dates})
            return {"events": events, "restrictToEvents": schedule.restrict_to_events or None}
        case tt.AssetOrTimeSchedule():
            return _timetable_fields(dag, schedule.timetable, version) | {"assets": schedule.assets.condition()}
        case BaseAsset():
            return {"assets": schedule.condition()}
        case list() | tuple() | set():
            return {
                "assets": AssetAll(*(sorted(schedule, key=repr) if isinstance(schedule, set) else schedule)).condition()
            }
    return _every(schedule) | {"intervals": intervals}


def _crons(lines: list[str], zone: Any) -> Json:
    from croniter import croniter

    if not lines:
        raise AirflowTimetableInvalid("the timetable needs a cron line")
    for line in lines:
        if line != "@quarterly" and not croniter.is_valid(line):
            hint = ": write None without quotes" if line.lower() in ("none", "@none") else ""
            raise AirflowTimetableInvalid(f"the schedule {line!r} is not a valid cron line{hint}")
    return {"cron": lines[0], "moreCrons": lines[1:] or None, "timeZone": zone_name(zone)}


def _every(delta: Any) -> Json:
    if not (period := _period(delta)):
        raise AirflowTimetableInvalid("the time between runs must be longer than zero")
    return {"every": period}


def _period(delta: Any) -> Json | None:
    from dateutil.relativedelta import relativedelta

    if isinstance(delta, timedelta):
        # pendulum's Duration keeps calendar units beside its length.
        months = getattr(delta, "years", 0) * 12 + getattr(delta, "months", 0)
        rest = delta - timedelta(days=getattr(delta, "years", 0) * 365 + getattr(delta, "months", 0) * 30)
        days, rest = divmod(timedelta(seconds=rest.total_seconds()), timedelta(days=1))
    elif isinstance(delta, relativedelta):
        months, days = delta.years * 12 + delta.months, delta.days
        rest = timedelta(
            hours=delta.hours, minutes=delta.minutes, seconds=delta.seconds, microseconds=delta.microseconds
        )
        if delta != relativedelta(months=months, days=days) + rest:
            raise AirflowTimetableInvalid(f"the schedule {delta!r} names a day or a time: use a cron line for that")
    else:
        raise AirflowTimetableInvalid(f"a schedule is a cron line, a timedelta, a timetable or assets, not {delta!r}")
    if min(months, days, rest.total_seconds()) < 0:
        raise AirflowTimetableInvalid(f"the schedule's {delta!r} is negative")
    return {name: n for name, n in {"months": months, "days": days, "seconds": seconds(rest)}.items() if n} or None
