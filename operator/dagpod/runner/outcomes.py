"""From what a task returned, raised or rendered, to the parts of its Result."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dagpod.sdk import exceptions
from dagpod.sdk.runtime import serde, timezone
from dagpod.sdk.runtime.masking import redact
from dagpod.sdk.runtime.output import say
from dagpod.sdk.runtime.session import Session
from dagpod.sdk.runtime.xcom import XCOM_RETURN_KEY

if TYPE_CHECKING:
    from dagpod.wire.messages import Result

_RENDERED_LENGTH = 4096
_RENDERED_DEPTH = 20


class Asleep(BaseException):
    """Ends the process with this result, for the same try to go on later."""

    def __init__(self, result: Result) -> None:
        self.result = result


def print_error(error: BaseException) -> None:
    """Without the runner's own frames, which tell the user nothing."""
    import traceback

    trace = error.__traceback__
    while trace and trace.tb_next and trace.tb_frame.f_globals.get("__package__") == __package__:
        trace = trace.tb_next
    traceback.print_exception(type(error), error, trace, file=sys.stdout)


def of_value(session: Session, task: Any, value: Any, *, is_mapped: bool) -> Result:
    """Pushes what the task returned."""
    is_collection = isinstance(value, Sequence | Mapping) and not isinstance(value, str | bytes)
    if not is_collection and not is_mapped and task.task_id in task.dag.mapped_over():
        problem = exceptions.XComForMappingNotPushed if value is None else exceptions.UnmappableXComTypePushed
        raise problem(f"A task is mapped over this one, so it must push a list or a dict, not {type(value).__name__}")
    if value is None:
        return {"outcome": "success"}
    if task.multiple_outputs and not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
        raise TypeError("with multiple_outputs a task must return a dict whose keys are strings")
    for key, item in {**(value if task.multiple_outputs else {}), XCOM_RETURN_KEY: value}.items():
        session.push(key, serde.dumps(item, session.version), hold=True)
    return {"outcome": "success", "length": len(value) if is_collection else 1}


def of_error(error: BaseException, *, has_code: bool) -> Result:
    """Also explains it in the log. A traceback helps only where the user wrote Python."""
    match error:
        case Asleep():
            return error.result
        case exceptions.AirflowSkipException():
            say(message := str(error) or "The task skipped itself")
            return {"outcome": "skipped", "message": message}
        case exceptions.AirflowRescheduleException():
            say(f"Will look again at {(moment := timezone.to_wire(error.reschedule_date))}")
            return {"outcome": "reschedule", "resume_at": moment}
    ours = type(error).__module__ == exceptions.__name__
    if has_code or not ours:
        print_error(error)
    final = isinstance(error, exceptions.AirflowFailException | exceptions.AirflowSensorTimeout)
    late = isinstance(error, exceptions.AirflowTaskTimeout | exceptions.AirflowSensorTimeout)
    return {
        "outcome": "fatal" if final else "failed",
        "reason": "TimedOut" if late else "Error",
        "message": (ours and str(error)) or f"{type(error).__name__}: {error}",
    }


def shown(name: str, value: Any) -> Any:
    """A rendered field as JSON. It is masked before it is cut, so that no part of a secret is left."""
    masked = redact(value, name, _RENDERED_DEPTH)
    try:
        text = json.dumps(masked, default=lambda item: redact(str(item)), allow_nan=False)
    except Exception:  # From a key that JSON lacks, or from the user's own __str__.
        import reprlib

        text = json.dumps(masked := redact(reprlib.Repr(maxstring=sys.maxsize, maxother=sys.maxsize).repr(masked)))
    if len(text) <= _RENDERED_LENGTH:
        return json.loads(text)
    return (masked if isinstance(masked, str) else text)[:_RENDERED_LENGTH] + "... (cut)"
