"""The scheduler's one view of the world outside the database: something that starts and stops processes."""

from dataclasses import dataclass
from typing import Protocol

from dagpod.model.task import Task
from dagpod.model.workflow import WorkflowSpec
from dagpod.wire.messages import Purpose


@dataclass(frozen=True, slots=True)
class Launch:
    """The committed intent to run one process: a try, a later poke of one, or a callback."""

    id: int
    namespace: str
    pod_name: str
    purpose: Purpose
    dag_id: str
    run_pk: int
    run_name: str  # Of the DagRun object.
    workflow: WorkflowSpec
    task: Task | None  # None for a DAG's callback. A container's run fields are already filled in.
    map_index: int
    try_number: int
    claimed: bool  # Only after a restart: its process has begun, so a missing Pod is lost and not made again.
    ahead: bool  # Started before its task is ready, to wait at the claim.


class Launcher(Protocol):
    """No call may block or raise, and each may be repeated.

    From `start` until `forget` a Launcher answers for the launch: if the process cannot start, or
    ends without having reported, the Launcher reports for it with `dagpod.store.launches.finish`.
    """

    def start(self, launch: Launch) -> None:
        """See that the process exists. A new leader calls this for every launch that has not ended."""

    def stop(self, launch: Launch) -> None:
        """End the process, and report once it is surely gone."""

    def forget(self, launch: Launch) -> None:
        """The launch has its result: whatever is left of the process can be cleaned up."""
