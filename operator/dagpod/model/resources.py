"""The specs of the resources beside Workflow, and the status of each. No status grows with the size of a run."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from dagpod.model.base import Count, Digest, Id, Json, Model, Positive
from dagpod.model.states import RunState, RunType

LISTED = 10
"""How many entries a list in a status has at most."""


class Condition(Model):
    """One aspect of an object's state."""

    type: str
    """The aspect, such as Ready."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds. Unknown stands for not yet."""
    reason: str
    """The cause, in one word for programs."""
    message: str = ""
    """The cause, for people."""
    last_transition_time: AwareDatetime | None = None
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation of the spec that this describes."""


class Status(Model):
    """What the operator has observed."""

    observed_generation: int | None = None
    """The generation of the spec that this describes."""
    conditions: list[Condition] = []
    """Its state, with reasons."""


class WorkflowStatus(Status):
    """What the operator has observed. Ready says whether it can run, and Scheduling whether its schedule is on."""

    dag_id: str | None = None
    """The DAG's id."""
    schedule: str | None = None
    """Its schedule in a few words."""
    tasks: int | None = None
    """How many tasks it has."""
    next_run_time: AwareDatetime | None = None
    """When the next scheduled run is due."""
    last_scheduled_date: AwareDatetime | None = None
    """The logical date of the latest scheduled run. It shows when a restored database is behind."""
    active_runs: int | None = None
    """How many runs have not ended."""
    last_run_id: str | None = None
    """The id of the latest run."""
    last_run_state: RunState | None = None
    """The state of the latest run."""


class DagBundleSpec(Model):
    """An immutable chunk of a DAG folder. Its content is its data followed by the content of each part."""

    # Not `format: byte`: CEL decodes that with the URL-safe alphabet, and fails every update if it holds + or /.
    data: str = Field(default="", max_length=1_400_000)
    """Its own bytes, in base64."""
    parts: list[Digest] = Field(default=[], max_length=10_000)
    """The digests of further DagBundles."""


class DagBundleStatus(Status):
    """What the operator has observed. Ready says that the chunk matches its name and is in the database."""

    digest: Digest | None = None
    """The digest of its content, of which its name holds the start."""
    bytes: int | None = None
    """The size of its own data."""


class DagRunSpec(Model):
    """One run of a Workflow."""

    workflow: str = Field(min_length=1, max_length=253)
    """The Workflow's name, or its DAG id."""
    run_id: Id | None = None
    """The run's id. The default is this object's name."""
    logical_date: AwareDatetime | None = None
    """The date that the run is for. The default is when the operator first sees it."""
    conf: Json = {}
    """Values for params and dag_run.conf."""
    cancel: bool = False
    """Stop the run's tasks and fail it."""


class TaskNote(Model):
    """Why a task instance failed, or waits."""

    task_id: str
    """The task's id."""
    map_index: int | None = None
    """Which instance of a mapped task."""
    try_number: int | None = None
    """Which try."""
    reason: str
    """The cause, in one word for programs."""
    message: str = ""
    """The cause, for people."""


class DagRunStatus(Status):
    """What the operator has observed. Succeeded is Unknown until the run has ended."""

    state: RunState | None = None
    """The run's state. It has none until the run is in the database."""
    dag_id: str | None = None
    """The DAG's id."""
    run_id: str | None = None
    """The run's id."""
    run_type: RunType | None = None
    """What started it."""
    logical_date: AwareDatetime | None = None
    """The date that it is for."""
    data_interval_start: AwareDatetime | None = None
    """The start of the time that it covers."""
    data_interval_end: AwareDatetime | None = None
    """The end of the time that it covers."""
    start_time: AwareDatetime | None = None
    """When it began to run, to the microsecond."""
    end_time: AwareDatetime | None = None
    """When it ended, to the microsecond."""
    progress: str | None = None
    """Task instances that have ended, out of all."""
    tasks: dict[str, int] = {}
    """How many task instances are in each state. `none` counts those that wait for their upstreams."""
    failures: list[TaskNote] = Field(default=[], max_length=LISTED)
    """The first few task instances whose last try failed."""
    waiting: list[TaskNote] = Field(default=[], max_length=LISTED)
    """The first few task instances that something other than an upstream holds back."""


class PoolSpec(Model):
    """A number of slots that the tasks of one namespace share."""

    name: Id | None = None
    """What tasks call it. The default is this object's name."""
    slots: int = Field(ge=-1, le=1_000_000)
    """How many there are. -1 is no limit."""
    description: str | None = None
    """What it protects."""


class PoolStatus(Status):
    """What the operator has observed."""

    used: int | None = None
    """Slots that tasks hold."""
    waiting: int | None = None
    """Task instances that are ready to take one."""


class BackfillSpec(Model):
    """Runs of a Workflow for each scheduled logical date in a range."""

    workflow: str = Field(min_length=1, max_length=253)
    """The Workflow's name, or its DAG id."""
    from_: AwareDatetime = Field(alias="from")
    """The earliest logical date."""
    to: AwareDatetime
    """The latest logical date, which is included."""
    dry_run: bool = False
    """Only count and list in the status what would run. Set it to false to start."""
    reprocess: Literal["None", "Failed", "Completed"] = "None"
    """Which dates that already have a run are run again. Completed means both failed and successful ones."""
    max_active_runs: Positive = 10
    """How many of its runs may run at once, apart from the Workflow's own limit."""
    reverse: bool = False
    """Run the latest date first."""
    conf: Json = {}
    """The conf of each run."""
    cancel: bool = False
    """Start no more runs, and cancel those that have not ended."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.from_ > self.to:
            raise ValueError("from must not be after to")
        return self


class BackfillStatus(Status):
    """What the operator has observed. Succeeded is Unknown until every run has ended."""

    total: Count | None = None
    """How many runs it has in all."""
    pending: Count | None = None
    """Runs that have not started."""
    running: Count | None = None
    """Runs that are running."""
    succeeded: Count | None = None
    """Runs that succeeded."""
    failed: Count | None = None
    """Runs that failed."""
    dates: list[AwareDatetime] = Field(default=[], max_length=LISTED)
    """For a dry run: the first few logical dates that would run."""
