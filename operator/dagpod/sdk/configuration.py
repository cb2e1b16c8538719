"""`airflow.configuration.conf`. There is no airflow.cfg.

A setting comes from its AIRFLOW__SECTION__KEY variable, else from the few defaults here, else from the caller's
fallback, else from the default that an installed provider declares.
"""

import json
import os
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from dagpod.sdk import registry
from dagpod.sdk.exceptions import AirflowConfigException
from dagpod.sdk.providers.manager import installed
from dagpod.sdk.sentinel import NOTSET

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def _variable(section: str, key: str) -> str:
    return f"AIRFLOW__{section.replace('.', '_')}__{key}".upper()


def _own_defaults() -> dict[str, dict[str, str]]:
    return {
        "api": {"base_url": "http://localhost:8080"},
        "core": {
            "dags_folder": registry.dags_folder,
            "plugins_folder": registry.plugins_folder,
            "default_timezone": registry.time_zone(),
            "executor": "KubernetesExecutor",
            "security": "",
            "unit_test_mode": "False",
        },
        "email": {"email_conn_id": "smtp_default", "ssl_context": "default"},
        "kerberos": {"ccache": "/tmp/airflow_krb5_ccache", "kinit_path": "kinit", "principal": "airflow"},
        "operators": {"default_deferrable": "False", "default_queue": "default"},
        "webserver": {"base_url": "http://localhost:8080"},
    }


def _text(section: str, key: str, *, ask_providers: bool) -> str | None:
    section, key = section.lower(), key.lower()
    text = os.environ.get(_variable(section, key), _own_defaults().get(section, {}).get(key))
    if text is None and ask_providers:
        sections = (info.data.get("config", {}).get(section, {}) for info in installed().values())
        declared = (each["options"][key] for each in sections if key in each.get("options", ()))
        return next((option.get("default") or "" for option in declared), None)
    return text


def _getter(convert: Callable[[str], Any]) -> Callable[..., Any]:
    def get(self: object, section: str, key: str, fallback: Any = NOTSET, team_name: None = None) -> Any:
        name = _variable(section, key)
        if (text := _text(section, key, ask_providers=fallback is NOTSET)) is None:
            if fallback is NOTSET:
                raise AirflowConfigException(f"the setting [{section}] {key} has no value: set {name}")
            return fallback
        try:
            return convert(text)
        except ValueError, KeyError, ImportError, AttributeError:
            raise AirflowConfigException(f"{name} is not of the type that was asked for") from None

    return get


class Configuration:
    get = get_mandatory_value = _getter(str)
    getint = _getter(int)
    getfloat = _getter(float)
    getboolean = _getter(lambda text: _BOOLEANS[text.strip().lower()])
    getlist = _getter(lambda text: [item.strip() for item in text.split(",")])
    getjson = _getter(lambda text: json.loads(text or "null"))
    getimport = _getter(lambda text: resolve_name(text) if text else None)

    def has_option(self, section: str, option: str) -> bool:
        return _text(section, option, ask_providers=True) is not None


conf = Configuration()
