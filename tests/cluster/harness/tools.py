"""The programs and the settings that `make deploy` leaves in .demo/env. The user's kubeconfig is never used."""

import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
ENV_FILE = ROOT / ".demo/env"


def require_deployment():
    if not ENV_FILE.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no cluster: run `make deploy`")


@cache
def environment():
    listing = subprocess.check_output(["bash", "-c", '. "$0" && env -0', ENV_FILE], text=True)
    return dict(entry.split("=", 1) for entry in listing.split("\0") if entry)


def command(*words, stdin=None, check=True):
    """Runs dagpod, kubectl or helm. The last two can take seconds to start, so prefer the API."""
    done = subprocess.run(words, input=stdin, env=environment(), cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert not (check and done.returncode), f"{words} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    return done
