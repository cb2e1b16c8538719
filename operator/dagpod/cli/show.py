"""Printing results as a table, JSON or YAML, and everything else to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

# Strings to PyYAML, but a truth value or a number to the parser in kubectl.
_MISREAD = re.compile(r"[yYnN]|[-+]?[.0-9][-+.0-9a-fA-FoOxX_]*")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def show(value: Any, form: str, rows: Sequence[Mapping[str, object]] | None = None) -> None:
    """A table is made of `rows` if they are given, or else of the value, which is then a list of dicts."""
    if form == "json":
        print(json.dumps(value, indent=2))
    elif form == "yaml":
        show_documents([value])
    else:
        for line in table(value if rows is None else rows):
            print(line)


def show_documents(documents: Iterable[object]) -> None:
    import yaml

    class Dumper(yaml.CSafeDumper):
        def ignore_aliases(self, data: object) -> bool:
            return True

    def represent_text(dumper: Dumper, text: str) -> yaml.Node:
        style = "|" if "\n" in text else "'" if _MISREAD.fullmatch(text) else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)

    Dumper.add_representer(str, represent_text)
    yaml.dump_all(documents, sys.stdout, Dumper, sort_keys=False, allow_unicode=True, explicit_start=True, width=120)


def table(rows: Sequence[Mapping[str, object]]) -> Iterator[str]:
    if not rows:
        return
    lines = [[key.upper() for key in rows[0]], *([printable(value) for value in row.values()] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()


def columns(rows: Iterable[Mapping[str, Any]], names: str) -> list[dict[str, object]]:
    """Some fields of each row, for a table. Times lose their fractions of a second, but for a logical date."""

    def cell(name: str, value: object) -> object:
        rounded = name.endswith(("start_date", "end_date", "_at", "timestamp")) and isinstance(value, str)
        return re.sub(r"\.\d+", "", str(value)) if rounded else value

    return [{name: cell(name, row[name]) for name in names.split()} for row in rows]


def printable(value: object) -> str:
    """One line, with nothing that a terminal would obey."""
    text = "" if value is None else str(value)
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)
