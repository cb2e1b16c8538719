"""`task`, with each variant as an attribute, and the decorators that go on top of it."""

import functools
from collections.abc import Callable
from importlib import import_module
from typing import Any

from dagpod.sdk.decorators import kinds
from dagpod.sdk.decorators.base import TaskDecorator, task_decorator_factory
from dagpod.sdk.exceptions import AirflowSkipException, DefinitionError
from dagpod.sdk.scopes import Scope

type Condition = Callable[[Any], bool]


class TaskDecoratorCollection:
    def __call__(self, python_callable: Callable[..., Any] | None = None, **kwargs: Any) -> Any:
        return self.python(python_callable, **kwargs)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name in kinds.BASES:
            return functools.partial(task_decorator_factory, decorated_operator_class=kinds.operator_class(name))
        if not name.startswith("_") and (path := _provided().get(name)):
            module, _, function = path.rpartition(".")
            return getattr(import_module(module), function)  # type: ignore[no-any-return]
        raise AttributeError(f"there is no @task.{name}: install its provider, or use one of {', '.join(kinds.BASES)}")

    def run_if(self, condition: Condition, skip_message: str | None = None) -> Callable[[Any], TaskDecorator]:
        return self.skip_if(lambda context: not condition(context), skip_message)

    def skip_if(self, condition: Condition, skip_message: str | None = None) -> Callable[[Any], TaskDecorator]:
        def guard(decorated: Any) -> TaskDecorator:
            if not isinstance(decorated, TaskDecorator):
                raise DefinitionError("@task.run_if and @task.skip_if go above a @task")
            earlier = decorated.kwargs.get("pre_execute")

            def check(context: Any) -> None:
                if earlier:
                    earlier(context)
                if condition(context):
                    raise AirflowSkipException(skip_message or "Skipped by its run_if or skip_if condition")

            return decorated.override(pre_execute=check)

        return guard


task = TaskDecoratorCollection()


def setup(function: Any) -> TaskDecorator:
    decorated = _as_task(function)
    decorated.is_setup = True
    return decorated


def teardown(function: Any = None, *, on_failure_fail_dagrun: bool = False) -> Any:
    if function is None:
        return functools.partial(teardown, on_failure_fail_dagrun=on_failure_fail_dagrun)
    decorated = _as_task(function)
    decorated.is_teardown, decorated.on_failure_fail_dagrun = True, on_failure_fail_dagrun
    return decorated


context_wrapper = Scope


def _as_task(function: Any) -> TaskDecorator:
    if isinstance(function, TaskDecorator):
        return function
    if hasattr(function, "expand"):
        raise DefinitionError("a group cannot be a setup or a teardown")
    return TaskDecorator(function, kinds.operator_class("python"))


def _provided() -> dict[str, str]:
    """The import path of each decorator that an installed provider declares."""
    from dagpod.sdk.providers.manager import entries

    return {entry["name"]: entry["class-name"] for _, entry in entries("task-decorators")}
