"""What lists show of a Workflow, small enough to read for a thousand at once."""

from dagpod.model.base import Json
from dagpod.model.task import Task
from dagpod.model.workflow import WorkflowSpec

_PLAIN = {"display_name", "description", "tags", "max_active_runs", "max_active_tasks", "max_consecutive_failures"}


def summarize(spec: WorkflowSpec) -> Json:
    def setting(task: Task, name: str) -> object:
        return getattr(task if name in task.model_fields_set else spec.task_defaults or task, name)

    owners = {owner.strip() for task in spec.tasks for owner in str(setting(task, "owner")).split(",")}
    limits = ("max_active_per_dag", "max_active_per_run")
    return spec.model_dump(include=_PLAIN, by_alias=False) | {
        "file": spec.code and spec.code.file,
        "owners": sorted(owners),
        "has_task_limits": any(setting(task, limit) for task in spec.tasks for limit in limits),
        "schedule": spec.schedule.summary(),
        "cron": spec.schedule.cron,
        "every": spec.schedule.every and spec.schedule.every.model_dump(),
        "assets": spec.schedule.assets and spec.schedule.assets.model_dump(exclude_defaults=True),
        "outlets": [[task.id, asset.name, asset.uri or asset.name] for task in spec.tasks for asset in task.outlets],
    }
