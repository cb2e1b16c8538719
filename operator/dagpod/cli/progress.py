"""Waiting for something to end, and telling of a run's progress meanwhile, a line for each change."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain

from dagpod.cli import why
from dagpod.cli.client import Client, Json
from dagpod.cli.options import Failure, option, positive
from dagpod.cli.show import printable, say
from dagpod.cli.subjects import instance_name, run_path

TIMEOUT = option("--timeout", type=positive, metavar="SECONDS", help="wait at most this long")
ENDED = {"success", "failed", "skipped", "upstream_failed", "removed"}
_UNDER_WAY = ["queued", "running", "up_for_retry", "up_for_reschedule", "deferred"]
_OVERLAP = timedelta(seconds=10)  # An end can be committed after a later one.
_STALLED_SECONDS = 15


def polls(api: Client, seconds: int | None = None, what: str = "") -> Iterator[float]:
    """Yields the time that has passed, ever less often, until `seconds` are over."""
    api.patient, start = True, time.monotonic()
    while True:
        passed = time.monotonic() - start
        yield passed
        if seconds is not None and passed >= seconds:
            raise Failure(f"{what} has not ended after {seconds} s, and goes on")
        time.sleep(min(0.25 + passed / 60, 2))


def follow(api: Client, run: Json, seconds: int | None) -> Json:
    """Returns the run as it ended. Each look costs what has changed, not the size of the run."""
    path, name = run_path(run), f"the run {run['dag_run_id']}"
    say(f"Waiting for {name}")
    told: dict[str, tuple[str, int]] = {}
    since, last_news, explained = None, 0.0, None
    for passed in polls(api, seconds, name):
        run = api.get(path)
        ended = list(api.items(path + t"/taskInstances", "task_instances", state=list(ENDED), end_date_gte=since))
        under_way = list(api.items(path + t"/taskInstances", "task_instances", state=_UNDER_WAY))
        ended.sort(key=lambda instance: instance["end_date"] or "")
        if ended and ended[-1]["end_date"]:
            since = datetime.fromisoformat(ended[-1]["end_date"]) - _OVERLAP
        for instance in chain(ended, under_way):
            if told.get(instance_name(instance)) != (news := (instance["state"], instance["try_number"])):
                told[instance_name(instance)], last_news = news, passed
                _tell(passed, _describe(instance))
        if run["end_date"]:
            break
        if passed - last_news > _STALLED_SECONDS and all(each["state"] != "running" for each in under_way):
            sentence, last_news = why.ask(api, run["dag_id"], run["dag_run_id"])["sentence"], passed
            if sentence != explained:
                _tell(passed, explained := sentence)
    if run["state"] != "success":
        say(why.describe(why.ask(api, run["dag_id"], run["dag_run_id"])))
    return run


def _describe(instance: Json) -> str:
    text = f"{instance_name(instance)}: {instance['state']}"
    if instance["try_number"] > 1:
        text += f", try {instance['try_number']}"
    if instance["state"] in ("success", "failed") and instance["duration"] is not None:
        text += f" after {instance['duration']:.1f} s"
    return text


def _tell(passed: float, text: str) -> None:
    say(f"[{timedelta(seconds=int(passed))}] {printable(text)}")
