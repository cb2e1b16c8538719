"""Word that something has changed, passed on once its transaction commits.

A hint only saves waiting: whoever acts on one also looks for missed work from time to time.
"""

from enum import StrEnum

from sqlalchemy import Connection


class Topic(StrEnum):
    """The key of each is the row's id, or 0."""

    WORKFLOW = "workflow"  # For the scheduler: runs may be due, or able to start.
    RUN = "run"  # For the scheduler: a process has ended, or someone has changed the run.
    POOLS = "pools"
    CROWDED = "crowded"  # For the scheduler: a Pod has found no room.
    OUTBOX = "outbox"
    LAUNCH = "launch"  # For a Pod that waits at the claim.
    SOURCE = "source"  # For the controller: a DagSource's Pod has news.
    UNCONFIRMED = "unconfirmed"  # For the controller: this Workflow has work, so confirm it before the others.
    WORKFLOW_STATUS = "workflow-status"  # For whoever shows them.
    RUN_STATUS = "run-status"
    BACKFILL_STATUS = "backfill-status"


type Hint = tuple[Topic, int]


def send(connection: Connection, key: int, *topics: Topic) -> None:
    connection.info["hints"].update(dict.fromkeys((topic, key) for topic in topics))
