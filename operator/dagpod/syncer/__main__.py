"""`python -m dagpod.syncer fetch|compile`."""

import json
import logging
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from dagpod.sdk.runtime.session import Refused
from dagpod.syncer.link import Link
from dagpod.wire import sources, task_api

log = logging.getLogger("dagpod")


def main(role: str) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # A container's first process has no default action.
    settings = json.loads(os.environ[sources.SETTINGS_VARIABLE])
    link = Link(os.environ[task_api.URL_VARIABLE], Path(os.environ[task_api.TOKEN_FILE_VARIABLE]))
    if role == "fetch":
        from dagpod.syncer.fetcher import Fetcher

        step = Fetcher(settings, link).step
    else:
        from dagpod.syncer.builder import Builder

        step = Builder(settings, link).step
    while True:
        try:
            pause = step(time.monotonic())
        except Refused as refusal:
            log.warning("The operator refused a call: %s", refusal)
            pause = 5
        with suppress(ChildProcessError):  # Orphans come to a container's first process.
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        time.sleep(pause)


if __name__ == "__main__":
    main(sys.argv[1])
