import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from dagpod.engine.ticks import Cron
from dagpod.engine.timetable import Interval, Timetable, meaning, start_of
from dagpod.model.schedule import Schedule

CASES = json.loads((Path(__file__).parents[1] / "conformance/answers/schedules.json").read_text())["cases"]
LATE = timedelta(milliseconds=7)


def at(text):
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def timetable(start=None, first_seen=None, **fields):
    return Timetable(Schedule(**fields), start and at(start), first_seen and at(first_seen))


def recorded_schedule(case, version):
    zone = case["timezone"] or "UTC"
    fields = {"time_zone": zone, "catchup": version == "2" if case["catchup"] is None else case["catchup"]}
    if version == "2":
        fields |= {"intervals": "Elapsed", "run_id_from": "LogicalDate"}
    for key in ("start_date", "end_date"):
        fields[key] = case[key] and datetime.fromisoformat(case[key]).replace(tzinfo=ZoneInfo(zone))
    match case["schedule"]:
        case "@once":
            fields["once"] = True
        case {"timedelta": parts}:
            fields["every"] = {"seconds": timedelta(**parts).total_seconds()}
        case {"relativedelta": parts}:
            fields["every"] = parts
        case line:
            fields["cron"] = line
    return Schedule(**fields)


def as_recorded(tick):
    return tick and {
        "logical_date": tick.logical_date.isoformat(),
        "data_interval_start": tick.interval.start.isoformat(),
        "data_interval_end": tick.interval.end.isoformat(),
        "run_after": tick.run_after.isoformat(),
        "run_id": tick.run_id,
    }


@pytest.mark.parametrize(
    ("case", "version", "expected"),
    [
        pytest.param(case, version[0], expected, id=f"{case['id']}@{version[0]}")
        for case in CASES
        for version, expected in case["expected"].items()
        if "rejected" not in expected
    ],
)
def test_runs_and_manual_interval_are_airflows(case, version, expected):
    schedule, now = recorded_schedule(case, version), at(case["now"])
    clock = at(case["first_seen"] or case["now"])
    table = Timetable(schedule, start_of(schedule, clock), clock)
    runs, tick = [], table.next(None, clock)
    while tick and tick.run_after <= now and len(runs) < 8:
        runs.append(as_recorded(tick))
        clock = max(clock, tick.run_after)
        tick = table.next(tick.interval, clock)
    assert runs == expected["runs"]
    assert as_recorded(tick) == expected["next"]
    assert table.manual(now) == Interval(*map(at, expected["manual"].values()))


def live(table, clock, until):
    """The runs of a scheduler that wakes a moment late for each, and asks again."""
    runs, last = [], None
    while (tick := table.next(last, clock)) and tick.run_after <= until:
        if tick.run_after > clock:
            clock = tick.run_after + LATE
        else:
            runs.append(tick)
            last = tick.interval
    return runs


@pytest.mark.parametrize("catchup", [True, False])
@pytest.mark.parametrize("intervals", ["Instant", "Elapsed"])
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2024-03-29"),
        ("Europe/Berlin", "2024-10-25"),
        ("America/New_York", "2024-03-08"),
        ("America/New_York", "2024-11-01"),
        ("Australia/Lord_Howe", "2024-04-05"),
        ("Australia/Lord_Howe", "2024-10-04"),
    ],
)
def test_daylight_saving_loses_and_doubles_no_run(zone, day, intervals, catchup):
    start = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)

    def runs(cron):
        schedule = Schedule(cron=cron, time_zone=zone, intervals=intervals, catchup=catchup)
        return live(Timetable(schedule, start, start), start, start + timedelta(days=4))

    days = [run.logical_date.astimezone(ZoneInfo(zone)).date() for run in runs("30 2 * * *")]
    assert len(days) >= 3
    assert {b - a for a, b in pairwise(days)} == {timedelta(days=1)}
    assert {b.logical_date - a.logical_date for a, b in pairwise(runs("*/30 * * * *"))} == {timedelta(minutes=30)}


@pytest.mark.parametrize("line", ["15,45 2 * * *", "*/20 1-3 * * *", "10 * * * *", "0 2,3 * * *"])
@pytest.mark.parametrize("change", ["2024-03-31T01:00", "2024-10-27T01:00"])
def test_searching_either_way_from_any_time_finds_the_same_ticks(line, change):
    cron = Cron([line], "Europe/Berlin")
    for minutes in range(-150, 150, 5):
        time = at(change) + timedelta(minutes=minutes)
        before, after = cron.floor(time), cron.after(time)
        assert before <= time < after
        assert (cron.after(before), cron.before(after)) == (after, before)


def test_each_skipped_wall_clock_time_still_fires():
    table = timetable(cron="15,45 2 * * *", time_zone="Europe/Berlin")
    ticks = table.between(at("2024-03-31T00:00"), at("2024-03-31T12:00"))
    assert [tick.logical_date for tick in ticks] == [at("2024-03-31T01:15"), at("2024-03-31T01:45")]


@pytest.mark.parametrize(
    "fields",
    [
        {"every": {"seconds": 3600}, "start": "2024-05-01T01:00"},
        {"events": [at(f"2024-05-01T0{hour}:00") for hour in (3, 1, 2)] + [at("2024-04-01")]},
        {"cron": "0 1-3 * * *", "run_immediately_seconds": 0},
    ],
)
def test_waking_late_neither_moves_nor_loses_a_run(fields):
    runs = live(timetable(first_seen="2024-05-01", **fields), at("2024-05-01"), at("2024-05-01T03:30"))
    assert [run.logical_date for run in runs] == [at(f"2024-05-01T0{hour}:00") for hour in (1, 2, 3)]


@pytest.mark.parametrize(("catchup", "day"), [(True, "2024-05-02"), (False, "2024-05-08")])
def test_after_an_outage_only_catchup_runs_what_was_missed(catchup, day):
    table = timetable("2024-05-01", "2024-05-01", cron="@daily", intervals="Elapsed", catchup=catchup)
    assert table.next(Interval(at("2024-05-01"), at("2024-05-02")), at("2024-05-09T12:00")).logical_date == at(day)


def test_a_coarser_schedule_never_repeats_a_logical_date():
    table = timetable("2024-01-01", cron="@daily", intervals="Elapsed", catchup=True)
    last = Interval(at("2024-05-01T00:00"), at("2024-05-01T01:00"))
    assert table.next(last, last.end).logical_date == at("2024-05-02")


def test_lookback_puts_the_logical_date_before_the_tick():
    table = timetable("2024-05-01", cron="0 6 * * *", lookback={"days": 2}, catchup=True)
    tick = table.next(None, at("2024-06-01"))
    assert (tick.logical_date, tick.run_after) == (at("2024-04-29T06:00"), at("2024-05-01T06:00"))
    assert table.last_before(at("2024-05-10")).logical_date == at("2024-05-09T06:00")
    assert table.manual(at("2024-05-10")) == Interval(at("2024-05-08"), at("2024-05-10"))


def test_several_cron_lines_in_a_fixed_offset_fire_in_order():
    table = timetable(cron="0 9 * * *", more_crons=["30 8 * * *", "0 9 1 * *"], time_zone="-03:30")
    ticks = table.between(at("2024-05-01"), at("2024-05-02"))
    assert [tick.logical_date for tick in ticks] == [at("2024-05-01T12:00"), at("2024-05-01T12:30")]


def test_a_cron_line_with_a_year_ends():
    table = timetable("2020-01-01", cron="0 0 1 1 * 0 2024", catchup=True)
    assert [run.logical_date for run in live(table, at("2030-01-01"), at("2030-01-01"))] == [at("2024-01-01")]


def test_continuous_is_due_at_once_and_its_intervals_meet():
    table = timetable("2024-05-01", continuous=True, end_date=at("2024-06-01"))
    first = table.next(None, at("2024-05-02"))
    assert first.interval == Interval(at("2024-05-01"), at("2024-05-02"))
    assert table.next(first.interval, at("2024-05-03")).interval == Interval(at("2024-05-02"), at("2024-05-03"))
    assert table.next(first.interval, at("2024-06-02")) is None


@pytest.mark.parametrize(("time", "event"), [("2024-01-01", "2024-02-01"), ("2024-03-15", "2024-03-01")])
def test_a_manual_run_restricted_to_events_gets_the_latest(time, event):
    table = timetable(events=[at("2024-02-01"), at("2024-03-01")], restrict_to_events=True)
    assert table.manual(at(time)) == Interval(at(event), at(event))


def test_a_backfill_range_includes_both_ends_and_ignores_the_start_date():
    table = timetable("2025-01-01", cron="@daily", intervals="Elapsed")
    assert [tick.logical_date.day for tick in table.between(at("2024-05-01"), at("2024-05-03"))] == [1, 2, 3]


@pytest.mark.parametrize("fields", [{"cron": "7 */5 * * *"}, {"every": {"seconds": 25_000}}, {"every": {"months": 1}}])
def test_skipping_a_backlog_lands_where_catching_up_would(fields):
    table = timetable("2024-01-31T01:13", intervals="Elapsed", catchup=True, **fields)
    runs = live(table, at("2024-06-01"), at("2024-06-01"))
    assert table.last_before(runs[-1].logical_date + timedelta(minutes=1)) == runs[-1]
    assert table.last_before(runs[-1].logical_date - LATE) == runs[-2]
    assert table.last_before(runs[0].logical_date - LATE) is None
    assert table.neighbours(runs[-2].logical_date) == (runs[-3].logical_date, runs[-1].logical_date)


def test_days_ago_counts_from_midnight_of_the_day_first_seen():
    schedule = Schedule(start_days_ago=2, start_offset_seconds=3600)
    assert start_of(schedule, at("2024-05-10T17:00")) == at("2024-05-08T01:00")


def test_meaning_changes_with_the_kind_of_interval_but_not_with_the_cron_line():
    assert meaning(Schedule(cron="@daily")) == meaning(Schedule(cron="@hourly", catchup=True))
    assert meaning(Schedule(cron="@daily")) != meaning(Schedule(cron="@daily", intervals="Elapsed"))
    assert meaning(Schedule(cron="@daily")) != meaning(Schedule(cron="@daily", lookback={"days": 1}))
