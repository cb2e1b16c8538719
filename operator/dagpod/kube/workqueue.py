"""A keyed work queue: events say which key needs a look, and a few threads take the looks.

A key is worked on by one thread at a time. However often it is added meanwhile, it gets one more look.
Work that raises is tried again with back-off, so no object can stop the others.
"""

import heapq
import itertools
import logging
import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from sqlalchemy.exc import OperationalError

from dagpod.kube.api import ApiError
from dagpod.store.database import brief
from dagpod.store.lease import NotLeader

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 15.0


class WorkQueue[Key: Hashable]:
    """`work` may return the seconds until the key's next look. Two looks at a key are at least `spacing` apart."""

    def __init__(self, work: Callable[[Key], float | None], spacing: float = 0, threads: int = 1) -> None:
        self._work = work
        self._spacing = spacing
        self._threads = threads
        self.clock: Callable[[], float] = time.monotonic
        self._changed = threading.Condition()
        self._due: dict[Key, float] = {}
        self._heap: list[tuple[float, int, Key]] = []  # An entry that disagrees with `_due` is void.
        self._order = itertools.count()
        self._busy: set[Key] = set()
        self._resting: OrderedDict[Key, float] = OrderedDict()
        self._failures: dict[Key, int] = {}

    def add(self, key: Key, delay: float = 0) -> None:
        with self._changed:
            when = max(self.clock() + delay, self._resting.get(key, 0))
            if when < self._due.get(key, math.inf):
                self._due[key] = when
                if key not in self._busy:
                    heapq.heappush(self._heap, (when, next(self._order), key))
                    self._changed.notify()

    def start(self) -> None:
        for _ in range(self._threads):
            threading.Thread(target=self._serve, daemon=True).start()

    def step(self) -> bool:
        """Works on one key that is due, if there is one."""
        with self._changed:
            if self._wait() > 0:
                return False
            _, _, key = heapq.heappop(self._heap)
            del self._due[key]
            self._busy.add(key)
            if self._heap:
                self._changed.notify()  # Another thread must take over the wait for the next key.
        self._release(key, self._attempt(key))
        return True

    def _serve(self) -> None:
        while True:
            with self._changed:
                while (seconds := self._wait()) > 0:
                    self._changed.wait(min(seconds, 3600))
            self.step()

    def _wait(self) -> float:
        while self._heap:
            when, _, key = self._heap[0]
            if self._due.get(key) == when and key not in self._busy:
                return when - self.clock()
            heapq.heappop(self._heap)
        return math.inf

    def _attempt(self, key: Key) -> float | None:
        try:
            again = self._work(key)
        except Exception as error:
            failures = self._failures[key] = self._failures.get(key, 0) + 1
            again = min(0.1 * 2.0 ** min(failures, 10), _LONGEST_BACKOFF)
            trace = failures == 1 and not isinstance(error, ApiError | OperationalError | NotLeader)
            log.warning("%s: %s; trying again in %.1f s", key, brief(error) or repr(error), again, exc_info=trace)
        else:
            self._failures.pop(key, None)
        return again

    def _release(self, key: Key, again: float | None) -> None:
        with self._changed:
            self._busy.remove(key)
            now = self.clock()
            while self._resting and next(iter(self._resting.values())) <= now:
                self._resting.popitem(last=False)
            self._resting[key] = now + self._spacing
            if key in self._due:
                self.add(key, self._due.pop(key) - now)
            if again is not None:
                self.add(key, again)
