"""Params: values with a JSON Schema, which a run's conf can replace."""

import copy
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

from dagpod.sdk.exceptions import DefinitionError, ParamValidationError
from dagpod.sdk.sentinel import NOTSET


class Param:
    """Keyword arguments other than `description` make up its schema."""

    def __init__(self, default: Any = NOTSET, description: str | None = None, **kwargs: Any) -> None:
        self.value = default
        self.description = description
        self.schema: dict[str, Any] = kwargs.pop("schema", kwargs)

    @property
    def has_value(self) -> bool:
        return self.value is not NOTSET and self.value is not None

    def resolve(self, value: Any = NOTSET, suppress_exception: bool = False) -> Any:
        """Take `value` if there is one, and return the param's value once its schema accepts it."""
        value = self.value if value is NOTSET else value
        problem = "it has no default, and no value was given" if value is NOTSET else self._problem(value)
        if problem and suppress_exception:
            return None
        if problem:
            raise ParamValidationError(problem)
        self.value = value
        return value

    def dump(self) -> dict[str, Any]:
        value = None if self.value is NOTSET else self.value
        return {"value": value, "description": self.description, "schema": self.schema}

    def _problem(self, value: Any) -> str | None:
        if not self.schema:
            return None
        import jsonschema

        try:
            jsonschema.validate(value, self.schema, format_checker=jsonschema.FormatChecker())
        except jsonschema.ValidationError as error:
            return error.message
        except jsonschema.SchemaError as error:
            return f"its schema is not valid: {error.message}"
        return None


class ParamsDict(MutableMapping[str, Any]):
    """Reads as a dict of values, and keeps each one's Param. A plain value set over a Param keeps its schema."""

    def __init__(self, dict_obj: Mapping[str, Any] | None = None) -> None:
        self._params: dict[str, Param] = {}
        if not isinstance(dict_obj, Mapping | None):
            raise DefinitionError(f"params must be a dict, not {type(dict_obj).__name__}")
        self.update(dict_obj or {})

    def __getitem__(self, key: str) -> Any:
        return self._params[key].dump()["value"]

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(value, Param):
            # Params are shared between a DAG and its tasks, so one is replaced and never changed.
            old = self._params.get(key) or Param()
            value = Param(value, old.description, schema=old.schema)
        self._params[key] = value

    def __delitem__(self, key: str) -> None:
        del self._params[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __len__(self) -> int:
        return len(self._params)

    def __repr__(self) -> str:
        return repr(self.dump())

    def update(self, other: Any = (), /, **kwargs: Any) -> None:
        super().update(other._params if isinstance(other, ParamsDict) else other, **kwargs)

    def copy(self) -> ParamsDict:
        return ParamsDict(self)

    __copy__ = copy

    def get_param(self, key: str) -> Param:
        return self._params[key]

    def dump(self) -> dict[str, Any]:
        return dict(self)

    def validate(self) -> dict[str, Any]:
        """The values, once every schema accepts its own."""
        values = {}
        for key, param in self._params.items():
            try:
                values[key] = copy.copy(param).resolve()
            except ParamValidationError as error:
                raise ParamValidationError(f"Invalid input for param {key}: {error}") from None
        return values


class DagParam:
    """An argument of a `@dag` function: it stands for the value that the param has in a run."""

    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, context: Any) -> Any:
        conf = context["dag_run"].conf or {}
        return conf[self.name] if self.name in conf else context["params"][self.name]

    def __str__(self) -> str:
        return f"{{{{ params[{self.name!r}] }}}}"


def process_params(dag: Any, task: Any, conf: Mapping[str, Any] | None) -> dict[str, Any]:
    """The params that a task sees: a run's conf over the task's own, over the DAG's."""
    params = ParamsDict(dag.params)
    params.update(task.params if task else {})
    params.update(conf or {})
    return params.validate()
