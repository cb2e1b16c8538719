"""What running a Bash command means, for BashOperator and for `bash` tasks, which load no operator."""

import os
from collections.abc import Container, Mapping
from typing import Any

from dagpod.sdk.exceptions import AirflowException, AirflowSkipException
from dagpod.sdk.runtime.context import context_to_airflow_vars
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.process import Command, scratch_folder
from dagpod.wire import limits

_LONGEST_ARGUMENT = 128 * limits.KIB - 1  # Linux's limit.


def environment(env: Mapping[str, Any] | None, append: bool, context: Mapping[str, Any]) -> dict[str, str]:
    inherited = os.environ if env is None or append else {}
    return {**inherited, **(env or {}), **context_to_airflow_vars(context, in_env_var_format=True)}


def exit_codes(codes: int | Container[int] | None) -> Container[int]:
    """What `skip_on_exit_code` means."""
    return [] if codes is None else [codes] if isinstance(codes, int) else codes


class Shell(Command):
    def script(
        self, script: str, env: Mapping[str, str] | None, cwd: str | None = None, encoding: str = "utf-8"
    ) -> tuple[int, str]:
        if not isinstance(script, str):
            raise TypeError(f"bash_command must be a string, but is {script!r}")
        for name, value in (env or {}).items():
            if not isinstance(value, str | bytes | os.PathLike):
                raise TypeError(f"the environment variable {name} must be a string, but is a {type(value).__name__}")
        if cwd is not None and not os.path.isdir(cwd):
            raise AirflowException(f"the cwd {cwd} is not a folder")
        say(f"Running: {script}")
        if len(source := os.fsencode(script)) <= _LONGEST_ARGUMENT:
            return self.run(["bash", "-c", script], env, cwd, encoding)
        with scratch_folder() as folder:
            with open(f"{folder}/script.sh", "wb") as file:
                file.write(source)
            return self.run(["bash", file.name], env, cwd, encoding)


def check_exit(code: int, skip_codes: Container[int], what: str = "The command") -> None:
    if code in skip_codes:
        raise AirflowSkipException(f"{what} ended with exit code {code}, which skips the task")
    if code:
        raise AirflowException(
            f"{what} was killed by signal {-code}" if code < 0 else f"{what} ended with exit code {code}"
        )
