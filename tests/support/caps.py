"""A cap on memory and time, for the tests of limits."""

import re
import resource
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from dagpod.wire.limits import MIB


@contextmanager
def _memory(mebibytes):
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux":
        used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + mebibytes * MIB, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def capped(mebibytes):
    """The test gets a MemoryError if its process grows by more than this, and is stopped if it hangs."""
    return lambda test: pytest.mark.timeout(300)(_memory(mebibytes)(test))
