"""The context that templates and callables get: the names of both Airflow 2 and 3, each worked out when first read."""

import os
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from datetime import datetime, timedelta
from functools import partial
from importlib import import_module
from typing import Any

from dagpod.sdk.exceptions import AirflowException, AirflowNotFoundException
from dagpod.sdk.runtime import session, timezone
from dagpod.sdk.runtime.dagrun import DagRun
from dagpod.sdk.runtime.dates import FORMATS
from dagpod.sdk.runtime.instance import TaskInstance

_UNSET: Any = object()


class _Pending(partial[Any]):
    """A value that has not been read yet."""


class Context(MutableMapping[str, Any]):
    def __init__(self, values: Mapping[str, Any] | None = None, **more: Any) -> None:
        self._values: dict[str, Any] = {**(values._values if isinstance(values, Context) else values or {}), **more}

    def __getitem__(self, key: str) -> Any:
        if isinstance(value := self._values[key], _Pending):
            value = self._values[key] = value()
        return value

    def __setitem__(self, key: str, value: Any) -> None:
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Mapping[str, Any]) -> Context:
        return Context(self, **other)

    def copy(self) -> Context:
        return Context(self)

    __copy__ = copy

    def peek(self, key: str) -> Any:
        """The value if something has read it, or else None."""
        return None if isinstance(value := self._values.get(key), _Pending) else value


class _Accessor:
    """`var.value`, `var.json` and `conn`: a name is looked up when it is used as an attribute or a key."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def __getattr__(self, name: str) -> Any:
        # Jinja and Python probe objects for such names, and expect an AttributeError.
        if name.startswith("_") or name in ("jinja_pass_arg", "resolve", "template_fields"):
            raise AttributeError(name)
        return self._read(name)

    def get(self, name: str, default: Any = _UNSET, default_conn: Any = _UNSET) -> Any:
        try:
            return self._read(name)
        except KeyError, AirflowNotFoundException:
            if default is _UNSET and default_conn is _UNSET:
                raise
            return default_conn if default is _UNSET else default


def _variable(name: str, as_json: bool) -> Any:
    from dagpod.sdk.runtime.variable import Variable

    return Variable.get(name, deserialize_json=as_json)


def _connection(name: str) -> Any:
    from dagpod.sdk.runtime.connection import Connection

    return Connection.get(name)


def _made_by(module: str, name: str, *arguments: Any) -> Any:
    return getattr(import_module(module), name)(*arguments)


def _dates(run: DagRun) -> Iterator[tuple[str, Any]]:
    current: Any = session.current()
    logical = datetime.fromisoformat(run.record["logical_date"]).astimezone(timezone.utc_epoch().tzinfo)

    def neighbour(which: str) -> Any:
        return timezone.from_wire(current.neighbours[f"{which}_logical_date"])

    def last_success(field: str) -> Any:
        return timezone.from_wire((current.neighbours["previous_success"] or {}).get(field))

    for name, write in FORMATS.items():
        yield name, write(logical)
    for name in ("logical_date", "execution_date", "data_interval_start", "data_interval_end"):
        yield name, _Pending(getattr, run, name)
    for name in ("data_interval_start", "data_interval_end", "start_date", "end_date"):
        yield f"prev_{name}_success", _Pending(last_success, name)
    yield "prev_execution_date_success", _Pending(last_success, "logical_date")
    for prefix, which in (("prev", "previous"), ("next", "next")):
        yield f"{prefix}_execution_date", _Pending(neighbour, which)
        for name in ("ds", "ds_nodash"):
            yield f"{prefix}_{name}", _Pending(lambda name, which: FORMATS[name](neighbour(which)), name, which)
    for prefix, days in (("yesterday", -1), ("tomorrow", 1)):
        for name in ("ds", "ds_nodash"):
            yield f"{prefix}_{name}", FORMATS[name](logical + timedelta(days))


def params(run: DagRun, task: Any) -> Any:
    """The DAG's params, under the task's, under the run's conf."""
    if hasattr(run.dag, "params"):
        merged = (task or run.dag).params.copy()
        # The operator has checked conf against the DAG's params, and the library that does so is slow to import.
        shared = run.dag.params
        checked = all(name in shared and merged.get_param(name) is shared.get_param(name) for name in merged)
        merged.update(run.conf)
        return merged.dump() if checked else merged.validate()
    assignment = session.current().assignment
    defaults = {name: param.get("default") for name, param in assignment["workflow"]["params"].items()}
    return {**defaults, **(assignment["task"] or {}).get("params", {}), **run.conf}


def build(run: DagRun, ti: TaskInstance | None) -> Context:
    assignment = session.current().assignment
    task = ti and ti.task
    events = partial(_Pending, _made_by, "dagpod.sdk.runtime.events")
    context = Context(
        dict(_dates(run)),
        dag=run.dag,
        dag_run=run,
        run_id=run.run_id,
        params=_Pending(params, run, task),
        macros=_Pending(import_module, "dagpod.sdk.runtime.macros"),
        var={
            "value": _Accessor(partial(_variable, as_json=False)),
            "json": _Accessor(partial(_variable, as_json=True)),
        },
        conf=_Pending(lambda: import_module("dagpod.sdk.configuration").conf),
        conn=_Accessor(_connection),
        test_mode=False,
        triggering_asset_events=events("TriggeringEvents"),
        triggering_dataset_events=events("TriggeringEvents"),
    )
    if ti:
        context.update(
            ti=ti,
            task_instance=ti,
            task=task,
            task_instance_key_str=f"{ti.dag_id}__{ti.task_id}__{context['ds_nodash']}",
            try_number=ti.try_number,
            task_reschedule_count=assignment["launch_number"] - 1,
            expanded_ti_count=assignment["instance_count"] if ti.map_index >= 0 else None,
            map_index_template=getattr(task, "map_index_template", None),
            inlets=getattr(task, "inlets", []),
            outlets=getattr(task, "outlets", []),
            inlet_events=events("InletEvents", getattr(task, "inlets", [])),
            outlet_events=events("OutletEvents"),
        )
    return context


_current: Context | None = None


def make_current(context: Context) -> None:
    global _current
    _current = context


def get_current_context() -> Context:
    if _current is None:
        raise AirflowException("get_current_context() works only inside a running task")
    return _current


def context_merge(context: MutableMapping[str, Any], *args: Any, **kwargs: Any) -> None:
    context.update(*args, **kwargs)


AIRFLOW_VAR_NAME_FORMAT_MAPPING = {
    f"AIRFLOW_CONTEXT_{name.upper()}": {
        "default": f"airflow.ctx.{name}",
        "env_var_format": f"AIRFLOW_CTX_{name.upper()}",
    }
    for name in (
        "dag_id",
        "task_id",
        "logical_date",
        "execution_date",
        "try_number",
        "dag_run_id",
        "dag_owner",
        "dag_email",
    )
}


def context_to_airflow_vars(context: Mapping[str, Any], in_env_var_format: bool = False) -> dict[str, str]:
    """The AIRFLOW_CTX_* variables that a task's processes get."""
    ti, task = context["ti"], context["task"]
    values = {
        "dag_id": ti.dag_id,
        "task_id": ti.task_id,
        "dag_run_id": ti.run_id,
        "try_number": ti.try_number,
        "logical_date": ti.dag_run.record["logical_date"],
        "execution_date": ti.dag_run.record["logical_date"],
        "dag_owner": task.owner,
        "dag_email": task.email if isinstance(task.email, str) else ",".join(task.email or ()),
    }
    return {
        f"AIRFLOW_CTX_{name.upper()}" if in_env_var_format else f"airflow.ctx.{name}": str(value)
        for name, value in values.items()
        if value
    }


def export(context: Context) -> None:
    os.environ.update(context_to_airflow_vars(context, in_env_var_format=True))
