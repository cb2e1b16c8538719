"""Variables. One that a Secret defines cannot be changed here, and shows its value only to who may read Secrets."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dagpod.model.errors import Conflict
from dagpod.server.operations import masks
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import variables
from dagpod.store.search import Found, Search
from dagpod.store.tables import variable
from dagpod.wire.sensitive import MASK


class Variable(NamedTuple):
    key: str
    value: str
    description: str | None = None
    from_secret: bool = False

    def masked(self) -> Variable:
        return self._replace(value=masks.hide(self.value, self.key))


FIELDS: dict[str, Callable[[Variable], Any]] = dict.fromkeys(("id", "key"), lambda variable: variable.key)


def search(visit: Visit, wanted: Search) -> Found[Variable]:
    visit.require("list", "variables")
    readable = visit.may("list", "secrets")
    shown = [each._replace(value=MASK) if each.from_secret and not readable else each for each in _all(visit).values()]
    return wanted.among(sorted(shown), FIELDS)


def export(visit: Visit) -> dict[str, str]:
    visit.require("list", "variables")
    readable = visit.may("list", "secrets")
    return {key: each.value for key, each in sorted(_all(visit).items()) if readable or not each.from_secret}


def get(visit: Visit, key: str) -> Variable:
    visit.require("get", "variables")
    found = _existing(visit, key)
    if found.from_secret:
        visit.require("get", "secrets")
    return found


def create(visit: Visit, key: str, value: str, description: str | None) -> Variable:
    visit.require("create", "variables")
    if variables.get(visit.connection, visit.namespace, key) is not None:
        raise Conflict(f"the Variable {key!r} already exists")
    return put(visit, key, value, description)


def update(visit: Visit, key: str, value: str | None, description: str | None) -> Variable:
    """What is None stays as it is, and so does what is still masked."""
    visit.require("patch", "variables")
    old = _existing(visit, key)
    return put(visit, key, old.value if value is None else masks.restore(value, key, old.value), description)


def put(visit: Visit, key: str, value: str, description: str | None) -> Variable:
    old = visit.require_write("variables", lambda: _all(visit, key).get(key))
    _refuse_secret(old)
    variables.put(visit.connection, visit.namespace, key, value, description)
    visit.record("set_variable", key=key)
    return Variable(key, value, old.description if old and description is None else description)


def delete(visit: Visit, key: str) -> None:
    visit.require("delete", "variables")
    _refuse_secret(_existing(visit, key))
    variables.delete(visit.connection, visit.namespace, key)
    visit.record("delete_variable", key=key)


def _all(visit: Visit, key: str | None = None) -> dict[str, Variable]:
    """Of those in the database, only the one with `key` if that is given."""
    query = variable.select().filter_by(namespace=visit.namespace, **({} if key is None else {"key": key}))
    defined = visit.installation.secrets.all(visit.namespace, "variable")
    stored = {row.key: Variable(row.key, row.value, row.description) for row in visit.connection.execute(query)}
    return stored | {name: Variable(name, value, from_secret=True) for name, value in defined.items()}


def _existing(visit: Visit, key: str) -> Variable:
    if found := _all(visit, key).get(key):
        return found
    raise not_found(f"there is no Variable {key!r}", key, _all(visit) if visit.may("list", "variables") else ())


def _refuse_secret(found: Variable | None) -> None:
    if found and found.from_secret:
        raise Conflict(f"the Variable {found.key!r} is defined by a Secret, so it can be changed only there")
