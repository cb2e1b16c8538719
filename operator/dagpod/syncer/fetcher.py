"""The git container: follows the ref, and tells the operator what it found. It runs nothing from the repository."""

import json
import logging
import math
from pathlib import Path
from typing import Any

from dagpod.sdk.loading import SETTINGS_FILE, read_settings
from dagpod.syncer.git import Checkout, GitError
from dagpod.syncer.link import Link
from dagpod.syncer.shared import Shared
from dagpod.wire.sources import Fetched, Settings

log = logging.getLogger("dagpod")

_CALL_SECONDS = 2  # How soon it hears of `dagpod sync`.


class Fetcher:
    def __init__(self, settings: Settings, link: Link) -> None:
        self._settings, self._link = settings, link
        self._shared = Shared(settings)
        credentials = settings["credentials"]
        self._checkout = Checkout(self._shared.tree, settings["url"], Path(credentials) if credentials else None)
        self._last = Fetched(request="", commit=None, error=None, pod=None)
        self._due = -math.inf

    def step(self, now: float) -> float:
        """Returns the seconds until the next."""
        request = self._link.call("fetched", self._last)
        if now >= self._due or request != self._last["request"]:
            self._due = now + self._settings["seconds"]
            found = self._look(request)
            if found != self._last:
                log.info("%s", found["error"] or f"{self._settings['ref']} is at {found['commit']}")
                self._last = found
                self._link.call("fetched", found)
        return min(self._due - now, _CALL_SECONDS)

    def _look(self, request: str) -> Fetched:
        try:
            commit = self._checkout.fetch(self._settings["ref"])
            note = self._shared.read()
            if note is None or note["commit"] != commit:
                with self._shared.locked():
                    self._shared.write(None)
                    self._checkout.switch(commit)
            found = Fetched(request=request, commit=commit, error=None, pod=self._pod_table())
            if found != note:
                self._shared.write(found)
        except (GitError, OSError) as error:
            return Fetched(request=request, commit=None, error=str(error), pod=None)
        return found

    def _pod_table(self) -> dict[str, Any] | None:
        """Read here, so that a commit can mend a table with which the other container cannot start."""
        folder = self._shared.folder
        for path in (folder, folder / SETTINGS_FILE):
            if not path.resolve().is_relative_to(self._shared.tree):
                raise GitError(f"{path.relative_to(self._shared.tree)} leads out of the repository")
        try:
            table = read_settings(folder).get("pod", {})
            json.dumps(table, allow_nan=False)
        except TypeError, ValueError:  # The compiler says what is wrong.
            return None
        return table if isinstance(table, dict) else None
