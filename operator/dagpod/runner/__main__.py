"""`python -m dagpod.runner`."""

import gc
import os
import signal

if __name__ == "__main__":
    # PID 1 ignores a signal that has no handler. Until the claim there is nothing to clean up.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: os._exit(128 + number))
    gc.disable()  # Imports make little garbage. The worker turns it back on for the user's code.

    from dagpod.runner.start import main

    os._exit(main())  # Nothing is buffered, and Python's own shutdown would keep the Pod a little longer.
