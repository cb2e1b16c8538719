"""BashOperator."""

from collections.abc import Callable, Container, Mapping
from functools import cached_property
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.runtime import shell


class BashOperator(BaseOperator):
    """Runs a command or a script. Its last line of output is the task's XCom."""

    template_fields = ("bash_command", "env", "cwd")
    template_ext = (".sh", ".bash")

    def __init__(
        self,
        *,
        bash_command: str,
        env: Mapping[str, str] | None = None,
        append_env: bool = False,
        output_encoding: str = "utf-8",
        skip_on_exit_code: int | Container[int] | None = 99,
        skip_exit_code: int | None = None,
        cwd: str | None = None,
        output_processor: Callable[[str], Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command = bash_command
        self.env = env
        self.append_env = append_env
        self.output_encoding = output_encoding
        self.skip_on_exit_code = shell.exit_codes(skip_on_exit_code if skip_exit_code is None else skip_exit_code)
        self.cwd = cwd
        self.output_processor = output_processor

    @cached_property
    def _shell(self) -> shell.Shell:
        return shell.Shell()

    def get_env(self, context: Any) -> dict[str, str]:
        return shell.environment(self.env, self.append_env, context)

    def execute(self, context: Any) -> Any:
        code, line = self._shell.script(self.bash_command, self.get_env(context), self.cwd, self.output_encoding)
        shell.check_exit(code, self.skip_on_exit_code)
        return self.output_processor(line) if self.output_processor else line

    def on_kill(self) -> None:
        self._shell.terminate()
