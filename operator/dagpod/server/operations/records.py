"""Import errors, the audit trail and the installation's settings."""

from dagpod.model.base import Json
from dagpod.model.errors import NotFound
from dagpod.server.visit import Visit
from dagpod.store import lists
from dagpod.store.columns import Record
from dagpod.store.search import Filter, Found, Search


def import_errors(visit: Visit, wanted: Search) -> Found[Record]:
    visit.require("list", "workflows")
    return lists.import_errors(visit.connection, visit.namespace, wanted)


def import_error(visit: Visit, error_id: int) -> Record:
    if rows := import_errors(visit, Search((Filter("id", [error_id]),))).items:
        return rows[0]
    raise NotFound(f"there is no import error {error_id}")


def audit_trail(visit: Visit, wanted: Search) -> Found[Record]:
    visit.require("list", "dagruns")
    return lists.audit(visit.connection, visit.namespace, wanted)


def settings(visit: Visit) -> Json:
    visit.require("list", "workflows")
    return visit.installation.settings


def namespaces(visit: Visit) -> list[str]:
    """Those in which the visitor may list DAGs."""
    return [namespace for namespace in visit.installation.namespaces if visit.may("list", "workflows", namespace)]
