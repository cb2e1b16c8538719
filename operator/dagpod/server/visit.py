"""One request by one person in one namespace: what they may do, its transaction, and its trace in the audit trail."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from dagpod.model.errors import Refused
from dagpod.server.ports import Installation, Permission, User
from dagpod.store import audit


class Forbidden(Refused):
    pass


class Visit(ExitStack):
    """Leaving it commits the transaction or, after an error, rolls it back."""

    def __init__(self, installation: Installation, user: User, namespace: str) -> None:
        super().__init__()
        self.installation, self.user, self.namespace = installation, user, namespace
        self.now = datetime.now(UTC)

    @cached_property
    def connection(self) -> sa.Connection:
        return self.enter_context(self.installation.database.begin())

    def may(self, verb: str, resource: str, namespace: str | None = None) -> bool:
        namespace = namespace or self.namespace
        watched = namespace in self.installation.namespaces
        return watched and self.installation.access.allows(self.user, namespace, Permission(verb, resource))

    def require(self, verb: str, resource: str) -> None:
        if self.namespace not in self.installation.namespaces:
            raise Forbidden(f"dagpod does not watch the namespace {self.namespace}")
        if not self.may(verb, resource):
            raise Forbidden(f"{self.user.name} may not {verb} {resource} in the namespace {self.namespace}")

    def require_write[T](self, resource: str, look_up: Callable[[], T]) -> T:
        """The right to patch what `look_up` finds or, if it finds nothing, to create it."""
        if not self.may("patch", resource):  # Someone with neither right must not learn which they lack.
            self.require("create", resource)
        found = look_up()
        self.require("patch" if found else "create", resource)
        return found

    def record(
        self, event: str, dag_id: str | None = None, run_id: str | None = None, task_id: str | None = None, **extra: Any
    ) -> None:
        """`extra` must hold no secret: anyone who may list runs reads it."""
        subject = {"dag_id": dag_id, "run_id": run_id, "task_id": task_id}
        audit.add(self.connection, self.namespace, self.user.name, event, self.now, extra, **subject)
