"""An import that goes on past a missing name, Variable or Connection, so that what lies behind it is found too.

Until the first of them it is the compiler's own import. From then on the file works with made-up values,
so Python refuses it the network, other programs and changes to files.
"""

import builtins
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from dagpod.compiler.checkup import names
from dagpod.compiler.checkup.code import Library
from dagpod.compiler.checkup.findings import Finding, Kind
from dagpod.compiler.children import Answer
from dagpod.compiler.importing import Found, Importer, Inputs
from dagpod.compiler.settings import Settings
from dagpod.compiler.version import AmbiguousVersion
from dagpod.sdk.airflow_paths import internals
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import AirflowNotFoundException
from dagpod.sdk.loading import SETTINGS_FILE
from dagpod.sdk.operators.empty import EmptyOperator
from dagpod.sdk.runtime.connection import Connection
from dagpod.sdk.runtime.variable import Variable, VariableNotFound

_EFFECTS = {
    *("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "subprocess.Popen", "os.system"),
    *("os.exec", "os.posix_spawn", "os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.truncate", "shutil.rmtree"),
}


class _Pliable(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if "task_id" not in kwargs:
            return cls
        return EmptyOperator(**{name: kwargs[name] for name in ("task_id", "dag", "task_group") if name in kwargs})

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return cls

    def __getitem__(cls, _: object) -> Any:
        return cls

    def __iter__(cls) -> Iterator[Any]:
        return iter(())

    def __str__(cls) -> str:
        return "1"

    def __enter__(cls) -> Any:
        return cls

    def __exit__(cls, *_: object) -> None:
        return None


class _Anything(metaclass=_Pliable):
    """It can be called, indexed and subclassed. Called as an operator is, it makes a task."""


class _Patchy:
    """A module with stand-ins for what it lacks."""

    def __init__(self, module: ModuleType | None) -> None:
        self.__module = module
        self.__all__ = ()

    def __getattr__(self, name: str) -> Any:
        try:
            found = getattr(self.__module, name)
        except AttributeError, ImportError:
            return _Anything
        return _Patchy(found) if isinstance(found, ModuleType) else found


class Persevering(Importer):
    """Its report also has `met`, the findings, and `made_up`, whether the import went on with stand-ins."""

    def __init__(self, root: Path, settings: Settings, inputs: Inputs, library: Library) -> None:
        super().__init__(root, settings, inputs)
        self._library = library
        self._met: list[Finding] = []
        self._made_up = False

    def run(self, name: str, answer: Answer) -> None:
        def answer_more(report: Any) -> NoReturn:
            answer(report | {"met": list(map(asdict, self._met)), "made_up": self._made_up})

        for owner, attribute, wrap in (
            (builtins, "__import__", self._importing),
            (Variable, "get", self._reading_variable),
            (Connection, "get", self._reading_connection),
            (Connection, "get_connection_from_secrets", self._reading_connection),
            (internals, "stand_in", self._using_internal),
        ):
            setattr(owner, attribute, wrap(getattr(owner, attribute)))
        super().run(name, answer_more)

    def _translate(self, dag: DAG, name: str, warned: list[str]) -> Found:
        try:
            return super()._translate(dag, name, warned)
        except AmbiguousVersion as error:
            fix = f"add the line `airflow_version = 2` (or 3) to {SETTINGS_FILE} in the DAG folder"
            finding = Finding("version", "setup", str(error).rpartition(". Add the line")[0], fix, dag.dag_id)
            self._met.append(replace(finding, file=self._relative(dag.fileloc) or name, line=dag.lineno))
            self._settings = replace(self._settings, airflow_version=2)
            return super()._translate(dag, name, warned)

    def _importing(self, real: Callable[..., ModuleType]) -> Callable[..., Any]:
        def importing(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            if level or not self._relative(sys._getframe(1).f_code.co_filename):
                return real(name, globals, locals, fromlist, level)
            module, path = None, name
            try:
                module = real(name, globals, locals, fromlist, level)
                for each in set(fromlist or ()) - {"*"} if name.startswith("airflow") else ():
                    path = f"{name}.{each}"
                    if not hasattr(module, each):
                        raise ModuleNotFoundError(name=path)
            except ImportError as error:
                finding = names.explain(error, path)
                if self._library.is_local(name) and finding.kind == "package" and name.startswith(error.name or " "):
                    fix = "import it by its path from the top of the DAG folder, and check that folder"
                    finding = Finding("name", "change", f"the folder's module {name} cannot be found", fix, name)
                if not self._go_on(finding, "ImportError", "ModuleNotFoundError"):
                    raise
                return _Patchy(module if fromlist else sys.modules.get(name.partition(".")[0]))
            return module

        return importing

    def _reading_variable(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def get(key: str, *args: Any, **kwargs: Any) -> Any:
            try:
                return real(key, *args, **kwargs)
            except VariableNotFound:
                if not self._go_on(_needed("Variable", key), "KeyError", "AirflowRuntimeError"):
                    raise
                return _Anything if kwargs.get("deserialize_json") else "1"

        return staticmethod(get)

    def _reading_connection(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def get(conn_id: str) -> Any:
            try:
                return real(conn_id)
            except AirflowNotFoundException:
                if not self._go_on(_needed("Connection", conn_id), "AirflowNotFoundException", "AirflowException"):
                    raise
                return _Anything

        return staticmethod(get)

    def _using_internal(self, real: Callable[[str], Any]) -> Callable[[str], Any]:
        def stand_in(path: str) -> Any:
            def use(*args: Any, **kwargs: Any) -> Any:
                if not ((finding := names.internal(path)) and self._go_on(finding)):
                    real(path)()
                return _Anything(**kwargs) if "task_id" in kwargs else _Anything

            made = real(path)
            if not isinstance(made, type):
                return made
            kind = type("Noting", (type(made),), {"__call__": use})
            return kind(made.__name__, (made,), {})

        return stand_in

    def _go_on(self, finding: Finding, *errors: str) -> bool:
        """False if the file itself deals with these errors here."""
        frames = (
            (self._relative(frame.f_code.co_filename), line) for frame, line in traceback.walk_stack(sys._getframe())
        )
        own = [(file, line) for file, line in frames if file]
        modules = ((self._library.module(file), line) for file, line in own)
        if not own or any(module and module.catches_at(line, *errors) for module, line in modules):
            return False
        self._met.append(replace(finding, file=own[0][0], line=own[0][1]))
        if not self._made_up:
            self._made_up = True
            sys.addaudithook(_refuse_effects)
        return True


def _needed(what: str, key: str) -> Finding:
    flag = f"--{what.lower()}s"
    fix = f"`dagpod import airflow` brings it to the cluster; for compiling on this machine, give {flag} FILE"
    kind: Kind = "variable" if what == "Variable" else "connection"
    return Finding(kind, "setup", f"the {what} {key!r} is read while the file is imported", fix, str(key))


def _refuse_effects(event: str, arguments: tuple[Any, ...]) -> None:
    writes = event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in _EFFECTS:
        raise PermissionError(f"{event} is not done with made-up values")
