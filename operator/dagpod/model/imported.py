"""Runs from an Airflow database, as `dagpod import airflow` sends them. They are as Airflow has them, ended or not."""

from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from dagpod.model.base import Json
from dagpod.model.states import RunType
from dagpod.wire import limits

RUNS_PER_REQUEST = 200

type _Id = Annotated[str, Field(min_length=1, max_length=limits.ID_LENGTH)]
type _Count = Annotated[int, Field(ge=-1, lt=2**31)]


class PastInstance(NamedTuple):
    """A list in JSON, so that the largest run fits in a request."""

    task_id: _Id
    map_index: _Count = -1
    state: str | None = None
    try_number: _Count = 0
    max_tries: _Count = 0
    start_date: AwareDatetime | None = None
    end_date: AwareDatetime | None = None
    operator: str | None = None
    pool: str | None = None
    map_label: str | None = None
    note: str | None = None


class PastRun(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run_id: _Id
    run_type: RunType
    state: str | None
    run_after: AwareDatetime
    logical_date: AwareDatetime | None = None
    data_interval_start: AwareDatetime | None = None
    data_interval_end: AwareDatetime | None = None
    queued_at: AwareDatetime | None = None
    start_date: AwareDatetime | None = None
    end_date: AwareDatetime | None = None
    conf: Json = {}
    triggered_by: str | None = None
    note: str | None = None
    instances: list[PastInstance] = Field([], max_length=limits.INSTANCES_PER_RUN)

    @property
    def has_ended(self) -> bool:
        return self.state in ("success", "failed")


class PastRuns(BaseModel):
    """Some runs of one DAG."""

    model_config = ConfigDict(extra="forbid")

    runs: list[PastRun] = Field(max_length=RUNS_PER_REQUEST)
    paused: bool
    """In Airflow."""
    dry_run: bool = False
