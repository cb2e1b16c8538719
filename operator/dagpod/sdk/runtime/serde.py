"""Values to JSON and back, for XComs and deferred arguments. Nothing is pickled.

Plain JSON stays as it is. Anything else becomes `{"$dagpod": kind, "value": ...}`, as does a
dictionary that itself has that key. Reading builds only classes that declare their data:
dataclasses, attrs classes, Pydantic models, and those with `serialize` and `deserialize`.
"""

import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from enum import Enum
from importlib import import_module
from typing import Any

from dagpod.wire import limits

TAG = "$dagpod"
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_WRITTEN_AS_TEXT = {"Decimal": "decimal", "UUID": "uuid"}


def dumps(value: Any, version: int = 3) -> str:
    """Airflow 2 keeps a tuple only at the top, or inside something else that JSON lacks."""
    plain = encode(value, keep_tuples=version > 2 or isinstance(value, tuple))
    text = json.dumps(plain, separators=(",", ":"), ensure_ascii=False)
    data = text.encode(errors="backslashreplace")  # Which is also JSON's way to write a lone surrogate.
    if len(data) > limits.XCOM_BYTES:
        raise ValueError(
            f"an XCom of {len(data) / limits.MIB:.1f} MiB is over the limit of {limits.XCOM_BYTES // limits.MIB} MiB:"
            " store the data elsewhere and pass its address"
        )
    return data.decode()


def encode(value: Any, keep_tuples: bool = True) -> Any:
    if isinstance(value, Enum):
        return encode(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else _tagged("float", str(value))
    if isinstance(value, list) or (isinstance(value, tuple) and not keep_tuples) or is_lazy_sequence(value):
        return [encode(item, keep_tuples) for item in value]
    if isinstance(value, Mapping):
        items = {_key(key): encode(item, keep_tuples) for key, item in value.items()}
        return _tagged("dict", [list(pair) for pair in items.items()]) if TAG in items else items
    for kind, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return _tagged(kind, [encode(item) for item in value])
    return _encode_time(value) or _encode_object(value)


def is_lazy_sequence(value: object) -> bool:
    """Whether it stands for a list, as the values of a mapped task do."""
    return isinstance(value, Sequence) and type(value).__module__.startswith("dagpod.")


def _tagged(kind: str, value: Any, **details: Any) -> dict[str, Any]:
    return {TAG: kind, "value": value, **{name: detail for name, detail in details.items() if detail}}


def _key(key: Any) -> str:
    plain = key.value if isinstance(key, Enum) else key
    return json.dumps(plain) if plain is None or isinstance(plain, bool) else str(plain)


def _encode_time(value: Any) -> dict[str, Any] | None:
    pendulum = type(value).__module__.startswith("pendulum")
    if isinstance(value, datetime):
        zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
        return _tagged("datetime", value.isoformat(), zone=zone, pendulum=pendulum)
    if isinstance(value, date | time):
        return _tagged("date" if isinstance(value, date) else "time", value.isoformat(), pendulum=pendulum)
    if isinstance(value, timedelta):
        exact = timedelta.__add__(timedelta(), value)  # pendulum's Duration gives its fields other meanings.
        return _tagged("timedelta", [exact.days, exact.seconds, exact.microseconds])
    return None


def _encode_object(value: Any) -> Any:
    cls = type(value)
    package = cls.__module__.partition(".")[0]
    if _WRITTEN_AS_TEXT.get(cls.__name__) == package:
        return _tagged(cls.__name__, str(value))
    if package == "numpy" and isinstance(value, sys.modules["numpy"].generic):
        return encode(value.item())
    if package == "pandas" and cls.__name__ == "DataFrame":
        return _tagged("DataFrame", value.to_parquet().hex())
    if hasattr(cls, "serialize") and hasattr(cls, "deserialize"):
        data = value.serialize()
    elif hasattr(cls, "model_dump"):
        data = value.model_dump(mode="json", by_alias=True)
    elif (fields := _fields(cls)) is not None:
        data = {name: getattr(value, name) for name in fields}
    else:
        raise TypeError(
            f"a {cls.__qualname__} cannot be an XCom: use JSON values, dates, sets, Decimals, a dataclass,"
            " or a class with serialize() and deserialize()"
        )
    version = getattr(cls, "__version__", 0)
    return _tagged("object", encode(data), type=f"{cls.__module__}:{cls.__qualname__}", version=version)


def _fields(cls: type) -> dict[str, str] | None:
    """The attributes that a dataclass or an attrs class is made from, and the argument that sets each."""
    if hasattr(cls, "__dataclass_fields__"):
        import dataclasses

        return {field.name: field.name for field in dataclasses.fields(cls) if field.init}
    if hasattr(cls, "__attrs_attrs__"):
        return {field.name: field.alias for field in cls.__attrs_attrs__ if field.init}
    return None


def decode(plain: Any) -> Any:
    if isinstance(plain, list):
        return [decode(item) for item in plain]
    if not isinstance(plain, dict):
        return plain
    if TAG not in plain:
        return {key: decode(item) for key, item in plain.items()}
    kind, value = plain[TAG], decode(plain["value"])
    if kind == "object":
        return _decode_object(plain["type"], value, plain.get("version", 0))
    if kind in _WRITTEN_AS_TEXT:
        return getattr(import_module(_WRITTEN_AS_TEXT[kind]), kind)(value)
    value = _READERS[kind](value)
    if "zone" in plain:
        value = value.astimezone(import_module("zoneinfo").ZoneInfo(plain["zone"]))
    return import_module("pendulum").instance(value, tz=None) if "pendulum" in plain else value


def _decode_object(name: str, data: Any, version: int) -> Any:
    """Where the class is out of reach, as in a `bash` task, its data stands in for the object."""
    from pkgutil import resolve_name

    try:
        cls = resolve_name(name)
    except ImportError, AttributeError, ValueError:
        return data
    if hasattr(cls, "serialize") and hasattr(cls, "deserialize"):
        return cls.deserialize(data, version)
    if hasattr(cls, "model_dump"):
        return cls.model_validate(data)
    if (fields := _fields(cls)) is None:
        raise TypeError(f"an XCom names {name}, which is not a class that XComs can hold")
    return cls(**{fields[field]: item for field, item in data.items() if field in fields})


_READERS: dict[str, Callable[[Any], Any]] = {
    **_COLLECTIONS,
    "dict": dict,
    "float": float,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "timedelta": lambda parts: timedelta(*parts),
    "DataFrame": lambda text: import_module("pandas").read_parquet(import_module("io").BytesIO(bytes.fromhex(text))),
}
