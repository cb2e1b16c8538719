"""What the server is handed by whoever runs it. Calls may block, and are made from worker threads."""

from dataclasses import dataclass
from typing import Literal, Protocol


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
