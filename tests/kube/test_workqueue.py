import threading

from dagpod.kube.workqueue import WorkQueue


def looks(work, adds, until, **options):
    """The times of the looks, as the clock moves in tenths of a second and `adds` gives when the key is added."""
    times, now = [], 0
    queue = WorkQueue(lambda key: times.append(now) or work(queue, len(times)), **options)
    queue.clock = lambda: now
    for tenths in range(until * 10):
        now = tenths / 10
        if now in adds:
            queue.add("key")
        while queue.step():
            pass
    return times


def test_a_burst_gets_one_look_at_once_and_one_after_the_spacing():
    assert looks(lambda *_: None, {0, 0.1, 0.2, 0.9, 5}, 10, spacing=1) == [0, 1, 5]


def test_a_key_added_during_its_own_look_gets_another_but_not_at_the_same_time():
    def work(queue, count):
        if count == 1:
            queue.add("key")
            assert not queue.step()

    assert looks(work, {0}, 3) == [0, 0]


def test_work_that_raises_is_tried_again_with_back_off_until_it_succeeds():
    times = looks(lambda _, count: 1 / 0 if count < 4 else None, {0}, 10)
    assert len(times) == 4
    assert times[1] - times[0] < times[2] - times[1] < times[3] - times[2]


def test_an_event_does_not_wait_for_a_timer():
    assert looks(lambda *_: 5, {0, 2}, 8) == [0, 2, 7]


def test_a_key_that_blocks_does_not_hold_up_another():
    both = threading.Barrier(3)

    def work(_):
        both.wait(60)

    queue = WorkQueue(work, threads=2)
    queue.start()
    queue.add("a", 0.01)
    queue.add("b", 0.01)
    both.wait(60)
    assert not both.broken
