"""What runs a task: nothing, Bash alone, any image, or Python that imports the DAG file again.

Airflow imports the file for every task, so a command built from the clock or a Variable is fresh. `python`
does the same, and is always right. The other kinds are chosen only where they cannot give another result.
"""

import os
import re
from typing import Any

from dagpod.compiler.source import NotLiteral, keywords_of, source_of
from dagpod.compiler.values import Json, as_json, without_defaults
from dagpod.sdk import registry
from dagpod.sdk.baseoperator import BaseOperator
from dagpod.sdk.dag import DAG
from dagpod.sdk.exceptions import DefinitionError
from dagpod.sdk.operators.bash import BashOperator
from dagpod.sdk.operators.container import ContainerOperator
from dagpod.sdk.operators.empty import EmptyOperator
from dagpod.sdk.runtime import macros
from dagpod.wire.fields import problem

_HOOKS = ("on_execute_callback", "on_success_callback", "_pre_execute_hook", "_post_execute_hook")
_LATE_CALLBACKS = ("on_failure_callback", "on_retry_callback", "on_skipped_callback")
_DAG_TEMPLATE_SETTINGS = (
    *("user_defined_macros", "user_defined_filters", "jinja_environment_kwargs", "template_undefined"),
    "render_template_as_native_obj",
)
_BASH_DEFAULTS = {"bash_command": None, "env": None, "cwd": None, "append_env": False}
_BASH_ARGUMENTS = {*_BASH_DEFAULTS, "skip_on_exit_code", "skip_exit_code"}
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_NEEDS_FILE = re.compile(
    r"\bdag\b(?!\.dag_id\b)|\btask\b(?!\.task_id\b)|(?<!\.)\bconf\b|\b(in|out)let(s|_events)\b"
    r"|^\{%[-+\s]*(include|import|from|extends)\b"
)


class Kinds:
    def __init__(self, dag: DAG, file: str) -> None:
        self._file, self._mapped_over = file, dag.mapped_over()
        # A command inherits what the file, or anything that it imports, puts in the environment.
        self._allows_bash = dict(os.environ) == registry.environment and not any(
            getattr(dag, setting) for setting in _DAG_TEMPLATE_SETTINGS
        )

    def fields(self, task: BaseOperator) -> Json:
        operator_class = getattr(task, "operator_class", type(task))
        has_hooks = any(getattr(task, hook) for hook in _HOOKS)
        if issubclass(operator_class, ContainerOperator):
            return {"container": _container(task, has_hooks)}
        if has_hooks or task.task_id in self._mapped_over:
            return {"kind": "python"}
        methods = ("execute", "pre_execute", "post_execute")
        does_nothing = all(getattr(operator_class, method) is getattr(EmptyOperator, method) for method in methods)
        # Airflow marks any EmptyOperator successful without running it, unless it has outlets.
        if does_nothing or (issubclass(operator_class, EmptyOperator) and not task.outlets):
            return {"kind": "empty"}
        if self._allows_bash and type(task) is BashOperator and _is_plain(task, self._file):
            return _bash(task)
        return {"kind": "python"}


def _container(task: Any, has_hooks: bool) -> Json:
    if task.is_mapped or type(task).execute is not ContainerOperator.execute:
        raise DefinitionError("a ContainerOperator runs no Python, so it cannot be mapped or have its own execute()")
    if has_hooks or task.on_skipped_callback:
        raise DefinitionError("a ContainerOperator runs no Python, so it can have only failure and retry callbacks")
    for text in (task.image, *(task.command or ()), *(task.args or ()), *task.env.values()):
        if not isinstance(text, str):
            raise DefinitionError(f"a container's image, command, args and env hold only strings, not {text!r}")
        if found := problem(text):
            raise DefinitionError(found)
    fields = {"image": task.image, "command": task.command, "args": task.args, "env": task.env}
    return without_defaults(
        as_json(fields) | {"skipExitCodes": task.skip_on_exit_code}, {"env": {}, "skipExitCodes": []}
    )


def _bash(task: Any) -> Json:
    fields = {
        "command": task.bash_command,
        "env": task.env,
        "appendEnv": bool(task.append_env),
        "cwd": task.cwd,
        "skipExitCodes": sorted(task.skip_on_exit_code),
        "pushOutput": bool(task.do_xcom_push),
    }
    bash = without_defaults(fields, {"appendEnv": False, "skipExitCodes": [99], "pushOutput": True})
    if not _uses_params(task):
        return {"bash": bash}
    inherited = task.dag.params
    own = {key: value for key, value in task.params.items() if key not in inherited or inherited[key] != value}
    return {"bash": bash, "params": as_json(own)}


def _is_plain(task: Any, file: str) -> bool:
    """Whether a Bash task needs nothing from its file."""
    if (
        task.mapped_group
        or task.output_processor
        or task.multiple_outputs
        or task.render_template_as_native_obj
        or task.output_encoding.lower() not in ("utf-8", "utf8")
        or any(getattr(task, callback) for callback in _LATE_CALLBACKS)
        or any(source_of(name).changes_environment for name in (file, task.made_by.filename))
        or not _arguments_are_literal(task)
    ):
        return False
    texts = _templates(task)
    if not all(isinstance(text, str) and not text.endswith(tuple(task.template_ext)) for text in texts):
        return False
    for tag in (tag for text in texts for tag in _TAG.findall(text)):
        # An XCom may be an object of a class that the file defines, and a macro may come from a plugin.
        if _NEEDS_FILE.search(tag) or ("xcom_pull" in tag and source_of(file).defines_classes):
            return False
        if not all(name in macros.__all__ for name in re.findall(r"\bmacros\.(\w+)", tag)):
            return False
    return not _uses_params(task) or _params_are_literal(task)


def _templates(task: Any) -> list[Any]:
    return [task.bash_command, *(task.env or {}).values(), task.cwd or ""]


def _uses_params(task: Any) -> bool:
    return any("params" in tag for text in _templates(task) for tag in _TAG.findall(text))


def _arguments_are_literal(task: Any) -> bool:
    source, written = source_of(task.made_by.filename), keywords_of(task.made_by)
    inherited = task.dag.default_args.keys() | task.task_group.default_args.keys()
    if written.keys() & {None, "default_args"} or (inherited | source.changed) & _BASH_ARGUMENTS:
        return False
    try:
        typed = _BASH_DEFAULTS | {name: source.literal(written[name]) for name in written.keys() & _BASH_ARGUMENTS}
    except NotLiteral:
        return False
    return all(typed[name] == getattr(task, name) for name in _BASH_DEFAULTS)


def _params_are_literal(task: Any) -> bool:
    def typed(owner: DAG | BaseOperator) -> Any:
        written = keywords_of(owner.made_by)
        return source_of(owner.made_by.filename).literal(written["params"]) if "params" in written else {}

    try:
        shared, own = typed(task.dag) or {}, typed(task) or {}
        # Only the Pod's Python can check a conf against a schema of the task's own.
        checked = any(task.params.get_param(key).schema for key in own)
        return not checked and as_json(shared) == task.dag.params.dump() and as_json(shared | own) == task.params.dump()
    except NotLiteral, TypeError, ValueError:
        return False
