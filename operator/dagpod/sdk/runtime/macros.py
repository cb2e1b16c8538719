"""`macros` in templates."""

import json
import time
import uuid
from datetime import date, datetime, timedelta
from random import random
from typing import Any

import dateutil.parser
import dateutil.relativedelta
import dateutil.rrule
import dateutil.tz

__all__ = [
    "datetime",
    "datetime_diff_for_humans",
    "dateutil",
    "ds_add",
    "ds_format",
    "ds_format_locale",
    "json",
    "random",
    "time",
    "timedelta",
    "uuid",
]


def __getattr__(name: str) -> Any:
    if name == "yaml":
        import yaml

        return yaml
    if not name.startswith("_"):
        from dagpod.sdk import plugins

        if added := plugins.find("macros", name):
            return added
    raise AttributeError(f"there is no macro {name!r}")


def ds_add(ds: str, days: int) -> str:
    return (date.strptime(str(ds), "%Y-%m-%d") + timedelta(days=days)).isoformat() if days else str(ds)


def ds_format(ds: str, input_format: str, output_format: str) -> str:
    return datetime.strptime(str(ds), input_format).strftime(output_format)


def ds_format_locale(ds: str, input_format: str, output_format: str, locale: Any = None) -> str:
    """`output_format` is a pattern of Babel, which the task's image must hold."""
    from babel.dates import format_datetime  # type: ignore[import-not-found]

    return str(format_datetime(datetime.strptime(str(ds), input_format), output_format, locale=locale or "en_US"))


def datetime_diff_for_humans(dt: datetime, since: Any = None) -> str:
    import pendulum

    return pendulum.instance(dt).diff_for_humans(since)
