"""The container that compiles: it imports the files of each commit, and sends the operator their code and specs."""

import base64
import logging
import math
import time
from functools import partial

from dagpod.compiler.children import Lost
from dagpod.compiler.chunks import Manifest
from dagpod.compiler.compilation import compile_path
from dagpod.compiler.problems import CompileError
from dagpod.sdk.runtime.session import Refused
from dagpod.syncer.cache import Cache
from dagpod.syncer.link import Link
from dagpod.syncer.shared import Shared
from dagpod.wire import names
from dagpod.wire.sources import ALL_FILES, Compiled, Fetched, FileError, Settings, fingerprint

log = logging.getLogger("dagpod")

_GLANCE_SECONDS = 0.25
# An import may have failed on a server that was away, and code that no Workflow names yet may have been deleted.
_RETRY_SECONDS = 300


class Builder:
    def __init__(self, settings: Settings, link: Link) -> None:
        self._settings, self._link = settings, link
        self._shared = Shared(settings)
        self.cache = Cache(self._shared.tree, link)
        self._built: Fetched | None = None
        self._sent: str | None = None
        self._check_due = -math.inf
        self._retry_due = -math.inf

    def step(self, now: float) -> float:
        """Returns the seconds until the next."""
        if (note := self._usable_note()) and (note != self._built or now >= self._check_due):
            self._check_due = now + self._settings["seconds"]
            changed, received = self.cache.check_values()
            asked = self._built is not None and note["request"] != self._built["request"]
            if retry := asked or now >= self._retry_due:
                self.cache.forget(failures_only=not (asked and note["request"].startswith(ALL_FILES)))
                self._retry_due = now + _RETRY_SECONDS
            if changed or retry or note != self._built or received != self._sent:
                self._build(note)
        return _GLANCE_SECONDS

    def _usable_note(self) -> Fetched | None:
        """None also when the folder asks for another environment than this Pod's, which is then replaced."""
        note = self._shared.read()
        if note and note["pod"] is not None and fingerprint(note["pod"]) != self._settings["environment"]:
            return None
        return note

    def _build(self, note: Fetched) -> None:
        began, self._sent = time.monotonic(), None
        result = Compiled(
            request=note["request"],
            commit=str(note["commit"]),
            failure=None,
            specs=[],
            errors=[],
            defined=[],
            unread=[],
        )
        empty = result.copy()
        try:
            with self._shared.locked():
                if self._shared.read() != note:
                    return
                chunks = self._compile(result)
            self._upload(chunks)
            self._link.call("compiled", result)
        except (CompileError, Refused) as error:
            result = empty | {"failure": str(error).replace(f"{self._shared.tree}/", "")}
            self._link.call("compiled", result)
        self._built, self._sent = note, fingerprint(result)
        counts = f"imported {len(self.cache.imported)} of {len(self.cache.reports)} files"
        log.info("%s: %s in %.2f s", note["commit"], result["failure"] or counts, time.monotonic() - began)

    def _compile(self, result: Compiled) -> list[Manifest]:
        """Fills in the result, and returns the DagBundles that it names."""
        if not self._shared.folder.is_dir():
            raise CompileError(f"the repository has no folder {self._settings['path']!r}")
        compiled = compile_path(self._shared.folder, imports=partial(self.cache.imports, result["commit"]))
        for problem in compiled.warnings:
            if problem.file in self.cache.imported or problem.file not in self.cache.reports:
                log.warning("%s: %s", problem.file, problem.message)
        manifests = compiled.manifests()
        reports = [report for report in self.cache.reports.values() if not isinstance(report, Lost)]
        result["specs"] = [each["spec"] for each in manifests if each["kind"] == "Workflow"]
        result["errors"] = [FileError(file=each.file, line=each.line, message=each.message) for each in compiled.errors]
        result["defined"] = sorted({found["spec"]["dagId"] for report in reports for found in report["dags"]})
        result["unread"] = self.cache.unread
        return [each for each in manifests if each["kind"] == "DagBundle"]

    def _upload(self, chunks: list[Manifest]) -> None:
        specs = {
            names.chunk_digest(base64.b64decode(spec.get("data", "")), spec.get("parts", [])): spec
            for spec in (chunk["spec"] for chunk in chunks)
        }
        for digest in self._link.call("missing", list(specs)):
            self._link.call("chunk", specs[digest])
