"""Printing results as a table, JSON or YAML, and everything else to stderr."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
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
        _show_table(value if rows is None else rows)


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


def _show_table(rows: Sequence[Mapping[str, object]]) -> None:
    if not rows:
        return
    lines = [[key.upper() for key in rows[0]], *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: object) -> str:
    """One line, with nothing that a terminal would obey."""
    text = "" if value is None else str(value)
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)
