"""A task that does nothing, and so needs no Pod unless it has callbacks."""

from typing import Any

from dagpod.sdk.baseoperator import BaseOperator


class EmptyOperator(BaseOperator):
    def execute(self, context: Any) -> None:
        pass
