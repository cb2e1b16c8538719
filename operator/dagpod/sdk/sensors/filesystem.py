"""FileSensor."""

from pathlib import Path
from typing import Any

from dagpod.sdk.runtime.hooks import FSHook
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.triggers import FileTrigger, file_exists
from dagpod.sdk.sensors.base import BaseSensorOperator


class FileSensor(BaseSensorOperator):
    """Waits for a file that matches a pattern, or for a folder to hold one. It sees the volumes of its own Pod."""

    template_fields = ("filepath", "fs_conn_id")

    def __init__(
        self,
        *,
        filepath: str,
        fs_conn_id: str = FSHook.default_conn_name,
        recursive: bool = False,
        deferrable: bool = False,
        start_from_trigger: bool = False,
        trigger_kwargs: dict[str, Any] | None = None,  # Only for a task that starts from its trigger.
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filepath, self.fs_conn_id, self.recursive = filepath, fs_conn_id, recursive
        self.deferrable, self.start_from_trigger = deferrable, start_from_trigger

    @property
    def path(self) -> str:
        return str(Path(FSHook(self.fs_conn_id).get_path(), self.filepath))

    def poke(self, context: Any) -> bool:
        say(f"Looking for {(path := self.path)}")
        return file_exists(path, self.recursive)

    def execute(self, context: Any) -> None:
        if not self.deferrable:
            super().execute(context)
        elif not self.poke(context):
            trigger = FileTrigger(self.path, self.recursive, self.poke_interval)
            self.defer(trigger=trigger, method_name="execute_complete", timeout=self.timeout)

    def execute_complete(self, context: Any, event: Any = None) -> None:
        say(f"Found {self.filepath}")
