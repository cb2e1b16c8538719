"""What a DagSource's Pod and the operator say to each other.

Each call is a POST of JSON to PREFIX/NAME with the Pod's token, and may be repeated:

    fetched   Fetched -> the latest request to sync, or ""
    lookup    Lookup -> Found
    missing   a list of chunks' digests -> those that are not stored
    chunk     a DagBundle's spec
    compiled  Compiled
"""

import hashlib
import json
from typing import Any, Literal, TypedDict

from dagpod.wire.names import GROUP

PREFIX = "/source/v1"
SETTINGS_VARIABLE = "DAGPOD_SOURCE"

SOURCE_LABEL = f"{GROUP}/source"  # On a source's Workflows and on its Pod.
SYNC_ANNOTATION = f"{GROUP}/sync"  # A new value is a request to look now.
PRUNE_ANNOTATION = f"{GROUP}/prune"  # Confirms the prune whose token it holds.
ALL_FILES = "all-"  # A request that starts so has every file imported again.


class Settings(TypedDict):
    url: str
    ref: str
    path: str
    seconds: float
    shared: str  # The folder that both containers mount.
    credentials: str | None  # Where the git container finds the Secret.
    environment: str  # The fingerprint of the [pod] table that this Pod was made for.


class Fetched(TypedDict):
    request: str  # The latest that was known when git was asked.
    commit: str | None
    error: str | None
    pod: dict[str, Any] | None  # dagpod.toml's [pod], or None if that cannot be read.


type Kind = Literal["variable", "connection"]


class Lookup(TypedDict):
    keys: list[tuple[Kind, str]]


class Found(TypedDict):
    values: list[str | None]
    compiled: str | None  # The fingerprint of the last Compiled that the operator has.


class FileError(TypedDict):
    file: str
    line: int | None
    message: str


class Compiled(TypedDict):
    request: str
    commit: str
    failure: str | None  # Why nothing could be compiled.
    specs: list[dict[str, Any]]  # Of Workflows.
    errors: list[FileError]
    defined: list[str]  # Every DAG id that a file made, also one that two files claim.
    unread: list[str]  # Python files that do not look like DAG files.


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]
