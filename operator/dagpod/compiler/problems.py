"""What the compiler tells a person about their files."""

from dataclasses import dataclass
from pathlib import Path


class CompileError(Exception):
    """Nothing in the folder can be compiled. The message names the file and the cause."""


@dataclass(frozen=True)
class Problem:
    file: str  # Relative to the DAG folder.
    line: int | None
    message: str

    def place(self, root: Path) -> str:
        return f"{root / self.file}:{self.line}" if self.line else str(root / self.file)
