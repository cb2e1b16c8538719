"""The operators that call a function in another interpreter.

The function travels as its source, so it must import what it uses. Its arguments and its result
are pickled, in files that only this task's two processes see.
"""

import ast
import inspect
import os
import shutil
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from dagpod.sdk.exceptions import AirflowException, DefinitionError
from dagpod.sdk.operators.branch import BranchMixIn
from dagpod.sdk.operators.python import PythonOperator
from dagpod.sdk.runtime import shell
from dagpod.sdk.runtime.callables import determine_kwargs
from dagpod.sdk.runtime.context import Context
from dagpod.sdk.runtime.dagrun import listed
from dagpod.sdk.runtime.process import Command, scratch_folder

# Objects that live in this process, and so are not passed on.
_LOCAL_NAMES = frozenset(
    {"conf", "conn", "dag", "dag_run", "macros", "task", "task_instance", "ti", "var", "inlets", "outlets"}
    | {"inlet_events", "outlet_events", "triggering_asset_events", "triggering_dataset_events"}
)
_PICKLE_PROTOCOL = 4  # Any Python 3 that is still in use reads it.
_SCRIPT = """\
from __future__ import annotations

{source}


def _dagpod_main(function):
    global virtualenv_string_args
    import inspect, os, {serializer} as serializer

    folder = os.path.dirname(__file__)
    with open(os.path.join(folder, "input"), "rb") as file:
        args, kwargs, virtualenv_string_args = serializer.load(file)
    try:
        result = function(*args, **kwargs)
        if inspect.iscoroutine(result):
            result = __import__("asyncio").run(result)
    except Exception as error:
        with open(os.path.join(folder, "error"), "w", encoding="utf-8", errors="replace") as file:
            file.write("%s: %s" % (type(error).__name__, error))
        raise
    with open(os.path.join(folder, "output"), "wb") as file:
        serializer.dump(result, file, {protocol})


if __name__ == "__main__":
    _dagpod_main({name})
"""


class _OtherPython(PythonOperator):
    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        serializer: str | None = None,
        use_dill: bool = False,
        string_args: Iterable[str] | None = None,
        skip_on_exit_code: int | Container[int] | None = None,
        env_vars: Mapping[str, str] | None = None,
        inherit_env: bool = True,
        expect_airflow: bool = True,
        **kwargs: Any,
    ) -> None:
        if not inspect.isfunction(python_callable) or python_callable.__name__ == "<lambda>":
            raise DefinitionError("another interpreter can be given only a function that is written with def")
        if inspect.isgeneratorfunction(python_callable):
            raise DefinitionError("a function that runs in another interpreter cannot yield")
        super().__init__(python_callable=python_callable, **kwargs)
        self.serializer = serializer or ("dill" if use_dill else "pickle")
        if self.serializer not in ("pickle", "cloudpickle", "dill"):
            raise DefinitionError(f"serializer must be pickle, cloudpickle or dill, not {serializer!r}")
        self.string_args = string_args or []
        self.skip_on_exit_code = shell.exit_codes(skip_on_exit_code)
        self.env_vars, self.inherit_env, self.expect_airflow = env_vars, inherit_env, expect_airflow

    def interpreter(self) -> Any:
        """A context manager that gives the program to run."""
        raise NotImplementedError

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        portable = Context(context)
        for name in _LOCAL_NAMES.difference(self.op_kwargs):
            portable.pop(name, None)
        return determine_kwargs(self.python_callable, self.op_args, portable)

    def get_python_source(self) -> str:
        # Not dedented, which would change the function's strings.
        source = inspect.getsource(self.python_callable)
        tree: Any = ast.parse(f"if True:\n{source}" if source[0].isspace() else source).body[0]
        function: Any = tree.body[0] if isinstance(tree, ast.If) else tree
        function.decorator_list = []
        return ast.unparse(function)

    def execute_callable(self) -> Any:
        serializer = import_module(self.serializer)
        with self.interpreter() as python, scratch_folder() as name:
            folder, kwargs = Path(name), dict(self.op_kwargs)
            if any(map(_is_pendulum, kwargs.values())) and not _has_pendulum(python):
                kwargs |= {k: datetime.fromisoformat(v.isoformat()) for k, v in kwargs.items() if _is_pendulum(v)}
            arguments = list(self.op_args), kwargs, [str(argument) for argument in self.string_args]
            (folder / "input").write_bytes(serializer.dumps(arguments, _PICKLE_PROTOCOL))
            parts = {"source": self.get_python_source(), "name": self.python_callable.__name__}
            script = _SCRIPT.format(**parts, serializer=self.serializer, protocol=_PICKLE_PROTOCOL)
            (folder / "script.py").write_text(script, "utf-8")
            code, _ = Command().run([python, "-u", str(folder / "script.py")], self._environment(), str(Path.cwd()))
            if code not in self.skip_on_exit_code and (folder / "error").exists():
                raise AirflowException((folder / "error").read_text("utf-8"))
            shell.check_exit(code, self.skip_on_exit_code, "The function's process")
            return serializer.loads((folder / "output").read_bytes()) if (folder / "output").exists() else None

    def _environment(self) -> dict[str, str]:
        env = {**(os.environ if self.inherit_env else {}), **(self.env_vars or {})}
        beside = [folder for folder in sys.path if folder and Path(self.dag.fileloc).is_relative_to(folder)]
        return env | {"PYTHONPATH": os.pathsep.join(filter(None, (env.get("PYTHONPATH"), *beside[-1:])))}


def _is_pendulum(value: object) -> bool:
    return isinstance(value, datetime) and type(value).__module__.startswith("pendulum")


def _has_pendulum(python: str) -> bool:
    probe = "import importlib.util as u, sys; sys.exit(not u.find_spec('pendulum'))"
    return Command().run([python, "-c", probe])[0] == 0


class ExternalPythonOperator(_OtherPython):
    """Uses an interpreter that is already in the image."""

    template_fields = ("python", *PythonOperator.template_fields)

    def __init__(self, *, python: str, expect_pendulum: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.python, self.expect_pendulum = python, expect_pendulum

    @contextmanager
    def interpreter(self) -> Iterator[str]:
        if not (path := shutil.which(self.python)):
            raise AirflowException(f"the task's image has no program {self.python}")
        yield str(Path(path).absolute())


class PythonVirtualenvOperator(_OtherPython):
    """Builds a virtual environment first, with uv if the image has it and pip if not."""

    template_fields = ("requirements", "index_urls", "venv_cache_path", *PythonOperator.template_fields)
    template_ext = (".txt",)

    def __init__(
        self,
        *,
        requirements: str | Iterable[str] | None = None,
        python_version: str | None = None,
        system_site_packages: bool = True,
        pip_install_options: list[str] | None = None,
        index_urls: str | Iterable[str] | None = None,
        index_urls_from_connection_ids: str | Iterable[str] | None = None,
        venv_cache_path: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not isinstance(python_version, str | None):
            raise DefinitionError(f"python_version must be a string such as '3.14', not {python_version!r}")
        self.requirements = listed(requirements or ())
        self.python_version, self.system_site_packages = python_version, system_site_packages
        self.pip_install_options, self.venv_cache_path = pip_install_options, venv_cache_path
        self.index_urls = None if index_urls is None else listed(index_urls)
        self.index_urls_from_connection_ids = listed(index_urls_from_connection_ids or ())

    @contextmanager
    def interpreter(self) -> Iterator[str]:
        from dagpod.sdk.runtime.venvs import Recipe, index_url

        requirements = [*self.requirements, *([] if self.serializer == "pickle" else [self.serializer])]
        indexes = self.index_urls
        if self.index_urls_from_connection_ids:
            indexes = [*(indexes or ()), *map(index_url, self.index_urls_from_connection_ids)]
        recipe = Recipe(
            requirements, self.python_version, self.system_site_packages, self.pip_install_options or [], indexes
        )
        with scratch_folder() as scratch:
            yield recipe.provide(Path(self.venv_cache_path or scratch))


class BranchPythonVirtualenvOperator(PythonVirtualenvOperator, BranchMixIn):
    def execute(self, context: Any) -> Any:
        return self.do_branch(context, super().execute(context))


class BranchExternalPythonOperator(ExternalPythonOperator, BranchMixIn):
    def execute(self, context: Any) -> Any:
        return self.do_branch(context, super().execute(context))
