"""The try that this process runs, and its line to the operator. The runner begins one; all else asks `current`."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.runtime import backend
from dagpod.wire import limits

if TYPE_CHECKING:
    from dagpod.wire.messages import Assignment, Neighbours, XCom, XComQuery

_HELD_BYTES = 64 * limits.KIB


class Refused(AirflowException):
    """The operator will not do what was asked."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


class Line(Protocol):
    def post(self, name: str, body: bytes, **query: str) -> bytes:
        """Make one call of the task API, for as long as it takes. Raises `Refused`."""


class Session:
    def __init__(self, assignment: Assignment, line: Line) -> None:
        self.assignment = assignment
        self.version: int = assignment["workflow"]["airflowVersion"]
        self.line = line
        self.skip: set[str] = set()
        # Small XComs that travel with the result, unless something reads XComs first.
        self.held: dict[str, str] = {}

    def call(self, name: str, message: object) -> Any:
        return json.loads(self.line.post(name, json.dumps(message).encode()))

    @cached_property
    def neighbours(self) -> Neighbours:
        found: Neighbours = self.call("neighbours", {})
        return found

    def push(self, key: str, text: str, *, hold: bool = False) -> None:
        self.held.pop(key, None)
        if hold and len(text) + sum(map(len, self.held.values())) <= _HELD_BYTES:
            self.held[key] = text
        else:
            self.line.post("xcom-set", text.encode(), key=key)

    def flush(self) -> None:
        for key, text in list(self.held.items()):
            self.push(key, text)

    def pull(self, query: XComQuery) -> list[XCom]:
        self.flush()
        rows: list[XCom] = self.call("xcom-get", query)
        return rows

    def get_variable(self, key: str) -> str | None:
        value: str | None = self.call("variable-get", {"key": key})
        return value

    def set_variable(self, key: str, value: str | None, description: str | None) -> None:
        self.call("variable-set", {"key": key, "value": value, "description": description})

    def get_connection(self, conn_id: str) -> str | None:
        value: str | None = self.call("connection-get", {"key": conn_id})
        return value


_current: Session | None = None


def begin(session: Session) -> None:
    global _current
    _current = session
    backend.use(session)


def current() -> Session:
    if _current is None:
        raise AirflowException("runs, task instances and XComs can only be reached from inside a running task")
    return _current
