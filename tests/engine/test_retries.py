from dagpod.engine.retries import retry_delay
from dagpod.model.instance import Instance
from tests.support.specs import dag, task


def delays(count, **fields):
    entry = dag(task("a", **fields)).tasks["a"]
    return [retry_delay(entry, Instance("a", try_number=number)).total_seconds() for number in range(1, count + 1)]


def test_without_backoff_every_wait_is_the_same():
    assert delays(3, retryDelaySeconds=7) == [7, 7, 7]


def test_backoff_doubles_with_jitter_up_to_the_longest_wait():
    waits = delays(2000, retryDelaySeconds=10, retryBackoff=2, maxRetryDelaySeconds=600)
    assert all(10 * 2**step <= wait < 20 * 2**step for step, wait in enumerate(waits[:5]))
    assert set(waits[6:]) == {600}
