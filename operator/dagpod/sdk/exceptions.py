"""The exceptions that DAG files raise and catch, under Airflow's names and with its hierarchy."""

from datetime import datetime, timedelta
from typing import Any


class AirflowException(Exception):
    """The base of most errors. It fails a try, which may be retried."""


class DefinitionError(AirflowException, ValueError, TypeError):
    """A DAG is not well defined. Airflow's versions raise any of these bases for the same mistake."""

    def __init__(self, message: str, where: tuple[str, int] | None = None) -> None:
        super().__init__(message)
        self.filename = where[0] if where else None
        self.lineno = where[1] if where else None


class DuplicateTaskIdFound(DefinitionError):
    """Two tasks or groups of a DAG share an id."""


class AirflowDagCycleException(DefinitionError):
    """A DAG's tasks form a loop."""


class AirflowTimetableInvalid(DefinitionError):
    """A schedule cannot be used."""


class ParamValidationError(AirflowException, ValueError):
    """A param has no value, or one that its schema refuses."""


class AirflowSkipException(AirflowException):
    """Skips the task."""


class AirflowFailException(AirflowException):
    """Fails the task with no retry."""


class AirflowSensorTimeout(AirflowException):
    """A sensor has waited too long. It is not retried."""


class AirflowTaskTimeout(BaseException):
    """A try has run too long. `except Exception` does not catch it."""


class AirflowTaskTerminated(BaseException):
    """A try was told to stop."""


class AirflowRescheduleException(AirflowException):
    """Ends this process and starts the same try again later."""

    def __init__(self, reschedule_date: datetime) -> None:
        super().__init__(reschedule_date)
        self.reschedule_date = reschedule_date


class TaskDeferred(BaseException):
    """Waits for a trigger, and then calls the method of this name."""

    def __init__(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> None:
        super().__init__()
        self.trigger = trigger
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout


class TaskDeferralError(AirflowException):
    """A trigger failed."""


class TaskDeferralTimeout(AirflowException):
    """A trigger did not fire in time."""


class AirflowBadRequest(AirflowException):
    """A request cannot be met as it stands."""


class AirflowNotFoundException(AirflowException):
    """Something that was asked for, such as a connection, does not exist."""


class DagNotFound(AirflowNotFoundException):
    """No DAG has this id."""


class DagRunNotFound(AirflowNotFoundException):
    """No run has this id."""


class TaskNotFound(AirflowNotFoundException):
    """The DAG has no task with this id."""


class DagRunAlreadyExists(AirflowBadRequest):
    """A run with this id or logical date exists."""


class AirflowRuntimeError(Exception):
    """Something that a running task asked for is not there."""


class AirflowConfigException(AirflowException):
    """A setting is missing or wrong."""


class AirflowPluginException(AirflowException):
    """A plugin cannot be loaded."""


class AirflowOptionalProviderFeatureException(AirflowException):
    """A provider's feature needs a package that is not installed."""


class XComNotFound(AirflowException):
    """A task's argument names an XCom that was never pushed."""

    def __init__(self, dag_id: str, task_id: str, key: str) -> None:
        super().__init__(dag_id, task_id, key)
        self.dag_id, self.task_id, self.key = dag_id, task_id, key

    def __str__(self) -> str:
        return f"task {self.task_id!r} of {self.dag_id!r} pushed no XCom with the key {self.key!r}"


class UnmappableXComTypePushed(AirflowException):
    """A task that others are mapped over returned neither a list nor a dict."""


class XComForMappingNotPushed(AirflowException):
    """A task that others are mapped over returned nothing."""


class DuplicateStateError(AirflowException):
    """A sensor was given one state both as a success and as a failure."""


class ExternalDagFailedError(AirflowException):
    """The run that a provider's sensor waits for has failed."""


class ExternalTaskFailedError(AirflowException):
    """The task that a provider's sensor waits for has failed."""


class ExternalTaskGroupFailedError(AirflowException):
    """The group that a provider's sensor waits for has failed."""


class AirflowProviderDeprecationWarning(DeprecationWarning):
    """Providers warn with it."""


class RemovedInAirflow3Warning(DeprecationWarning):
    """DAG files filter it."""
