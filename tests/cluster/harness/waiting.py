"""Waiting for a condition. Limits are generous: they cost time only when a test fails."""

import time

PATIENCE = 240


def wait_for(what, probe, seconds=PATIENCE):
    """Calls `probe` until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.5)
    return found
