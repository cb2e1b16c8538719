"""The base of every operator. Each argument of Airflow's is honoured, refused, or listed here as having no meaning."""

import copy
from abc import ABC
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from dagpod.sdk import registry
from dagpod.sdk.arguments import as_list, check_id, refuse, whole_number
from dagpod.sdk.dates import aware, duration
from dagpod.sdk.default_args import named_arguments, with_defaults
from dagpod.sdk.exceptions import DefinitionError, TaskDeferred
from dagpod.sdk.logging_mixin import LoggingMixin
from dagpod.sdk.node import TaskNode
from dagpod.sdk.params import ParamsDict
from dagpod.sdk.rules import TriggerRule, WeightRule
from dagpod.sdk.runtime import templates
from dagpod.sdk.xcom_arg import XCOM_RETURN_KEY, PlainXComArg, producers

if TYPE_CHECKING:
    from dagpod.sdk.dag import DAG
    from dagpod.sdk.mapping import OperatorPartial
    from dagpod.sdk.taskgroup import TaskGroup

type Callbacks = Callable[..., Any] | Sequence[Callable[..., Any]] | None

_OLD_RULES = {
    TriggerRule.DUMMY: TriggerRule.ALWAYS,
    TriggerRule.NONE_FAILED_OR_SKIPPED: TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS,
}
_REFUSED = {
    "run_as_user": "set runAsUser in pod={'securityContext': ...}",
    "resources": "set requests and limits in pod={'resources': ...}",
    "retry_policy": "use retries and retry_delay, and raise AirflowFailException for what must not be retried",
    "xcom_push": "use do_xcom_push",
}


class BaseOperator(TaskNode, LoggingMixin, ABC):
    """A task. A subclass takes its own arguments, passes the rest on, and defines `execute`."""

    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    template_fields_renderers: ClassVar[dict[str, str]] = {}
    operator_extra_links: Collection[Any] = ()
    shallow_copy_attrs: Sequence[str] = ()
    ui_color = "#fff"
    ui_fgcolor = "#000"
    is_mapped = False
    # Set on the operator that runs one index of a mapped task: it stands in for that task, and is not a new one.
    _stands_in = False
    _is_constructed = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if not hasattr(cls.__init__, "_takes_defaults"):
            cls.__init__ = with_defaults(cls.__init__)  # type: ignore[method-assign]

    @with_defaults
    def __init__(
        self,
        *,
        task_id: str,
        dag: DAG | None = None,
        task_group: TaskGroup | None = None,
        default_args: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        owner: str | None = None,
        trigger_rule: str = TriggerRule.ALL_SUCCESS,
        retries: int | None = None,
        retry_delay: timedelta | float | None = None,
        retry_exponential_backoff: float = False,
        max_retry_delay: timedelta | float | None = None,
        execution_timeout: timedelta | None = None,
        start_date: datetime | None = None,
        end_date: datetime | None = None,
        depends_on_past: bool = False,
        ignore_first_depends_on_past: bool | None = None,
        wait_for_past_depends_before_skipping: bool = False,
        wait_for_downstream: bool = False,
        pool: str | None = None,
        pool_slots: int = 1,
        priority_weight: int = 1,
        weight_rule: str = WeightRule.DOWNSTREAM,
        max_active_tis_per_dag: int | None = None,
        max_active_tis_per_dagrun: int | None = None,
        task_concurrency: int | None = None,
        email: str | Collection[str] | None = None,
        email_on_failure: bool = True,
        email_on_retry: bool = True,
        sla: timedelta | None = None,
        on_execute_callback: Callbacks = None,
        on_success_callback: Callbacks = None,
        on_failure_callback: Callbacks = None,
        on_retry_callback: Callbacks = None,
        on_skipped_callback: Callbacks = None,
        pre_execute: Callable[..., Any] | None = None,
        post_execute: Callable[..., Any] | None = None,
        do_xcom_push: bool = True,
        multiple_outputs: bool = False,
        map_index_template: str | None = None,
        render_template_as_native_obj: bool | None = None,
        inlets: Any = None,
        outlets: Any = None,
        executor_config: Mapping[str, Any] | None = None,
        pod: Mapping[str, Any] | None = None,
        task_display_name: str | None = None,
        logger_name: str | None = None,
        doc: str | None = None,
        doc_md: str | None = None,
        doc_rst: str | None = None,
        doc_json: str | None = None,
        doc_yaml: str | None = None,
        # These have no meaning here.
        queue: str = "default",
        executor: str | None = None,
        allow_nested_operators: bool = True,
        **kwargs: Any,
    ) -> None:
        if kwargs.pop("provide_context", None) is not None:
            registry.note_spelling(2, "provide_context=")
        # In Airflow run_as_user takes effect from default_args too, so it is refused there as well.
        inherited = {name: value for name, value in (default_args or {}).items() if name == "run_as_user"}
        if kwargs or inherited:
            refuse(f"{self.operator_name} {task_id!r}", inherited | kwargs, _REFUSED, self.argument_names())
        check_id(task_id, "task id")
        self.task_id = check_id(task_group.child_id(task_id), "task id") if task_group else task_id
        self.upstream_task_ids, self.downstream_task_ids = set(), set()
        self.params = ParamsDict(params)
        self.owner: str = owner or registry.defaults.get("owner", "airflow")
        self.trigger_rule = _trigger_rule(trigger_rule)
        self.retries = whole_number(registry.defaults.get("retries", 0) if retries is None else retries, "retries")
        retry_delay = registry.defaults.get("retry_delay_seconds", 300) if retry_delay is None else retry_delay
        self.retry_delay = duration(retry_delay, "retry_delay") or timedelta()
        self.retry_exponential_backoff = retry_exponential_backoff
        self.max_retry_delay = duration(max_retry_delay, "max_retry_delay")
        if not isinstance(execution_timeout, timedelta | None):
            raise DefinitionError(f"execution_timeout must be a timedelta, not {execution_timeout!r}")
        self.execution_timeout = execution_timeout
        self.start_date = aware(start_date, "start_date")
        self.end_date = aware(end_date, "end_date")
        self.depends_on_past = depends_on_past or wait_for_downstream
        self.ignore_first_depends_on_past = ignore_first_depends_on_past
        self.wait_for_past_depends_before_skipping = wait_for_past_depends_before_skipping
        self.wait_for_downstream = wait_for_downstream
        self.pool = pool or "default_pool"
        self.pool_slots = whole_number(pool_slots, "pool_slots", least=1)
        self.priority_weight = whole_number(priority_weight, "priority_weight", least=None)
        if weight_rule not in WeightRule:
            raise DefinitionError(f"weight_rule must be downstream, upstream or absolute, not {weight_rule!r}")
        self.weight_rule = weight_rule
        if task_concurrency is not None:
            registry.note_spelling(2, "task_concurrency=")
        self.max_active_tis_per_dag = max_active_tis_per_dag or task_concurrency
        self.max_active_tis_per_dagrun = max_active_tis_per_dagrun
        self.email, self.email_on_failure, self.email_on_retry = email, email_on_failure, email_on_retry
        self.sla = duration(sla, "sla")
        self.on_execute_callback = on_execute_callback
        self.on_success_callback = on_success_callback
        self.on_failure_callback = on_failure_callback
        self.on_retry_callback = on_retry_callback
        self.on_skipped_callback = on_skipped_callback
        self._pre_execute_hook, self._post_execute_hook = pre_execute, post_execute
        self.do_xcom_push, self.multiple_outputs = do_xcom_push, multiple_outputs
        self.map_index_template = map_index_template
        self.render_template_as_native_obj = render_template_as_native_obj
        self.inlets, self.outlets = as_list(inlets), as_list(outlets)
        self.executor_config = executor_config or {}
        # Not `pod`, which the Kubernetes provider's operators use for the Pod that they start.
        self.pod_settings = pod
        self._task_display_name, self._logger_name = task_display_name, logger_name
        self.doc, self.doc_md, self.doc_rst = doc, doc_md, doc_rst
        self.doc_json, self.doc_yaml = doc_json, doc_yaml
        self.queue, self.executor, self.allow_nested_operators = queue, executor, allow_nested_operators
        self.run_as_user = None
        if isinstance(self.template_fields, str):
            self.template_fields = [self.template_fields]
        self.task_group = task_group
        if self._stands_in:
            self.task_id, self._dag = task_id, dag
        elif dag is not None:
            dag.add_task(self)
        if registry.open_scopes and registry.open_scopes[-1].takes_new_tasks:
            registry.open_scopes[-1].add_task(self)

    def _constructed(self) -> None:
        if "task_id" not in vars(self):
            raise DefinitionError(f"{type(self).__name__}.__init__ must call super().__init__(**kwargs)")
        if not self._stands_in:
            self._is_constructed = True
            self.set_upstream(producers([getattr(self, field, None) for field in self.template_fields]))

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._is_constructed and name in self.template_fields:
            self.set_upstream(producers(value))

    def __repr__(self) -> str:
        return f"<Task({self.task_type}): {vars(self).get('task_id')}>"

    @classmethod
    def argument_names(cls) -> set[str]:
        """What its constructor, or that of any base class, takes by name."""
        inits = [vars(base)["__init__"] for base in cls.__mro__[:-1] if "__init__" in vars(base)]
        return {name for init in inits for name in list(named_arguments(init))[1:]} - {"context"}

    @classmethod
    def partial(cls, **kwargs: Any) -> OperatorPartial:
        """The arguments that all instances of a mapped task share."""
        from dagpod.sdk.mapping import OperatorPartial

        return OperatorPartial(cls, kwargs)

    @property
    def task_type(self) -> str:
        return type(self).__name__

    @property
    def operator_name(self) -> str:
        return getattr(self, "custom_operator_name", None) or self.task_type

    @property
    def task_display_name(self) -> str:
        return self._task_display_name or self.task_id

    @property
    def output(self) -> PlainXComArg:
        return PlainXComArg(self)

    def add_inlets(self, inlets: Iterable[Any]) -> None:
        self.inlets.extend(inlets)

    def add_outlets(self, outlets: Iterable[Any]) -> None:
        self.outlets.extend(outlets)

    def unmap(self, context: Any) -> BaseOperator:
        """The operator that runs this task instance."""
        return self

    def prepare_for_execution(self) -> BaseOperator:
        return copy.copy(self)

    def render_template_fields(self, context: Any, jinja_env: Any = None) -> None:
        self._is_constructed = False
        if templates.is_overridden(self, "prepare_template"):
            templates.Renderer(self, context, jinja_env).read_files(self)
            self.prepare_template()
        if templates.is_overridden(self, "_do_render_template_fields"):
            jinja_env = jinja_env or templates.Renderer(self, context).env
        self._do_render_template_fields(self, self.template_fields, context, jinja_env, set())

    def prepare_template(self) -> None:
        """May change the fields once their template files are read, and before they are rendered."""

    # Providers override these two, as the Kubernetes one does to render inside the parts of a Pod.
    def _do_render_template_fields(
        self, parent: Any, template_fields: Collection[str], context: Any, jinja_env: Any, seen_oids: set[int]
    ) -> None:
        templates.Renderer(self, context, jinja_env, seen_oids).fields(parent, template_fields)

    def _render_nested_template_fields(self, value: Any, context: Any, jinja_env: Any, seen_oids: set[int]) -> None:
        templates.Renderer(self, context, jinja_env, seen_oids).nested(value)

    def render_template(self, content: Any, context: Any, jinja_env: Any = None, seen_oids: Any = None) -> Any:
        return templates.render(content, context, self, jinja_env)

    def get_template_env(self) -> Any:
        return templates.environment(self.get_dag())

    def pre_execute(self, context: Any) -> Any:
        return self._pre_execute_hook and self._pre_execute_hook(context)

    def execute(self, context: Any) -> Any:
        raise NotImplementedError(f"{self.task_type} does not define execute()")

    def post_execute(self, context: Any, result: Any = None) -> Any:
        return self._post_execute_hook and self._post_execute_hook(context, result)

    def on_kill(self) -> None:
        """Stop whatever the task started elsewhere. It is called when a try is cancelled or runs too long."""

    def defer(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> NoReturn:
        raise TaskDeferred(trigger=trigger, method_name=method_name, kwargs=kwargs, timeout=timeout)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any], context: Any) -> Any:
        """Goes on after a deferral. Providers override it to tidy up when the trigger fails or times out."""
        if next_method == "__fail__":
            raise next_kwargs["cause"]
        return getattr(self, next_method)(context, **next_kwargs)

    @staticmethod
    def xcom_push(context: Any, key: str, value: Any) -> None:
        context["ti"].xcom_push(key=key, value=value)

    @staticmethod
    def xcom_pull(
        context: Any, task_ids: Any = None, dag_id: Any = None, key: str = XCOM_RETURN_KEY, **more: Any
    ) -> Any:
        return context["ti"].xcom_pull(task_ids=task_ids, dag_id=dag_id, key=key, **more)


def _trigger_rule(given: str) -> TriggerRule:
    if given not in TriggerRule:
        rules = ", ".join(rule for rule in TriggerRule if rule not in _OLD_RULES)
        raise DefinitionError(f"trigger_rule must be one of {rules}, not {given!r}")
    rule = TriggerRule(given)
    if rule in _OLD_RULES or rule is TriggerRule.ALL_DONE_MIN_ONE_SUCCESS:
        registry.note_spelling(2 if rule in _OLD_RULES else 3, f"the trigger rule {rule}")
    return _OLD_RULES.get(rule, rule)
