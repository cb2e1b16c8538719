"""The decorators that turn functions into DAGs, groups and tasks."""

from dagpod.sdk.decorators.collection import setup, task, teardown
from dagpod.sdk.decorators.graphs import dag, task_group

__all__ = ["dag", "setup", "task", "task_group", "teardown"]
