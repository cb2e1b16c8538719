"""What the `import` and `export` commands share."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from http import HTTPStatus
from pathlib import Path

from dagpod.cli.client import Refusal
from dagpod.cli.options import Failure, option
from dagpod.cli.show import counted, printable, say
from dagpod.compiler.problems import CompileError

SOURCE = option("file", type=Path, metavar="FILE", help="JSON or, if its name says so, .yaml or .env")
TARGET = option("file", metavar="FILE", help="`-` for stdout")
_NOT_THE_ENTRYS_FAULT = (0, HTTPStatus.UNAUTHORIZED, HTTPStatus.SERVICE_UNAVAILABLE)


def read[T](reader: Callable[[Path], T], path: Path) -> T:
    try:
        return reader(path)
    except CompileError as error:
        raise Failure(str(error)) from None


def send_each[T](entries: Mapping[str, T], noun: str, send: Callable[[str, T], object]) -> int:
    """One entry's refusal does not stop the others. Returns the exit status."""
    refused = 0
    for name, entry in entries.items():
        try:
            send(name, entry)
        except Failure as failure:
            if isinstance(failure, Refusal) and failure.status in _NOT_THE_ENTRYS_FAULT:
                raise
            say(printable(f"error: {name}: {failure}"))
            refused += 1
    say(f"Imported {counted(len(entries) - refused, noun)}" + (f". Refused: {refused}." if refused else "."))
    return 1 if refused else 0


@contextmanager
def printing_to(file: str, count: int, noun: str) -> Iterator[None]:
    """A new file can be read by its owner alone, since it may hold secrets."""
    if file == "-":
        yield
        return
    try:
        with (
            open(file, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream,
            redirect_stdout(stream),
        ):
            yield
    except OSError as error:
        raise Failure(f"{file}: {error.strerror}") from None
    say(f"Exported {counted(count, noun)} to {file}.")
