"""dagpod's own lines in a task's log. They look like those of `logging`, which a short task never has to import."""

import sys
import time


def stamped(level: str, message: str) -> str:
    now = time.time()
    return f"[{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z] {level} - {message}"


def say(message: str, level: str = "INFO") -> None:
    sys.stdout.write(stamped(level, message) + "\n")
