"""One task of a Workflow."""

from typing import Literal

from pydantic import AwareDatetime, Field

from dagpod.model.base import Count, Id, Json, Model, Positive, Seconds
from dagpod.model.pod import PodSettings
from dagpod.model.states import TriggerRule

DEFAULT_POOL = "default_pool"


class Bash(Model):
    """A command for Bash. The command, the environment and the folder are Jinja templates."""

    command: str
    """The script to run. Its last line of output is the task's XCom."""
    env: dict[str, str] | None = None
    """Replaces the Pod's environment, or adds to it with appendEnv."""
    append_env: bool = False
    """Keep the Pod's environment beside env."""
    cwd: str | None = None
    """The folder to run in. The default is a new, empty one."""
    skip_exit_codes: list[int] = [99]
    """Exit codes that skip the task instead of failing it."""
    push_output: bool = True
    """Keep the last line of output as an XCom."""


class Container(Model):
    """Any image, run with no runner. Its strings may hold run fields such as {{ ds }}, but no other Jinja."""

    image: str
    """The image to run."""
    command: list[str] | None = None
    """Replaces the image's entry point."""
    args: list[str] | None = None
    """Arguments to the entry point."""
    env: dict[str, str] = {}
    """Environment variables."""
    skip_exit_codes: list[int] = []
    """Exit codes that skip the task instead of failing it."""


class Length(Model):
    """How many instances a mapped task has. Exactly one field is set."""

    count: Count | None = None
    """A number known when the DAG was compiled."""
    task: Id | None = None
    """The length of what this task returned or, if it is mapped, the number of its instances that returned a value."""
    product: list[Length] | None = None
    """Every combination."""
    sum: list[Length] | None = None
    """One after the other."""
    min: list[Length] | None = None
    """Side by side, as far as the shortest."""
    max: list[Length] | None = None
    """Side by side, as far as the longest."""

    def sources(self) -> set[str]:
        """The tasks whose output it depends on."""
        parts = self.product or self.sum or self.min or self.max or []
        return {self.task} if self.task else {source for part in parts for source in part.sources()}


class Asset(Model):
    """Data that a task updates when it succeeds."""

    name: str = Field(min_length=1, max_length=1500)
    """What schedules call it."""
    uri: str | None = Field(default=None, max_length=1500)
    """Where it is. The default is its name."""


class Dependant(Model):
    """A task of another DAG in the namespace, in one of its runs."""

    dag: Id
    """The other DAG's id."""
    task: Id
    """The task's id."""
    logical_date: AwareDatetime | None = None
    """The logical date of that run. The default is this run's."""
    offset_seconds: int = Field(default=0, gt=-(2**31), lt=2**31)
    """Added to this run's logical date, unless logicalDate is set."""
    depth: Positive = 10
    """How many such steps one clearing may take, from this one on."""


class Alerts(Model):
    """Mail that the operator sends about a task."""

    email: list[str] = []
    """Who gets it."""
    on_failure: bool = True
    """Send it when the task has failed for good."""
    on_retry: bool = True
    """Send it when a try has failed and another will follow."""
    sla_seconds: Seconds | None = None
    """Send it when the task has not ended this long after its scheduled run became due."""


class TaskSettings(Model):
    """What tasks can share through taskDefaults. A field that a task sets replaces the shared one whole."""

    kind: Literal["bash", "python", "container", "empty"] | None = None
    """bash and container follow from those fields. python imports the DAG file in the Pod. empty needs no Pod."""
    operator: str | None = None
    """The name of the operator's class, for display."""
    owner: str = "airflow"
    """Who looks after the task."""
    trigger_rule: TriggerRule = TriggerRule.ALL_SUCCESS
    """How its upstream tasks must end for it to run."""
    retries: Count = 0
    """How many more tries a failure gets."""
    retry_delay_seconds: Seconds = 300
    """The wait before a retry."""
    retry_backoff: float = Field(default=1, ge=1, le=1000)
    """Multiplies the wait at each further retry. Above 1 it also adds jitter."""
    max_retry_delay_seconds: Seconds = 86_400
    """The longest wait that back-off leads to."""
    timeout_seconds: Seconds | None = None
    """How long one try may run."""
    depends_on_past: bool = False
    """Wait until this task has succeeded or been skipped in the previous run."""
    ignore_first_depends_on_past: bool = True
    """Do not wait if no earlier run had this task."""
    wait_for_downstream: bool = False
    """Also wait for its direct downstream tasks in the previous run."""
    wait_for_past_before_skipping: bool = False
    """Wait for the previous run even to be skipped."""
    pool: Id = DEFAULT_POOL
    """The Pool that it takes slots from."""
    pool_slots: Positive = 1
    """How many slots it takes."""
    priority: int = Field(default=1, ge=-(2**31), lt=2**31)
    """Of tasks that wait for the same slot, the highest goes first."""
    max_active_per_dag: Positive | None = None
    """How many of its instances may run at once, over all runs."""
    max_active_per_run: Positive | None = None
    """How many of its instances may run at once in one run."""
    start_date: AwareDatetime | None = None
    """Runs with an earlier logical date leave this task out."""
    end_date: AwareDatetime | None = None
    """Runs with a later logical date leave this task out."""
    params: Json = {}
    """Values of params for this task, over the Workflow's and under a run's conf."""
    callbacks: list[Literal["failure", "retry"]] = []
    """Callbacks in the DAG file that get a Pod of their own when the task's Pod could not run them."""
    alerts: Alerts | None = None
    """Mail about this task."""
    pod: PodSettings | None = None
    """Settings for this task's Pods, over the Workflow's."""


class Task(TaskSettings):
    """One step of a Workflow."""

    id: Id
    """The task id, unique in the Workflow."""
    after: list[Id] = []
    """The ids of its upstream tasks."""
    labels: dict[str, str] = {}
    """Text for the edge from each of those tasks."""
    bash: Bash | None = None
    """What a bash task runs."""
    container: Container | None = None
    """What a container task runs."""
    group: Id | None = None
    """The innermost group that holds it."""
    expand: Length | None = None
    """Makes it a mapped task."""
    role: Literal["setup", "teardown"] | None = None
    """A teardown runs once its setups have succeeded, and does not count towards the run's state."""
    setups: list[Id] = []
    """Setup tasks further upstream, which must succeed whatever its trigger rule."""
    fails_run: bool = False
    """Count this teardown towards the run's state."""
    outlets: list[Asset] = []
    """The assets that it updates."""
    clears: Dependant | None = None
    """Clearing this task also clears that one, and those below it."""
    display_name: str | None = None
    """Shown in place of its id."""
    doc: str | None = None
    """Its documentation, in Markdown."""


class Group(Model):
    """Tasks that are shown, and may be mapped, together."""

    id: Id
    """The group's full id."""
    parent: Id | None = None
    """The group that holds it."""
    label: str | None = None
    """Shown in place of its id."""
    tooltip: str | None = None
    """A few words about it."""
    expand: Length | None = None
    """Maps every task in it. Each index then depends only on the same index of tasks in the group."""
