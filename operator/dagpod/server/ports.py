"""What the server is handed by whoever runs it. Calls may block, and are made from worker threads."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from dagpod.model.base import Json
from dagpod.model.resources import BackfillSpec, PoolSpec
from dagpod.store.database import Database


@dataclass(frozen=True, slots=True)
class PodIdentity:
    namespace: str
    name: str
    uid: str


class Authenticator(Protocol):
    def pod(self, token: str) -> PodIdentity | None:
        """The Pod that a token is bound to, or None if it is not a valid token for the task API."""


type SecretKind = Literal["connection", "variable"]


class SecretStore(Protocol):
    def get(self, namespace: str, kind: SecretKind, key: str) -> str | None:
        """A Variable's value, or a Connection as a URI or in Airflow's JSON form."""


class SecretEditor(SecretStore, Protocol):
    def all(self, namespace: str, kind: SecretKind) -> dict[str, str]:
        """What `get` gives for each key."""

    def put_connection(self, namespace: str, key: str, fields: dict[str, str]) -> None:
        """Make a Connection, or replace its fields."""

    def delete_connection(self, namespace: str, key: str) -> None: ...


@dataclass(frozen=True, slots=True)
class User:
    name: str
    groups: tuple[str, ...] = ()
    uid: str = ""
    extra: tuple[tuple[str, tuple[str, ...]], ...] = ()


class Permission(NamedTuple):
    verb: str
    resource: str  # Plural, and perhaps with a subresource: `workflows`, `pods/log`.


class Access(Protocol):
    def user(self, token: str) -> User | None:
        """Whose token it is, or None if it is not valid."""

    def allows(self, user: User, namespace: str, permission: Permission) -> bool: ...


class Objects(Protocol):
    """The objects that people reach through the server."""

    def put_pool(self, namespace: str, spec: PoolSpec) -> None: ...

    def delete_pool(self, namespace: str, name: str) -> None: ...

    def create_backfill(self, namespace: str, spec: BackfillSpec) -> tuple[str, str]:
        """Returns the new object's name and uid."""

    def delete_run(self, namespace: str, name: str, uid: str) -> None: ...

    def workflow_problem(self, namespace: str, name: str) -> str | None:
        """Why the Workflow of this name is not ready. None if it is, or there is none."""

    def pod(self, namespace: str, name: str) -> Json | None: ...

    def pod_events(self, namespace: str, name: str) -> list[Json]: ...


@dataclass(frozen=True, slots=True)
class Installation:
    """All that serving people takes."""

    database: Database
    access: Access
    secrets: SecretEditor
    objects: Objects
    namespaces: list[str]  # The first is the default.
    max_active_tasks: int
    settings: Json  # What anyone who may list Workflows may know of the configuration.
