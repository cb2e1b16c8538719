"""Notices that the kernel killed a process of this container for its memory, which an exit code cannot tell."""

from contextlib import suppress

from dagpod.wire import limits

# Where a container sees its own cgroup, the file that counts kills, and the one with the limit: v2, then v1.
_LAYOUTS = (("", "memory.events", "memory.max"), ("/memory", "memory.oom_control", "memory.limit_in_bytes"))
_NO_LIMIT = 2**60


def _read(path: str) -> str:
    with suppress(OSError), open(path) as file:
        return file.read()
    return ""


class MemoryWatch:
    def __init__(self, root: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> None:
        entries = (line.split(":", 2) for line in _read(membership).splitlines())
        own = [path for _, controllers, path in entries if not controllers or "memory" in controllers.split(",")]
        folders = [(f"{root}{tree}{path}", *files) for tree, *files in _LAYOUTS for path in (*own, "")]
        self._counter = self._limit = ""
        for folder, counter, limit in folders:
            if _read(f"{folder}/{counter}"):
                self._counter, self._limit = f"{folder}/{counter}", f"{folder}/{limit}"
                break
        self._before = self._kills()

    def _kills(self) -> int:
        return sum(int(line.split()[1]) for line in _read(self._counter).splitlines() if line.startswith("oom_kill "))

    def verdict(self) -> str | None:
        """What to tell the user, if a process has been killed since this watch began."""
        if self._kills() <= self._before:
            return None
        limit = _read(self._limit).strip()
        if not limit.isdigit() or int(limit) >= _NO_LIMIT:
            return "A process of the task was killed because the node ran out of memory"
        return f"A process of the task was killed for using more memory than the limit of {int(limit) // limits.MIB}Mi"
