"""`airflow.configuration.conf`. There is no airflow.cfg, so it holds what AIRFLOW__SECTION__KEY variables give."""

import os
from collections.abc import Callable
from typing import Any

from dagpod.sdk.exceptions import AirflowConfigException
from dagpod.sdk.sentinel import NOTSET

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def _variable(section: str, key: str) -> str:
    return f"AIRFLOW__{section.replace('.', '_')}__{key}".upper()


def _getter(convert: Callable[[str], Any]) -> Callable[..., Any]:
    def get(self: object, section: str, key: str, fallback: Any = NOTSET) -> Any:
        name = _variable(section, key)
        if name not in os.environ:
            if fallback is NOTSET:
                raise AirflowConfigException(f"the setting [{section}] {key} has no value: set {name}")
            return fallback
        try:
            return convert(os.environ[name])
        except ValueError, KeyError:
            raise AirflowConfigException(f"{name} is not of the type that was asked for") from None

    return get


class Configuration:
    get = get_mandatory_value = _getter(str)
    getint = _getter(int)
    getfloat = _getter(float)
    getboolean = _getter(lambda text: _BOOLEANS[text.strip().lower()])
    getlist = _getter(lambda text: [item.strip() for item in text.split(",")])

    def has_option(self, section: str, option: str) -> bool:
        return _variable(section, option) in os.environ


conf = Configuration()
