"""A DAG as its file declares it.

It keeps what was written, and leaves unset what was not: the defaults differ between Airflow 2 and 3, and
only the compiler knows which the file was written for.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from dagpod.sdk import registry
from dagpod.sdk.arguments import as_list, check_id, refuse, whole_number
from dagpod.sdk.dates import aware, default_zone, duration, zone_name
from dagpod.sdk.exceptions import DefinitionError, DuplicateTaskIdFound, TaskNotFound
from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.params import DagParam, ParamsDict
from dagpod.sdk.sentinel import NOTSET
from dagpod.sdk.signatures import keywords
from dagpod.sdk.taskgroup import TaskGroup
from dagpod.wire import limits

if TYPE_CHECKING:
    from dagpod.sdk.baseoperator import BaseOperator, Callbacks

_REFUSED = {
    "access_control": "access is Kubernetes RBAC on the Workflow's namespace",
    "allowed_run_types": "use schedule=None for a DAG that runs only when triggered",
}
# These shape Airflow's own pages or storage.
_WITHOUT_MEANING = {"default_view", "orientation", "owner_links", "full_filepath", "disable_bundle_versioning"}
_AIRFLOW_2_NAMES = {
    "schedule_interval": "schedule",
    "timetable": "schedule",
    "concurrency": "max_active_tasks",
    "fail_stop": "fail_fast",
}


class DAG(LoggingMixin):
    def __init__(
        self,
        dag_id: str,
        description: str | None = None,
        schedule: Any = NOTSET,
        *,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        catchup: bool | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        max_active_runs: int | None = None,
        max_active_tasks: int | None = None,
        max_consecutive_failed_dag_runs: int = 0,
        dagrun_timeout: timedelta | None = None,
        deadline: Any = None,
        sla_miss_callback: Callbacks = None,
        fail_fast: bool = False,
        is_paused_upon_creation: bool | None = None,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        template_searchpath: str | Iterable[str] | None = None,
        template_undefined: type | None = None,
        user_defined_macros: dict[str, Any] | None = None,
        user_defined_filters: dict[str, Any] | None = None,
        jinja_environment_kwargs: dict[str, Any] | None = None,
        render_template_as_native_obj: bool = False,
        tags: Collection[str] | None = None,
        doc_md: str | None = None,
        dag_display_name: str | None = None,
        auto_register: bool = True,
        pod: Mapping[str, Any] | None = None,
        workspace: bool | str | Mapping[str, Any] = False,
        **kwargs: Any,
    ) -> None:
        self.dag_id = check_id(dag_id, "DAG id")
        self.made_by = registry.user_call()
        self.fileloc, self.lineno = self.made_by.place
        old = _airflow_2_arguments(kwargs, schedule)
        refuse(f"DAG {dag_id!r}", kwargs, _REFUSED, keywords(DAG.__init__))
        self.description, self.doc_md = description, doc_md
        self.dag_display_name = dag_display_name or dag_id
        if isinstance(tags, str):
            raise DefinitionError(f"tags must be a list: write tags=[{tags!r}]")
        self.tags = sorted(tags) if isinstance(tags, set | frozenset) else list(tags or ())

        if not isinstance(default_args, Mapping | None):
            raise DefinitionError(f"default_args must be a dict, not {type(default_args).__name__}")
        self.default_args = dict(default_args or {})
        self.params = ParamsDict(params)
        self.params.update(ParamsDict(self.default_args.pop("params", None)))

        self.schedule = old.get("schedule", schedule)
        self.catchup = registry.defaults.get("catchup") if catchup is None else catchup
        self.start_date = aware(start_date, "start_date")
        first = self.start_date or aware(self.default_args.get("start_date"), "start_date")
        self.tzinfo = (first and first.tzinfo) or default_zone()
        self.end_date = aware(end_date, "end_date")
        if self.default_args.get("end_date"):
            self.default_args["end_date"] = aware(self.default_args["end_date"], "end_date", self.tzinfo)

        self.max_active_runs = _limit("max_active_runs", max_active_runs)
        self.max_active_tasks = _limit("max_active_tasks", old.get("max_active_tasks") or max_active_tasks)
        self.max_consecutive_failed_dag_runs = whole_number(
            max_consecutive_failed_dag_runs, "max_consecutive_failed_dag_runs"
        )
        self.dagrun_timeout = duration(dagrun_timeout, "dagrun_timeout")
        if len(as_list(deadline)) > 1:
            raise DefinitionError("a DAG can have only one deadline")
        deadline = next(iter(as_list(deadline)), None)
        self.deadline_alert = deadline if hasattr(deadline, "reference") else None
        self.deadline = duration(getattr(deadline, "interval", deadline), "deadline")
        self.sla_miss_callback = sla_miss_callback
        self.fail_fast = old.get("fail_fast", fail_fast)
        self.is_paused_upon_creation = is_paused_upon_creation
        self.on_success_callback, self.on_failure_callback = on_success_callback, on_failure_callback

        self.template_searchpath = [str(folder) for folder in as_list(template_searchpath)] or None
        self.template_undefined = template_undefined
        self.user_defined_macros, self.user_defined_filters = user_defined_macros, user_defined_filters
        self.jinja_environment_kwargs = jinja_environment_kwargs
        self.render_template_as_native_obj = render_template_as_native_obj
        self.auto_register, self.pod_settings, self.workspace = auto_register, pod, workspace

        self.task_dict: dict[str, BaseOperator] = {}
        self.task_group_dict: dict[str, TaskGroup] = {}
        self.edge_labels: dict[str, dict[str, str]] = {}  # By downstream task, then by upstream task.
        self.last_suffixes: dict[str, int] = {}  # The highest N of the ids `stem__N`, by stem.
        self.task_group = TaskGroup(None, dag=self)

    def __enter__(self) -> Self:
        registry.open_dags.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        registry.open_dags.pop()
        if self.auto_register and self not in registry.dags:
            registry.dags.append(self)

    def __repr__(self) -> str:
        return f"<DAG: {self.dag_id}>"

    @property
    def tasks(self) -> list[BaseOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def roots(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[BaseOperator]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[BaseOperator]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def owner(self) -> str:
        return ", ".join(sorted({task.owner for task in self.tasks}))

    @property
    def folder(self) -> str:
        return str(Path(self.fileloc).parent)

    @property
    def safe_dag_id(self) -> str:
        return self.dag_id.replace(".", "__dot__")

    @property
    def schedule_interval(self) -> Any:
        return timedelta(days=1) if self.schedule is NOTSET else self.schedule

    @property
    def timezone(self) -> Any:
        import pendulum

        name = zone_name(self.tzinfo)
        offset = self.tzinfo.utcoffset(None) or timedelta()
        return pendulum.timezone(int(offset.total_seconds()) if name[0] in "+-" else name)

    @property
    def task(self) -> Callable[..., Any]:
        """`@dag.task` is `@task` for this DAG."""
        from dagpod.sdk.decorators import task

        return lambda function=None, **kwargs: task(function, dag=self, **kwargs)

    def get_template_env(self, *, force_sandboxed: bool = False) -> Any:
        from dagpod.sdk.runtime.templates import environment

        return environment(self, False if force_sandboxed else None)

    def topological_sort(self) -> tuple[BaseOperator, ...]:
        from graphlib import TopologicalSorter

        order = TopologicalSorter({task: task.upstream_list for task in self.tasks})
        return tuple(order.static_order())

    def mapped_over(self) -> set[str]:
        """The ids of the tasks whose output decides how many instances another task has."""
        mapped = [getattr(node, "expand_input", None) for node in (*self.tasks, *self.task_group_dict.values())]
        return {task.task_id for expansion in mapped if expansion for task in expansion.sources()}

    def param(self, name: str, default: Any = NOTSET) -> DagParam:
        if default is not NOTSET:
            self.params[name] = default
        return DagParam(name)

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    def get_task(self, task_id: str) -> BaseOperator:
        if task_id not in self.task_dict:
            raise TaskNotFound(f"DAG {self.dag_id!r} has no task {task_id!r}")
        return self.task_dict[task_id]

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def claim_id(self, node_id: str) -> None:
        """Tasks and groups share one set of ids."""
        if self.has_task(node_id) or self.has_task_group(node_id):
            raise DuplicateTaskIdFound(f"DAG {self.dag_id!r} already has a task or a group with the id {node_id!r}")
        stem, _, suffix = node_id.rpartition("__")
        if suffix.isdecimal():
            self.last_suffixes[stem] = max(int(suffix), self.last_suffixes.get(stem, 0))

    def add_task(self, task: Any) -> None:
        """Take a task in, and narrow its dates to the DAG's."""
        if task.get_dag() is self:
            return
        if task.has_dag():
            raise DefinitionError(f"task {task.task_id!r} is in DAG {task.dag_id!r}, so it cannot join {self.dag_id!r}")
        if len(self.task_dict) >= limits.TASKS_PER_DAG:
            raise DefinitionError(f"DAG {self.dag_id!r} has more than {limits.TASKS_PER_DAG} tasks: map with expand()")
        self.claim_id(task.task_id)
        task.start_date = max(filter(None, (task.start_date, self.start_date)), default=None)
        task.end_date = min(filter(None, (task.end_date, self.end_date)), default=None)
        task._dag = self
        task.task_group = task.task_group or registry.current_group(self)
        task.task_group.children[task.task_id] = self.task_dict[task.task_id] = task

    def add_tasks(self, tasks: Iterable[Any]) -> None:
        for task in tasks:
            self.add_task(task)

    def test(self, *args: Any, **kwargs: Any) -> None:
        raise DefinitionError(f"to run this DAG here, use `dagpod dags test {self.dag_id} -S {self.fileloc}`")

    cli = test


def _limit(name: str, given: int | None) -> int:
    return whole_number(registry.defaults.get(name, 16) if given is None else given, name, least=1)


def _airflow_2_arguments(kwargs: dict[str, Any], schedule: Any) -> dict[str, Any]:
    """Take the arguments that only Airflow 2 has out of `kwargs`, and return them under today's names."""
    if sum((schedule is not NOTSET, "schedule_interval" in kwargs, kwargs.get("timetable") is not None)) > 1:
        raise DefinitionError("give only one of schedule, schedule_interval and timetable")
    if kwargs.get("timetable", NOTSET) is None:
        del kwargs["timetable"]
    for name in kwargs.keys() & {*_AIRFLOW_2_NAMES, "orientation", "full_filepath"}:
        registry.note_spelling(2, f"{name}=")
    for name in _WITHOUT_MEANING:
        kwargs.pop(name, None)
    return {new: kwargs.pop(old) for old, new in _AIRFLOW_2_NAMES.items() if old in kwargs}
