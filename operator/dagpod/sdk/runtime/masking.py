"""Keeps secrets out of logs and results.

Whatever reads a secret registers it here before handing it to the task. Every character of every
occurrence is hidden, also where two secrets overlap, and however a stream is cut into writes.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dagpod.wire.sensitive import MASK, is_sensitive

SHORTEST_SECRET = 3  # Anything shorter turns up all over a log by chance, and its masks would spell it out.


class Masker:
    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self.on_new: Callable[[str], None] = lambda secret: None

    def add(self, secret: str) -> None:
        if len(secret) >= SHORTEST_SECRET and secret not in self.secrets:
            self.on_new(secret)
            self.secrets.add(secret)

    def mask(self, text: str) -> str:
        return MaskedStream(self).feed(text, final=True)


class MaskedStream:
    """Masks text that comes in pieces. It holds back only an ending that could be the start of a secret."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._held = ""
        self._hidden = 0  # How much of the held text a mask that is already out stands for.

    def feed(self, piece: str, *, final: bool = False) -> str:
        text, secrets = self._held + piece, tuple(self._masker.secrets)
        cut = len(text) if final else min((_open_start(text, secret) for secret in secrets), default=len(text))
        parts: list[str] = []
        done = self._hidden
        for start, end in sorted(span for secret in secrets for span in _spans(text, secret) if span[0] < cut):
            if start >= done:
                parts += text[done:start], MASK
            done = max(done, end)
        parts.append(text[done:cut])
        self._held, self._hidden = text[cut:], max(done - cut, 0)
        return "".join(parts)


def _spans(text: str, secret: str) -> Iterator[tuple[int, int]]:
    start = -1
    while (start := text.find(secret, start + 1)) >= 0:
        yield start, start + len(secret)


def _open_start(text: str, secret: str) -> int:
    """Where the longest unfinished occurrence begins."""
    start = max(len(text) - len(secret), -1)
    while (start := text.find(secret[0], start + 1)) >= 0:
        if secret.startswith(text[start:]):
            return start
    return len(text)


masker = Masker()


def mask_secret(secret: Any, name: str | None = None) -> None:
    """Hide a value from now on. With a name, or in a dictionary, only what has a sensitive name is hidden."""
    if isinstance(secret, Mapping):
        for key, value in secret.items():
            mask_secret(value, name if is_sensitive(name) else str(key))
    elif isinstance(secret, list | tuple | set):
        for value in secret:
            mask_secret(value, name)
    elif isinstance(secret, str) and (name is None or is_sensitive(name)):
        for spelling in _spellings(secret):
            masker.add(spelling)


def _spellings(secret: str) -> set[str]:
    """The secret as it appears in a repr, in JSON, in a shell command and in a URI."""
    if len(secret) < SHORTEST_SECRET or (secret.isascii() and secret.isalnum()):
        return {secret}
    from urllib.parse import quote, quote_plus

    raw = secret.encode(errors="replace")
    return {
        *(secret, secret.strip(), repr(secret)[1:-1], repr(secret + '"')[1:-2], repr(raw)[2:-1]),
        *(json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1], secret.replace("'", "'\"'\"'")),
        *(quote(raw), quote(raw, safe=""), quote_plus(raw)),
    }


def redact(value: Any, name: str | None = None, max_depth: int | None = None) -> Any:
    """A copy without known secrets, and without the strings that have a sensitive name."""
    if max_depth is not None and max_depth < 0:
        return MASK
    deeper = None if max_depth is None else max_depth - 1
    if isinstance(value, str):
        return MASK if is_sensitive(name) else masker.mask(value)
    if isinstance(value, Mapping):
        return {redact(key): redact(item, name if is_sensitive(name) else key, deeper) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        items = [redact(item, name, deeper) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value
