"""Skipping other tasks. The choice goes to the operator with the task's result, so it counts only on success."""

from collections.abc import Iterable
from typing import Any

from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.runtime import session
from dagpod.sdk.runtime.dagrun import listed
from dagpod.sdk.runtime.output import say

type Branches = str | Iterable[str] | None


class SkipMixin(LoggingMixin):
    def skip(self, *args: Any, tasks: Iterable[Any] | None = None, **instance: Any) -> None:
        """Airflow 2 passes (dag_run, execution_date, tasks) and 3 (ti, tasks). Both mean the running instance."""
        skipped = {task.task_id for task in (args[:3][-1] if tasks is None else tasks)}
        if skipped:
            say(f"Skipping {', '.join(sorted(skipped))}")
        session.current().skip |= skipped

    def skip_all_except(self, ti: Any, branch_task_ids: Branches) -> None:
        """Skip the direct downstream tasks that are neither chosen nor below one that is."""
        dag = ti.task.dag
        chosen = [] if branch_task_ids is None else listed(branch_task_ids)
        if unknown := [task_id for task_id in chosen if not isinstance(task_id, str) or not dag.has_task(task_id)]:
            raise AirflowException(f"a branch must choose task ids of its DAG, or None, but it chose {unknown}")
        followed = set(chosen).union(*(dag.get_task(task_id).get_flat_relative_ids() for task_id in chosen))
        self.skip(tasks=[task for task in dag.get_task(ti.task_id).downstream_list if task.task_id not in followed])


class BranchMixIn(SkipMixin):
    def do_branch(self, context: Any, branches_to_execute: Branches) -> Branches:
        """A group's id stands for its first tasks."""
        groups, chosen = context["dag"].task_group_dict, []
        for branch in [] if branches_to_execute is None else listed(branches_to_execute):
            is_group = isinstance(branch, str) and branch in groups
            chosen += [root.task_id for root in groups[branch].roots] if is_group else [branch]
        self.skip_all_except(context["ti"], chosen)
        return branches_to_execute


class BaseBranchOperator(BaseOperator, BranchMixIn):
    def choose_branch(self, context: Any) -> Branches:
        raise NotImplementedError(f"{self.task_type} does not define choose_branch()")

    def execute(self, context: Any) -> Any:
        return self.do_branch(context, self.choose_branch(context))
