"""What the scheduler has to look at: now, or at a time. Each thing is on it once, however often it is asked for."""

import heapq
import itertools
import threading
from datetime import datetime

from dagpod.store.hints import Hint, Topic

_TOPICS = (Topic.POOLS, Topic.CROWDED, Topic.RUN, Topic.WORKFLOW)


class Agenda:
    """Only `add` may be called from other threads."""

    def __init__(self) -> None:
        self._due: dict[Topic, dict[int, None]] = {topic: {} for topic in _TOPICS}
        self._timers: dict[Hint, datetime] = {}
        self._heap: list[tuple[datetime, Hint]] = []
        self._lock = threading.Lock()
        self._woken = threading.Event()

    def add(self, topic: Topic, key: int) -> None:
        if topic in self._due:
            with self._lock:
                self._due[topic][key] = None
            self._woken.set()

    def add_at(self, topic: Topic, key: int, when: datetime | None) -> None:
        """Replaces the thing's earlier timer."""
        if when is None:
            self._timers.pop((topic, key), None)
        elif self._timers.get((topic, key)) != when:
            self._timers[topic, key] = when
            heapq.heappush(self._heap, (when, (topic, key)))

    def take(self, now: datetime, workflows: int) -> list[Hint]:
        """All that is due, but only a few Workflows, so that a rush of them does not hold up running tasks."""
        self._woken.clear()
        while self._heap and self._heap[0][0] <= now:
            when, hint = heapq.heappop(self._heap)
            if self._timers.get(hint) == when:
                del self._timers[hint]
                self.add(*hint)
        with self._lock:
            taken = [
                (topic, key)
                for topic, keys in self._due.items()
                for key in itertools.islice(keys, workflows if topic is Topic.WORKFLOW else None)
            ]
            for topic, key in taken:
                del self._due[topic][key]
        return taken

    def is_empty(self) -> bool:
        return not any(self._due.values())

    def next_timer(self) -> datetime | None:
        return self._heap[0][0] if self._heap else None

    def wait(self, seconds: float) -> None:
        if self.is_empty():
            self._woken.wait(seconds)
