import threading

import pytest

from dagpod.runner import logs
from dagpod.runner.logs import Log

LIMIT = 64_000


class Store:
    def __init__(self):
        self.data, self.up = b"", threading.Event()

    def post(self, name, body, offset):
        self.up.wait()
        assert int(offset) == len(self.data)
        self.data += body


@pytest.fixture(autouse=True)
def _quiet(monkeypatch):
    monkeypatch.setattr(logs, "write_out", lambda data: None)


def kept(text, piece=777):
    log, data = Log(Store(), lambda: None, LIMIT), text.encode()
    for start in range(0, len(data), piece):
        log.write(data[start : start + piece])
    return log.close()[1]


def test_a_log_at_the_limit_is_whole():
    text = "é" * (LIMIT // 2)
    assert kept(text) == text


@pytest.mark.parametrize("length", [LIMIT // 2, 10 * LIMIT])
def test_a_log_past_the_limit_keeps_its_head_and_tail_and_says_so(length):
    log = kept(f"first{'é' * length}last")
    assert log.startswith("firsté")
    assert log.endswith("élast")
    assert "bytes are left out here" in log
    assert LIMIT - 200 < len(log.encode()) <= LIMIT


def test_an_outage_fills_the_log_and_its_end_drains_it():
    store, woken = Store(), threading.Event()
    log, pieces = Log(store, woken.set), 0
    while not log.full:
        log.write(b"x" * 65536)
        log.send_if_due()
        pieces += 1
    assert pieces < 300
    store.up.set()
    assert woken.wait(60)
    assert not log.full
    offset, rest = log.close()
    assert offset + len(rest) == len(store.data) + len(rest) == pieces * 65536
