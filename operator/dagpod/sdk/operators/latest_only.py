"""LatestOnlyOperator."""

from datetime import datetime
from typing import Any

from dagpod.sdk.operators.branch import BaseBranchOperator
from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.states import DagRunType


class LatestOnlyOperator(BaseBranchOperator):
    """Skips its direct downstream tasks if a later scheduled run is already due. A manual run skips nothing."""

    def choose_branch(self, context: Any) -> list[str]:
        run = context["dag_run"]
        if run.run_type != DagRunType.MANUAL and (due := session.current().neighbours["next_run_after"]):
            ended = datetime.fromisoformat(run.record["data_interval_end"])
            if not ended < timezone.utcnow() <= datetime.fromisoformat(due):
                return []
        return sorted(self.downstream_task_ids)
