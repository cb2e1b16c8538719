"""Pools. A change goes to the object, and at once to the database, so that the next request sees it."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from dagpod.engine.admission import DEFAULT_POOL_SLOTS
from dagpod.model.errors import Conflict, Refused
from dagpod.model.resources import PoolSpec
from dagpod.model.task import DEFAULT_POOL
from dagpod.server.operations.nearest import not_found
from dagpod.server.visit import Visit
from dagpod.store import objects, pools
from dagpod.store.search import Found, Search
from dagpod.store.tables import pool


class Pool(NamedTuple):
    name: str
    slots: int
    description: str | None
    demand: Counter[str]  # Slots, by the state of the instances that have or want them.


FIELDS: dict[str, Callable[[Pool], Any]] = dict.fromkeys(("id", "name"), lambda pool: pool.name)


def search(visit: Visit, wanted: Search) -> Found[Pool]:
    visit.require("list", "pools")
    return wanted.among(_all(visit).values(), FIELDS)


def get(visit: Visit, name: str) -> Pool:
    visit.require("get", "pools")
    return _existing(visit, name)


def create(visit: Visit, name: str, slots: int, description: str | None) -> Pool:
    visit.require("create", "pools")
    if name in _all(visit):
        raise Conflict(f"the pool {name!r} already exists")
    return put(visit, name, slots, description)


def update(visit: Visit, name: str, slots: int | None, description: str | None) -> Pool:
    """What is None stays as it is."""
    visit.require("patch", "pools")
    old = _existing(visit, name)
    return put(
        visit, name, old.slots if slots is None else slots, old.description if description is None else description
    )


def put(visit: Visit, name: str, slots: int, description: str | None) -> Pool:
    visit.require_write("pools", lambda: name in _all(visit))
    spec = PoolSpec(name=name, slots=slots, description=description)
    pools.put(visit.connection, visit.namespace, name, slots, description)
    visit.record("set_pool", pool=name, slots=slots)
    visit.installation.objects.put_pool(visit.namespace, spec)
    return _existing(visit, name)


def delete(visit: Visit, name: str) -> None:
    visit.require("delete", "pools")
    if _existing(visit, name).name == DEFAULT_POOL:
        raise Refused(f"{DEFAULT_POOL} cannot be deleted")
    pools.delete(visit.connection, visit.namespace, name)
    visit.record("delete_pool", pool=name)
    visit.installation.objects.delete_pool(visit.namespace, name)


def _all(visit: Visit) -> dict[str, Pool]:
    rows = visit.connection.execute(pool.select().filter_by(namespace=visit.namespace).order_by(pool.c.name))
    found = {DEFAULT_POOL: Pool(DEFAULT_POOL, DEFAULT_POOL_SLOTS, "Default pool", Counter())}
    found |= {row.name: Pool(row.name, row.slots, row.description, Counter()) for row in rows}
    for name, state, _, slots in objects.pool_demand(visit.connection, visit.namespace, list(found)):
        found[name].demand[state] += slots
    return found


def _existing(visit: Visit, name: str) -> Pool:
    if name not in (known := _all(visit)):
        raise not_found(f"there is no pool {name!r}", name, known)
    return known[name]
