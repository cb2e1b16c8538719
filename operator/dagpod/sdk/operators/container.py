"""A task that is any image, run as it is: no Python, no runner, and its exit code for a result."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from dagpod.sdk.arguments import as_list
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.exceptions import DefinitionError


class ContainerOperator(BaseOperator):
    """`command` replaces the image's entry point, and `args` follow it. Neither goes through a shell."""

    def __init__(
        self,
        *,
        image: str,
        command: Sequence[str] | None = None,
        args: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        skip_on_exit_code: int | Collection[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        for name, words in (("command", command), ("args", args)):
            if isinstance(words, str):
                raise DefinitionError(f"{name} is a list of words: to use a shell, write command=['sh', '-c', ...]")
        self.image, self.command, self.args, self.env = image, command, args, dict(env or {})
        self.skip_on_exit_code = sorted(as_list(skip_on_exit_code))

    def execute(self, context: Any) -> None:
        raise DefinitionError("a ContainerOperator is a Pod of its own, and cannot be run from inside another task")
