"""The answer to an id that names nothing."""

import difflib
from collections.abc import Iterable

from dagpod.model.errors import NotFound


def not_found(problem: object, typed: str, known: Iterable[str]) -> NotFound:
    by_lower = {name.lower(): name for name in reversed(list(known))}
    close = difflib.get_close_matches(typed.lower()[:250], by_lower, n=1)
    return NotFound(f"{problem}. Did you mean {by_lower[close[0]]!r}?" if close else str(problem))
