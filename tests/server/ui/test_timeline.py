from collections import namedtuple
from datetime import timedelta

from dagpod.server.ui.timeline import spans
from tests.support.specs import NOW, dag, task

Instance = namedtuple("Instance", "task_id map_index state end_date")
Launch = namedtuple("Launch", "task_id map_index try_number outcome queued_at claimed_at ended_at")
DAG = dag(task("a"), task("b"), task("c", "a", "b"))


def at(seconds):
    return None if seconds is None else NOW + timedelta(seconds=seconds)


def bars_of_c(state, *launches, started=0, upstream_ends=(3, 5)):
    instances = [Instance(name, -1, "success", at(end)) for name, end in zip("ab", upstream_ends, strict=True)]
    rows = [Launch("c", -1, number, outcome, *map(at, times)) for number, outcome, *times in launches]
    *_, (_, found) = spans(DAG, at(started), [*instances, Instance("c", -1, state, None)], rows)
    zero = NOW.timestamp()
    return [(span.state or span.phase, span.start - zero, span.end and span.end - zero) for span in found]


def test_a_task_waits_from_its_last_upstream_and_then_between_its_tries():
    assert bars_of_c("running", (1, "failed", 7, 9, 10), (2, None, 20, 21, None)) == [
        ("waiting", 5, 7),
        ("starting", 7, 9),
        ("failed", 9, 10),
        ("waiting", 10, 20),
        ("starting", 20, 21),
        ("running", 21, None),
    ]


def test_an_upstream_that_ended_after_the_task_began_did_not_hold_it():
    assert bars_of_c("success", (1, "success", 4, 5, 6), upstream_ends=(3, 50))[0] == ("waiting", 3, 4)


def test_a_pod_that_never_started_did_no_work():
    assert bars_of_c("failed", (1, "lost", 5, None, 65)) == [("starting", 5, 65)]


def test_a_task_that_has_no_slot_still_waits_and_one_behind_its_upstreams_has_no_bar():
    assert bars_of_c("scheduled") == [("waiting", 5, None)]
    assert bars_of_c(None) == []


def test_the_time_before_a_clear_was_no_wait():
    bars = bars_of_c("queued", (1, "failed", 5, 6, 7), (2, None, 101, None, None), started=100)
    assert bars[-2:] == [("waiting", 100, 101), ("starting", 101, None)]
