"""What the check can find, and what that means for a file."""

from dataclasses import dataclass, field
from typing import Literal

type Kind = Literal["name", "package", "variable", "connection", "internal", "version", "files", "error", "warning"]
type Status = Literal["ready", "review", "setup", "change"]

STATUSES: tuple[Status, ...] = ("ready", "review", "setup", "change")  # Each is worse than the one before.


@dataclass(frozen=True)
class Finding:
    kind: Kind
    status: Status  # The best that its DAG file can have. `ready` makes it a mere note.
    problem: str
    fix: str | None = None
    subject: str | None = None  # The name, package, key or path that it is about.
    file: str = ""  # The DAG file, or a module that it imports.
    line: int | None = None


@dataclass
class Verdict:
    file: str
    dags: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def status(self) -> Status:
        return max((finding.status for finding in self.findings), key=STATUSES.index, default="ready")
