"""The spec and the status of a DagSource."""

import re

from pydantic import Field, field_validator

from dagpod.model.base import Model
from dagpod.model.resources import Status

LISTED_ERRORS = 50

# Git takes a word that starts with a dash for an option, and `helper::address` for a program to run.
# A password has no place in an address, which statuses, logs and process lists show.
_USER = r"([A-Za-z0-9_][-A-Za-z0-9_.+]*@)"
_HOST = r"([A-Za-z0-9][-A-Za-z0-9_.]*|\[[0-9A-Fa-f:.]+\])"
_PATH = r"[^\x00-\x1f\x7f?#]*"
URL = rf"^(((https?|git)://|ssh://{_USER}?){_HOST}(:[0-9]+)?/{_PATH}|{_USER}{_HOST}:[A-Za-z0-9_./~]{_PATH})$"
_REF = r"^[^-+\x00-\x20\x7f~^:?*\[\\][^\x00-\x20\x7f~^:?*\[\\]*$"
_UNITS = {"s": 1, "m": 60, "h": 3600}


class SecretRef(Model):
    """A Secret in the same namespace."""

    name: str = Field(min_length=1, max_length=253)
    """Its name."""


class DagSourceSpec(Model):
    """A folder of DAG files in a git repository, which the operator keeps in force as Workflows."""

    url: str = Field(max_length=2000)
    """The repository: https://, http://, ssh://, git:// or user@host:path. A password or token goes in secretRef."""
    ref: str = Field(default="HEAD", max_length=255, pattern=_REF)
    """A branch, a tag or a whole commit id. HEAD is the repository's default branch."""
    path: str = Field(default=".", max_length=1000, pattern=r"^[^\x00-\x1f]*$")
    """The DAG folder in the repository."""
    interval: str = Field(default="1m", pattern=r"^([1-9][0-9]{0,5}[hms])([0-9]{1,6}[ms]){0,2}$")
    """How often to look for a new commit, such as 30s or 5m."""
    secret_ref: SecretRef | None = None
    """Credentials: username and password, or ssh-privatekey and known_hosts; ca.crt for a private authority."""
    image: str | None = Field(default=None, min_length=1)
    """The image in which the files are compiled and their tasks run, in place of the one in dagpod.toml."""
    start_paused: bool = False
    """Pause each Workflow when the operator first sees it."""

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        """Not a `pattern`, with which the API server would quote a refused URL and its password."""
        if not re.fullmatch(URL, url):
            raise ValueError("it is not an address of a git server, or holds credentials")
        return url

    @property
    def seconds(self) -> int:
        return sum(int(count) * _UNITS[unit] for count, unit in re.findall(r"(\d+)(\w)", self.interval))


class FileProblem(Model):
    """Why a file's latest version is not in force."""

    file: str
    """Its path in the DAG folder."""
    line: int | None = None
    """The line at fault."""
    message: str
    """The cause."""


class DagSourceStatus(Status):
    """What the operator has observed. Ready says that all of the latest commit is in force."""

    commit: str | None = None
    """The commit in force. A file that fails in it keeps its last good version."""
    workflows: int | None = None
    """How many Workflows it has."""
    error_count: int | None = None
    """How many errors its files have."""
    errors: list[FileProblem] = Field(default=[], max_length=LISTED_ERRORS)
    """The first of them. The table import_error has them all."""
    prune_token: str | None = None
    """While a prune waits: the value of the annotation dagpod.dev/prune that confirms it."""
    last_request: str | None = None
    """The value of the annotation dagpod.dev/sync that this status answers."""
