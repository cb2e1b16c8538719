"""The task API: what a runner and the operator say to each other.

Each call is `POST {DAGPOD_URL}/task/v1/{name}` with a JSON body and a JSON answer, and is safe to
repeat. `claim` carries the Pod's token as its bearer token, and every other call the credential
that `claim` returned. A runner outlives operator upgrades, so within one version fields are only
ever added, as optional ones. Times are ISO 8601 with an offset.

    claim               Claim -> Assignment; 202: not yet, ask again
    finish              Finish -> null
    code                {} -> the bytes of the Workflow's code bundle
    log?offset=N        UTF-8 bytes that start N bytes into the log -> null
    xcom-set?key=K      the value as JSON text -> null
    xcom-get            XComQuery -> list[XCom], by logical date (latest first), task id and map index
    variable-get        Key -> str | null
    variable-set        VariableUpdate -> null
    connection-get      Key -> str | null: a URI or Airflow's JSON form
    neighbours          {} -> Neighbours
    asset-events        AssetEventQuery -> list[AssetEvent], oldest first
    runs                RunQuery -> list[Run], oldest first
    instances           InstanceQuery -> list[Instance]
    trigger             Trigger -> Run; 409: it exists

A refusal is a 4xx with `{"detail": sentence}`. 410 means that this process has no claim, or has
lost it, and must stop. After a 5xx or a broken connection the runner asks again.
"""

from typing import Any, Literal, NotRequired, TypedDict

# `failed` is retried if the task has retries left and `fatal` is not. `lost` is the platform's
# doing, and costs no retry if it came before the claim.
type Outcome = Literal["success", "skipped", "failed", "fatal", "lost", "reschedule", "deferred"]
type Purpose = Literal[
    "task", "task_failure", "task_retry", "dag_success", "dag_failure", "dag_deadline", "dag_sla_miss"
]


class Claim(TypedDict):
    secret: str  # Random per process: a repeated claim succeeds, a second process in the Pod does not.


class Run(TypedDict):
    dag_id: str
    run_id: str
    run_type: str
    state: str
    logical_date: str
    data_interval_start: str
    data_interval_end: str
    run_after: str
    start_date: str | None
    end_date: str | None
    conf: dict[str, Any]


class Instance(TypedDict):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    state: str | None
    try_number: int
    max_tries: int
    start_date: str | None
    end_date: str | None


class Assignment(TypedDict):
    credential: str
    namespace: str
    purpose: Purpose  # Anything but `task` runs those callbacks and nothing else.
    cause: str  # For callbacks: why the task or the run failed.
    workflow: dict[str, Any]  # The Workflow's spec without its tasks and groups, defaults filled in.
    task: dict[str, Any] | None  # The task's entry, defaults filled in. None for a DAG's callback.
    run: Run
    instance: Instance | None
    instance_count: int  # How many instances the task has in this run.
    first_start_date: str  # Of the first try since the task was last cleared: a sensor's time-out counts from it.
    resume: dict[str, Any] | None  # What this try's previous process left in its Result.
    launch_number: int  # 1 for the first process of this try.


class AssetUpdate(TypedDict):
    name: str
    uri: str
    extra: dict[str, Any]
    alias: NotRequired[str]


class Result(TypedDict):
    outcome: Outcome
    reason: NotRequired[str]  # One of `dagpod.model.reasons.Reason`.
    message: NotRequired[str]  # One line for a person, secrets masked.
    length: NotRequired[int]  # Present if a value was returned: its length if a list or a dict, else 1.
    skip: NotRequired[list[str]]  # Tasks that a branch or a short circuit leaves out.
    resume_at: NotRequired[str]  # For `reschedule` and `deferred`.
    resume: NotRequired[dict[str, Any]]
    assets: NotRequired[list[AssetUpdate]]  # Extras for the task's outlets, and assets named through an alias.
    rendered: NotRequired[dict[str, Any]]  # The template fields as rendered, secrets masked, long values cut.
    map_label: NotRequired[str]  # The rendered `map_index_template`.


class Finish(TypedDict):
    """A result, with the last small writes in the same transaction so that a short task needs two calls."""

    result: Result
    xcoms: NotRequired[dict[str, str]]  # Values as JSON text.
    log_offset: NotRequired[int]
    log: NotRequired[str]


class Key(TypedDict):
    key: str


class VariableUpdate(TypedDict):
    key: str
    value: str | None  # None deletes it.
    description: NotRequired[str | None]


class XComQuery(TypedDict, total=False):
    """A field that is left out matches everything, but `dag_id` and `run_id` default to the caller's."""

    dag_id: str
    run_id: str
    task_ids: list[str]
    map_indexes: list[int]
    key: str
    include_prior_dates: bool
    newest_first: bool  # Within a run, order by the time of the push.
    without_values: bool  # Give null for each value, for a caller that only counts.
    offset: int
    limit: int


class XCom(TypedDict):
    task_id: str
    map_index: int
    key: str
    value: Any


class AssetEvent(AssetUpdate):
    timestamp: str
    source_dag_id: str | None
    source_run_id: str | None
    source_task_id: str | None
    source_map_index: int | None


class AssetEventQuery(TypedDict, total=False):
    name: str  # Of an asset or an alias. Left out: the events that triggered the caller's run.


class Neighbours(TypedDict):
    previous_logical_date: str | None  # By the schedule. For a manual run, its own.
    next_logical_date: str | None
    next_run_after: NotRequired[str | None]  # When the scheduled run after this one is due.
    previous_run: Run | None
    previous_success: Run | None


class RunQuery(TypedDict, total=False):
    dag_ids: list[str]
    run_ids: list[str]
    logical_dates: list[str]
    states: list[str]
    must_exist: bool  # 404 if a DAG is unknown or, in an InstanceQuery, its latest version lacks a task or the group.
    earliest: str
    latest: str


class InstanceQuery(TypedDict):
    runs: RunQuery
    task_ids: NotRequired[list[str]]
    group: NotRequired[str]  # Only the tasks in this group, at any depth.


class Trigger(TypedDict):
    dag_id: str
    request_id: str  # Random per call: a repeated request returns the run that it made.
    run_id: NotRequired[str]
    logical_date: NotRequired[str]
    conf: NotRequired[dict[str, Any]]
    run_after: NotRequired[str]
    note: NotRequired[str]
    reset: NotRequired[bool]  # Clear the run if it exists.
    fail_when_paused: NotRequired[bool]
