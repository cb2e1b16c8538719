"""One task instance, as the engine sees it."""

from dataclasses import dataclass
from datetime import datetime

from dagpod.model.states import TaskState

UNMAPPED = -1  # Also the index of the one instance that stands for a mapped task until its length is known.


@dataclass(slots=True, eq=False)
class Instance:
    """Each field but `busy` is a column of `task_instance`."""

    task_id: str
    map_index: int = UNMAPPED
    state: TaskState | None = None
    try_number: int = 0
    max_tries: int = 0  # The last try that a retry follows.
    continuing: bool = False  # Its next process belongs to the current try.
    resumes: int = 0  # How often this try has been rescheduled or deferred.
    losses: int = 0  # How many of this try's Pods were lost before their claim.
    not_before: datetime | None = None
    end_date: datetime | None = None
    length: int | None = None  # Of the value that it returned.
    skips: list[str] | None = None  # The tasks that it leaves out, as a branch.
    reason: str | None = None
    message: str | None = None
    busy: bool = False  # A process of it may be alive, so no other may start.

    @property
    def next_try(self) -> int:
        return self.try_number + (not self.continuing)
