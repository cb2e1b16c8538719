"""Where Variables and Connections come from: the operator in a task, something else while compiling."""

from collections.abc import Mapping
from typing import Protocol

VARIABLE_PREFIX = "AIRFLOW_VAR_"
CONNECTION_PREFIX = "AIRFLOW_CONN_"


class Backend(Protocol):
    def get_variable(self, key: str) -> str | None: ...

    def set_variable(self, key: str, value: str | None, description: str | None) -> None:
        """A value of None deletes the Variable."""

    def get_connection(self, conn_id: str) -> str | None:
        """A URI, or Airflow's JSON form."""


class Memory:
    def __init__(self, variables: Mapping[str, str] | None = None, connections: Mapping[str, str] | None = None):
        self.variables = dict(variables or {})
        self.connections = dict(connections or {})

    def get_variable(self, key: str) -> str | None:
        return self.variables.get(key)

    def set_variable(self, key: str, value: str | None, description: str | None) -> None:
        if value is None:
            self.variables.pop(key, None)
        else:
            self.variables[key] = value

    def get_connection(self, conn_id: str) -> str | None:
        return self.connections.get(conn_id)


_current: Backend = Memory()


def use(backend: Backend) -> None:
    global _current
    _current = backend


def current() -> Backend:
    return _current
