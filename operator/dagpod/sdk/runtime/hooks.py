"""The base of all hooks, and the two that the standard operators use."""

from collections import namedtuple
from collections.abc import Mapping, Sequence
from typing import Any

from dagpod.sdk.exceptions import AirflowException, AirflowNotFoundException
from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.runtime.connection import Connection
from dagpod.sdk.runtime.process import Command

SubprocessResult = namedtuple("SubprocessResult", ["exit_code", "output"])


class BaseHook(LoggingMixin):
    def __init__(self, logger_name: str | None = None) -> None:
        super().__init__()
        self._logger_name = logger_name

    @classmethod
    def get_connection(cls, conn_id: str) -> Connection:
        return Connection.get(conn_id)

    @classmethod
    async def aget_connection(cls, conn_id: str) -> Connection:
        return cls.get_connection(conn_id)

    @classmethod
    def get_hook(cls, conn_id: str, hook_params: dict[str, Any] | None = None) -> Any:
        return cls.get_connection(conn_id).get_hook(hook_params=hook_params)

    def get_conn(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no get_conn")


class FSHook(BaseHook):
    conn_name_attr = "fs_conn_id"
    default_conn_name = "fs_default"

    def __init__(self, fs_conn_id: str = default_conn_name, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        try:
            self.basepath: str = self.get_connection(fs_conn_id).extra_dejson.get("path", "")
        except AirflowNotFoundException:
            if fs_conn_id != self.default_conn_name:
                raise
            self.basepath = "/"

    def get_path(self) -> str:
        return self.basepath


class SubprocessHook(BaseHook):
    _command: Command | None = None

    def run_command(
        self,
        command: Sequence[str],
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        cwd: str | None = None,
    ) -> SubprocessResult:
        self._command = Command()
        return SubprocessResult(*self._command.run(command, env, cwd, output_encoding))

    def send_sigterm(self) -> None:
        if self._command:
            self._command.terminate()


def hook_class(conn_type: str | None) -> Any:
    from pkgutil import resolve_name

    from dagpod.sdk.airflow_paths.packages import package_of_extra
    from dagpod.sdk.providers.manager import ProvidersManager

    if conn_type == "fs":
        return FSHook
    if offered := ProvidersManager().hooks.get(conn_type or ""):
        return resolve_name(offered.hook_class_name)
    advice = f": add {package}" if (package := package_of_extra(conn_type or "")) else ""
    raise AirflowException(f"no installed provider package has a hook for Connections of type {conn_type!r}{advice}")
