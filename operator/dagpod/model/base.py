"""The conventions that every resource's fields share."""

import json
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from dagpod.wire import limits

Id = Annotated[str, Field(min_length=1, max_length=limits.ID_LENGTH)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Positive = Annotated[int, Field(ge=1, le=1_000_000)]
Seconds = Annotated[float, Field(ge=0, le=10_000_000_000)]
Json = dict[str, Any]


class Model(BaseModel):
    """Immutable, camelCase on the wire, and strict about unknown fields. A field's docstring is its description."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )


def parse_json(text: bytes | bytearray) -> Any:
    """For text that a user wrote. It is refused unread if it could hold more values than memory has room for."""
    if sum(map(text.count, b",[{")) > limits.JSON_VALUES:
        raise ValueError(f"it has more than {limits.JSON_VALUES:,} commas and brackets")
    return json.loads(text)


def explain(error: ValidationError) -> str:
    """The first few problems, as one line for a person."""
    problems = []
    for problem in error.errors()[:3]:
        where = ".".join(map(str, problem["loc"]))
        what = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
