"""Asking before a command destroys something."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence

from dagpod.cli.options import Failure, option
from dagpod.cli.show import say, table

YES = option("-y", "--yes", action="store_true", help="do not ask")
_SHOWN = 40


def confirm(args: Namespace, question: str, touched: Sequence[Mapping[str, object]] = ()) -> None:
    """Returns only if the answer is yes. With nobody to answer, it is no."""
    if args.yes:
        return
    for line in table(touched[:_SHOWN]):
        say(line)
    if len(touched) > _SHOWN:
        say(f"and {len(touched) - _SHOWN:,} more")
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer.endswith("\n") and sys.stdin.isatty()):
        say("")
    if answer.strip().lower() not in ("y", "yes"):
        raise Failure("nothing was changed" if answer else "nothing was changed: give -y to go on without asking")
