"""The small functions of `airflow.utils` that providers and DAG files call."""

import hashlib
import inspect
import os
import pkgutil
import random
import re
import signal
import string
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from dagpod.sdk.arguments import check_id
from dagpod.sdk.exceptions import AirflowException, AirflowTaskTimeout
from dagpod.sdk.sentinel import NOTSET

md5 = partial(hashlib.md5, usedforsecurity=False)


def is_arg_set(value: object) -> bool:
    return value is not NOTSET


def exactly_one(*values: object) -> bool:
    return sum(map(bool, values)) == 1


def at_most_one(*values: object) -> bool:
    return sum(bool(value) for value in values if is_arg_set(value)) <= 1


def is_container(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if is_container(value) else (value,)


def as_flattened_list[T](groups: Iterable[Iterable[T]]) -> list[T]:
    return [member for group in groups for member in group]


def chunks[T](items: Sequence[T], chunk_size: int) -> Iterator[Sequence[T]]:
    if chunk_size <= 0:
        raise ValueError(f"chunk_size must be above 0, not {chunk_size}")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def merge_dicts(dict1: Mapping[Any, Any], dict2: Mapping[Any, Any]) -> dict[Any, Any]:
    """The second wins, except that a dict in both is merged in turn."""
    return {**dict1} | {
        key: merge_dicts(dict1[key], value) if isinstance(value, dict) and isinstance(dict1.get(key), dict) else value
        for key, value in dict2.items()
    }


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Without None, at any depth. The mode `truthy` takes out all that is false, also what pruning has emptied."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be strict or truthy, not {mode!r}")

    def stays(member: object) -> bool:
        return member is not None if mode == "strict" else bool(member)

    if isinstance(val, dict):
        return {key: pruned for key, member in val.items() if stays(pruned := prune_dict(member, mode))}
    if isinstance(val, list):
        return [pruned for member in val if stays(pruned := prune_dict(member, mode))]
    return val


def convert_camel_to_snake(camel_str: str) -> str:
    return re.sub(r"(?!^)([A-Z]+)", r"_\1", camel_str).lower()


def to_boolean(text: str | None) -> bool:
    return (text or "").strip().lower() in ("on", "t", "true", "y", "yes", "1")


def get_random_string(length: int = 8, choices: str = string.ascii_letters + string.digits) -> str:
    return "".join(random.choices(choices, k=length))


def validate_key(k: str, max_length: int = 250) -> None:
    if len(check_id(k, "name")) > max_length:
        raise AirflowException(f"the name {k!r} is longer than {max_length} characters")


def import_string(dotted_path: str) -> Any:
    try:
        return pkgutil.resolve_name(":".join(dotted_path.rsplit(".", 1)))
    except (AttributeError, ValueError) as error:
        raise ImportError(f"cannot import {dotted_path}: {error}") from None


def qualname(thing: Any) -> str:
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}".removeprefix("builtins.")


def iter_namespace(package: ModuleType) -> Iterator[pkgutil.ModuleInfo]:
    return pkgutil.iter_modules(package.__path__, f"{package.__name__}.")


def is_async_callable(function: Any) -> bool:
    return inspect.iscoroutinefunction(inspect.unwrap(function))


def is_venv_installed() -> bool:
    """Virtual environments are made with the standard library, or with uv, which comes with dagpod."""
    return True


def get_components(principal: str | None) -> list[str] | None:
    """The service, the host and the realm of a Kerberos principal."""
    return re.split("[/@]", principal) if principal else None


def replace_hostname_pattern(components: Sequence[str], host: str | None = None) -> str:
    import socket

    service, _, realm = components
    return f"{service}/{(socket.getfqdn() if host in (None, '', '0.0.0.0') else str(host)).lower()}@{realm}"


def get_kerberos_principal(principal: str | None) -> str:
    from dagpod.sdk.configuration import conf

    return principal or str(conf.get("kerberos", "principal")).replace("_HOST", os.uname().nodename)


def renew_from_kt(principal: str | None, keytab: str, exit_on_fail: bool = True) -> int:
    """Gets a Kerberos ticket with the image's kinit."""
    import subprocess

    from dagpod.sdk.configuration import conf

    cache = conf.get("kerberos", "ccache")
    command = [conf.get("kerberos", "kinit_path"), "-k", "-t", keytab, "-c", cache, get_kerberos_principal(principal)]
    return subprocess.run(command, check=exit_on_fail).returncode


@contextmanager
def patch_environ(new_env_variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in new_env_variables}
    os.environ.update(new_env_variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def timeout(seconds: float = 1, error_message: str = "Timeout") -> Iterator[None]:
    """A process has one timer, and the task's execution_timeout may be using it: the earlier limit has it."""

    def expire(*_: object) -> NoReturn:
        raise AirflowTaskTimeout(error_message)

    outer, _ = signal.getitimer(signal.ITIMER_REAL)
    if 0 < outer <= seconds:
        yield
        return
    started, handler = time.monotonic(), signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        if outer:
            signal.setitimer(signal.ITIMER_REAL, max(outer - (time.monotonic() - started), 1e-6))
