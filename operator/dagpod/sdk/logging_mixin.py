"""`self.log`, for operators, hooks and notifiers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import logging


class LoggingMixin:
    """Loggers lie below `airflow.task`, where DAG files expect to find them."""

    _logger_name: str | None = None

    def __init__(self, context: Any = None) -> None:
        super().__init__()

    @classmethod
    def logger(cls, name: str | None = None) -> logging.Logger:
        import logging

        return logging.getLogger(f"airflow.task.{name or f'{cls.__module__}.{cls.__name__}'}")

    @property
    def log(self) -> logging.Logger:
        return self.logger(self._logger_name)
