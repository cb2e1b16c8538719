"""Keeps each DagSource's Pod running, puts what it compiled in force, and reports on both.

Its Pod is not watched but looked at now and then: what it has to say arrives through the database.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from dagpod.kube import kinds
from dagpod.kube.api import Api
from dagpod.kube.mirror import Mirror, Name, name_of
from dagpod.kube.reconcilers.base import Reconciler, spec_of
from dagpod.kube.settings import Settings
from dagpod.kube.sources.keeper import Kept, keep, plan_of
from dagpod.kube.sources.writer import Writer
from dagpod.kube.status import clip, condition
from dagpod.model.base import Json
from dagpod.model.errors import Refused
from dagpod.model.reasons import Reason
from dagpod.model.resources import Condition
from dagpod.model.source import LISTED_ERRORS, DagSourceSpec, DagSourceStatus, FileProblem
from dagpod.store import sources
from dagpod.store.columns import Record
from dagpod.store.lease import Lease
from dagpod.wire.sources import PRUNE_ANNOTATION, SYNC_ANNOTATION, Compiled, FileError, fingerprint

_BUSY_SECONDS = 3
_IDLE_SECONDS = 30


class Sources(Reconciler):
    kind = kinds.DAG_SOURCE

    def __init__(self, settings: Settings, api: Api, lease: Lease, workflows: Mirror) -> None:
        super().__init__(settings, api, lease)
        self._workflows = workflows
        workflows.listeners.append(self._notice_workflow)

    def _notice_workflow(self, workflow: Json) -> None:
        """It may be a source's own that someone changed, or one that stood in a source's way."""
        for name in map(name_of, self.mirror.all()):
            if name.namespace == name_of(workflow).namespace:
                self.queue.add(name)

    def _recorded(self, connection: sa.Connection) -> Iterable[Name]:
        return [Name(*row) for row in sources.names(connection)]

    def _reconcile(self, name: Name) -> bool:
        body = self.mirror.confirm(name)  # The mirror keeps no annotations.
        if body is None or "deletionTimestamp" in body["metadata"]:
            with self._lease.begin() as connection:
                sources.remove(connection, *name)
            return True
        shown = DagSourceStatus.model_validate(body.get("status", {}))
        try:
            ready, changes = self._sync(body, spec_of(DagSourceSpec, body))
        except Refused as error:
            ready, changes = condition("Ready", False, error.reason, str(error)), {}
        self._write(body, shown.model_copy(update={"conditions": [ready], **changes}))
        self.queue.add(name, _BUSY_SECONDS if ready.status == "Unknown" else _IDLE_SECONDS)
        return ready.status != "Unknown"

    def _sync(self, body: Json, spec: DagSourceSpec) -> tuple[Condition, dict[str, Any]]:
        """The condition, and the other fields of the status that change."""
        row, kept, compiled = self._tend_pod(body, spec)
        fetched = row.fetched or {}
        usable = compiled and not compiled["failure"]
        ready, changes = self._apply(body, spec, row, kept.table, compiled) if compiled and usable else (None, {})
        answered = {"last_request": row.request or None}
        asked = fetched.get("request") == row.request
        if kept.trouble:  # If git is still to be asked, the next commit may mend it.
            return _failed(Reason.SYNCER_UNAVAILABLE, kept.trouble), changes | (
                answered if asked or not fetched else {}
            )
        if not asked:
            return _syncing("waiting for its Pod to ask git"), changes
        if fetched.get("error"):
            return _failed(Reason.GIT_FAILED, fetched["error"]), changes | answered
        if kept.bad_table:
            return _failed(Reason.INVALID_FOLDER, f"[pod] in dagpod.toml: {kept.bad_table}"), changes | answered
        if not compiled or (compiled["commit"], compiled["request"]) != (fetched["commit"], row.request):
            return _syncing(f"compiling {fetched['commit']}"), changes
        if compiled["failure"]:
            return _failed(Reason.INVALID_FOLDER, compiled["failure"]), answered
        if ready is None:
            return _syncing(f"applying {compiled['commit']}"), changes
        return ready, changes | answered

    def _tend_pod(self, body: Json, spec: DagSourceSpec) -> tuple[Record, Kept, Compiled | None]:
        with self._lease.begin() as connection:
            row = sources.ensure(connection, *name_of(body))
        kept = keep(self._api, self._settings, body, spec, row.pod_table or {})
        values = {
            "request": body["metadata"].get("annotations", {}).get(SYNC_ANNOTATION, ""),
            "pod_uid": kept.pod and kept.pod["metadata"]["uid"],
            "plan": kept.pod and plan_of(kept.pod),
        }
        if values["plan"] != row.plan:  # What another kind of Pod found says nothing of this spec.
            values |= dict.fromkeys(("fetched", "compiled", "fingerprint"))
        with self._lease.begin() as connection:
            if any(getattr(row, column, None) != value for column, value in values.items()):
                row = sources.update(connection, row, **values)
            return row, kept, sources.compiled(connection, row)

    def _apply(
        self, body: Json, spec: DagSourceSpec, row: Record, table: Json, compiled: Compiled
    ) -> tuple[Condition | None, dict[str, Any]]:
        """No condition until every Workflow has been written and judged."""
        writer = Writer(self._api, self._workflows, self._lease, body, compiled)
        doomed, total = writer.doomed()
        held = sorted(name_of(each).name for each in doomed)
        token = fingerprint([compiled["commit"], held])
        # Once held, a prune stays held, however many Workflows are added meanwhile.
        large = 2 * len(held) > total or set(held) & set(row.held or ())
        if not large or body["metadata"].get("annotations", {}).get(PRUNE_ANNOTATION) == token:
            for each in doomed:
                writer.delete(each)
            held = []
        # A mirror that is still filling shows nothing to prune, so only a definition or a deletion ends a hold.
        decided = writer.defined | {name_of(each).name for each in doomed}
        remembered = sorted(set(row.held or ()) - decided | set(held))
        if remembered != (row.held or []):
            with self._lease.begin() as connection:
                sources.update(connection, row, held=remembered)
        writer.write(spec, table, self._settings.allow)
        if writer.unsettled:
            return None, {}
        errors = sorted(map(_storable, writer.errors), key=lambda error: error["file"])
        with self._lease.begin() as connection:
            sources.set_errors(connection, row, errors, datetime.now(UTC))
        listed = [FileProblem(**each | {"message": clip(each["message"])}) for each in errors[:LISTED_ERRORS]]
        changes = {"commit": compiled["commit"][:64], "workflows": len(writer.owned()), "error_count": len(errors)}
        return _verdict(row.name, held, errors), changes | {"errors": listed, "prune_token": token if held else None}


def _verdict(name: str, held: list[str], errors: list[FileError]) -> Condition:
    if held:
        what = f"this commit removes most of its Workflows. `dagpod sync {name} --prune` deletes these {len(held)}"
        return _failed(Reason.PRUNE_HELD, f"{what}: {', '.join(held)}")
    if errors:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        return _failed(Reason.IMPORT_FAILED, f"{errors[0]['file']}{more}: {errors[0]['message']}")
    return condition("Ready", True, Reason.READY)


def _failed(reason: Reason, message: str) -> Condition:
    return condition("Ready", False, reason, _text(message))


def _syncing(message: str) -> Condition:
    return condition("Ready", None, Reason.SYNCING, _text(message))


def _storable(error: FileError) -> FileError:
    return FileError(file=_text(error["file"])[:500], line=error["line"], message=_text(error["message"]))


def _text(text: str) -> str:
    """A file's name or an exception's message may hold what is not text to Postgres."""
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\0")
