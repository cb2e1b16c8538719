"""The calls of `dagpod.wire.sources`. Each waits out an operator that is away."""

import json
from pathlib import Path
from typing import Any

from dagpod.runner.client import Client
from dagpod.wire import sources


class Link:
    def __init__(self, url: str, token_file: Path) -> None:
        self._client = Client(url, token_file.read_text, sources.PREFIX)

    def call(self, name: str, message: object) -> Any:
        return json.loads(self._client.post(name, json.dumps(message).encode()))

    def lookup(self, keys: list[tuple[sources.Kind, str]]) -> sources.Found:
        found: sources.Found = self.call("lookup", sources.Lookup(keys=keys))
        return found
