"""Import errors, the audit trail and the version."""

import json
from typing import Annotated

from dagpod import __version__
from dagpod.model.base import Json
from dagpod.server.auth import Visitor
from dagpod.server.operations import records
from dagpod.server.rest import routing
from dagpod.server.rest.routing import InPath, collection
from dagpod.server.rest.v2.shapes import nulls, pick
from dagpod.store import lists
from dagpod.store.columns import Record
from dagpod.store.search import Search

router = routing.router("/api/v2")
_ERRORS, _errors = routing.searching(lists.IMPORT_ERRORS, import_error_id="id")
_AUDIT, _audit = routing.searching(lists.AUDIT, event_log_id="id", included_events="event", dttm="when")


def import_error(row: Record) -> Json:
    fields = {"import_error_id": row.id, "bundle_name": row.source, "stack_trace": row.stacktrace}
    return fields | pick(row, "filename timestamp")


def audit_entry(row: Record) -> Json:
    fields = {"event_log_id": row.id, "when": row.timestamp, "extra": json.dumps(row.extra, ensure_ascii=False)}
    return fields | pick(row, "owner event dag_id run_id task_id") | nulls("logical_date map_index try_number")


@router.get("/importErrors", openapi_extra=_ERRORS)
def get_import_errors(visit: Visitor, search: Annotated[Search, _errors]) -> Json:
    return collection("import_errors", records.import_errors(visit, search), import_error)


@router.get("/importErrors/{error_id}")
def get_import_error(visit: Visitor, error_id: InPath) -> Json:
    return import_error(records.import_error(visit, error_id))


@router.get("/eventLogs", openapi_extra=_AUDIT)
def get_event_logs(visit: Visitor, search: Annotated[Search, _audit]) -> Json:
    return collection("event_logs", records.audit_trail(visit, search), audit_entry)


@router.get("/version")
def get_version() -> Json:
    return {"version": __version__, "git_version": None}
