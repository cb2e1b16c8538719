"""How a command declares its arguments, and the arguments that many commands share."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

type Option = Callable[[argparse.ArgumentParser], object]
type Run = Callable[[argparse.Namespace], int | None]  # Returns the exit status, or None for 0.


class Failure(Exception):
    """The command cannot go on. The message is shown with no traceback, and the exit status is 1."""


@dataclass(frozen=True)
class Command:
    run: Run
    options: tuple[Option, ...]


def command(*options: Option) -> Callable[[Run], Command]:
    """The function's docstring becomes the description in the command's help."""
    return lambda run: Command(run, options)


def option(*flags: str, **settings: Any) -> Option:
    """Takes what `add_argument` takes."""
    return lambda parser: parser.add_argument(*flags, **settings)


def output(*formats: str) -> Option:
    """`-o`, with the first format as its default."""
    formats = formats or ("table", "json", "yaml")
    return option("-o", "--output", choices=formats, default=formats[0], help="the format (default: %(default)s)")


def cluster(parser: argparse.ArgumentParser) -> None:
    """These may also stand before the command, as with kubectl, so here they have no default."""
    unset = argparse.SUPPRESS
    parser.add_argument("-n", "--namespace", default=unset, help="the namespace (default: the context's)")
    parser.add_argument("--context", default=unset, help="the kubeconfig context (default: the current one)")
    parser.add_argument("--kubeconfig", default=unset, metavar="FILE", help="default: $KUBECONFIG or ~/.kube/config")


def time(text: str) -> datetime:
    """An argument's type. The result is naive if the text names no offset."""
    padded = re.sub(r"(?<=[-/ T])(\d)(?=[-/ T:]|$)", r"0\1", text.strip())
    try:
        return datetime.fromisoformat(padded.replace("/", "-"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time such as 2024-05-06 or 2024-05-06T09:30:00+02:00"
        ) from None


def positive(text: str) -> int:
    """An argument's type."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def json_object(text: str) -> dict[str, Any]:
    """An argument's type."""
    import json

    def refuse(constant: str) -> None:
        raise ValueError(f"JSON has no {constant}")

    try:
        value = json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError('expected a JSON object, such as {"name": "value"}')
    return value


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.PatternError as error:
        raise Failure(f"{text!r} is not a regular expression: {error}") from None
