"""The spec of a Workflow: one DAG."""

from typing import Any, Literal

from pydantic import Field, field_validator

from dagpod.model.base import Count, Digest, Id, Json, Model, Positive, Seconds
from dagpod.model.pod import PodSettings
from dagpod.model.schedule import Schedule, parse_zone
from dagpod.model.task import Group, Task, TaskSettings
from dagpod.wire import limits


class Code(Model):
    """Where the DAG came from."""

    bundle: Digest
    """The digest of the DagBundle that holds the DAG folder."""
    file: str
    """The DAG file's path in that folder."""


class Param(Model):
    """A value that a run's conf can replace."""

    default: Any = None
    """The value when conf gives none."""
    required: bool = False
    """It has no default, so conf must give it."""
    description: str | None = None
    """What it is for."""
    rules: Json = {}
    """A JSON Schema that the value must meet."""


class Workspace(Model):
    """A volume that the tasks of one run share."""

    size: str = "1Gi"
    """How much to ask for."""
    path: str = "/workspace"
    """Where each task finds it."""
    storage_class_name: str | None = None
    """The default is the cluster's."""
    access_mode: Literal["ReadWriteOnce", "ReadWriteMany"] = "ReadWriteOnce"
    """With ReadWriteOnce, the tasks that run at one time must share a node."""


class WorkflowSpec(Model):
    """One DAG: its schedule, its tasks and the settings of their Pods."""

    dag_id: Id | None = None
    """The DAG's id. The default is the Workflow's name."""
    display_name: str | None = None
    """Shown in place of its id."""
    description: str | None = None
    """One line about it."""
    doc: str | None = None
    """Its documentation, in Markdown."""
    tags: list[str] = []
    """Words to find it by."""
    schedule: Schedule = Field(default_factory=Schedule)
    """When it runs."""
    suspend: bool = False
    """Start no scheduled runs: a pause that git owns."""
    start_paused: bool = False
    """Pause it when the operator first sees it."""
    max_active_runs: Positive = 16
    """How many runs may run at once."""
    max_active_tasks: Positive = 16
    """How many task instances may run at once."""
    max_active_tasks_scope: Literal["Dag", "Run"] = "Dag"
    """Whether maxActiveTasks counts over all runs, or in each."""
    max_consecutive_failures: Count = 0
    """Pause it after this many failed runs in a row. 0 never does."""
    run_timeout_seconds: Seconds | None = None
    """How long a run may take."""
    deadline_seconds: Seconds | None = None
    """Send an alert when a run has not ended this long after deadlineFrom."""
    deadline_from: Literal["Queued", "LogicalDate"] = "Queued"
    """When deadlineSeconds starts to count."""
    fail_fast: bool = False
    """Stop a run's other tasks, teardowns apart, when one fails."""
    params: dict[str, Param] = {}
    """Values that a run's conf can replace."""
    callbacks: list[Literal["success", "failure", "deadline", "sla_miss"]] = []
    """Callbacks in the DAG file to run in a Pod when a run ends or is late."""
    airflow_version: Literal[2, 3] = 2
    """Whose meaning templates and XCom calls have inside tasks."""
    default_time_zone: str = "UTC"
    """The zone of a time that is given to a command without an offset."""
    code: Code | None = None
    """The DAG file, which python tasks import."""
    pod: PodSettings | None = None
    """Settings for all its Pods, over the chart's."""
    folder_pod: PodSettings | None = None
    """Settings between the chart's and those in pod: the folder's, when the DAG has its own as well."""
    workspace: Workspace | None = None
    """Gives each run a volume that its tasks share."""
    task_defaults: TaskSettings | None = None
    """Settings for each task that does not give its own."""
    tasks: list[Task] = Field(default=[], max_length=limits.TASKS_PER_DAG)
    """Its tasks."""
    groups: list[Group] = Field(default=[], max_length=limits.TASKS_PER_DAG)
    """Its task groups."""
    graph: Digest | None = None
    """For a large DAG: a DagBundle with gzipped JSON of further fields of this spec, such as tasks and groups."""

    @field_validator("default_time_zone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        parse_zone(name)
        return name
