"""What the pages need of one version of a DAG. It leaves out Pod settings, whose environment may be private."""

from dagpod.model.base import Json
from dagpod.model.dag import Dag

_TASK = ("id", "after", "labels", "group", "display_name", "kind", "operator", "trigger_rule", "role", "doc")
_GROUP = ("id", "parent", "label", "tooltip")


def describe(dag: Dag) -> Json:
    spec = dag.spec
    return {
        "doc": spec.doc,
        "params": [{"name": name, **param.model_dump()} for name, param in spec.params.items()],
        "catchup": spec.schedule.catchup,
        "time_zone": spec.schedule.time_zone,
        "max_active_runs": spec.max_active_runs,
        "max_active_tasks": spec.max_active_tasks,
        "groups": [
            {name: getattr(group, name) for name in _GROUP} | {"mapped": bool(group.expand)} for group in spec.groups
        ],
        "tasks": [
            {name: getattr(task, name) for name in _TASK} | {"mapped": task.id in dag.length}
            for task in dag.tasks.values()
        ],
    }
