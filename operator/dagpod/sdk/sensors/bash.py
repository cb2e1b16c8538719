"""BashSensor."""

from collections.abc import Mapping
from typing import Any

from dagpod.sdk.exceptions import AirflowFailException
from dagpod.sdk.runtime.shell import Shell
from dagpod.sdk.sensors.base import BaseSensorOperator


class BashSensor(BaseSensorOperator):
    """Waits until a command exits with 0. With `retry_exit_code`, any other code than that one fails the task."""

    template_fields = ("bash_command", "env")

    def __init__(
        self,
        *,
        bash_command: str,
        env: Mapping[str, str] | None = None,
        output_encoding: str = "utf-8",
        retry_exit_code: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.bash_command, self.env = bash_command, env
        self.output_encoding, self.retry_exit_code = output_encoding, retry_exit_code

    def poke(self, context: Any) -> bool:
        code, _ = Shell().script(self.bash_command, self.env, encoding=self.output_encoding)
        if code and self.retry_exit_code not in (None, code):
            raise AirflowFailException(f"The command ended with exit code {code}")
        return code == 0
