"""Variables, with the signatures of both Airflow 2 and 3. The environment comes before the backend."""

import json
import os
from contextlib import suppress
from typing import Any

from dagpod.sdk.exceptions import AirflowRuntimeError
from dagpod.sdk.runtime import backend
from dagpod.sdk.runtime.masking import mask_secret

_UNSET: Any = object()


class VariableNotFound(KeyError, AirflowRuntimeError):
    """Airflow 2 raises a KeyError and Airflow 3 an AirflowRuntimeError, so code may catch either."""

    def __str__(self) -> str:
        return str(self.args[0])


def mask_variable(key: str, text: str) -> None:
    mask_secret(text, key)
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError):
            mask_secret(json.loads(text), key)


class Variable:
    @classmethod
    def get(cls, key: str, default_var: Any = _UNSET, deserialize_json: bool = False, *, default: Any = _UNSET) -> Any:
        text = os.environ.get(backend.VARIABLE_PREFIX + key.upper())
        if text is None:
            text = backend.current().get_variable(key)
        if text is not None:
            mask_variable(key, text)
            return json.loads(text) if deserialize_json else text
        if default_var is _UNSET and default is _UNSET:
            raise VariableNotFound(f"Variable {key} does not exist")
        return default if default_var is _UNSET else default_var

    @classmethod
    def set(cls, key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        text = json.dumps(value, indent=2) if serialize_json else str(value)
        mask_variable(key, text)
        backend.current().set_variable(key, text, description)

    @classmethod
    def setdefault(cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False) -> Any:
        value = cls.get(key, None, deserialize_json)
        if value is not None:
            return value
        if default is None:
            raise ValueError(f"Variable {key} does not exist, and the default is None")
        cls.set(key, default, description, deserialize_json)
        return default

    @classmethod
    def update(cls, key: str, value: Any, serialize_json: bool = False) -> None:
        cls.get(key)
        cls.set(key, value, serialize_json=serialize_json)

    @classmethod
    def delete(cls, key: str) -> None:
        backend.current().set_variable(key, None, None)
