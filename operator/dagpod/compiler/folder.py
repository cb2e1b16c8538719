"""Which files of a DAG folder go into its bundle.

A bundle is readable in the cluster, so what usually holds secrets stays out, with what git
ignores and what can be made again. Links are followed, as Airflow follows them.
"""

import codecs
import os
import re
import stat
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from dagpod.compiler.problems import CompileError
from dagpod.sdk.loading import PLUGINS, plugins_folder
from dagpod.wire import limits
from dagpod.wire.bundle import File

_NEVER = re.compile(
    r"""\.(git|hg|svn|jj)
    | \.env([._-].*|rc)? | .*\.env | \.(ssh|aws|azure|kube|docker|gnupg|netrc|pgpass|pypirc|git-credentials)
    | \.(venv|tox|nox|direnv|pixi|terraform|idea|vscode|hypothesis|ipynb_checkpoints|DS_Store) | node_modules
    | __pycache__ | .*\.py[co] | \.(.*_)?cache | __MACOSX | \._.* | \..*\.sw[a-p] | .*~
    | \.\..+  # The inner workings of a mounted ConfigMap, whose files are linked from beside it.
    """,
    re.VERBOSE,
)

type _Rules = tuple[tuple[str, GitIgnoreSpec], ...]  # Each .gitignore above a path, with its folder.


@dataclass
class Folder:
    files: dict[str, File] = field(default_factory=dict)
    git_ignored: list[str] = field(default_factory=list)  # Files only, not what an ignored folder holds.


def read_folder(root: Path) -> Folder:
    """Refuses a folder over the limits before it reads any file."""
    folder = Folder()
    places = {"": root}
    if (plugins := plugins_folder(root)).parent != root:
        places[f"{PLUGINS}/"] = plugins
    found: dict[str, tuple[Path, os.stat_result]] = {}
    size = 0
    try:
        for prefix, top in places.items():
            walk = _Walk(top)
            for name, status in walk.files("", (), (top.resolve(),)):
                found[prefix + name] = top / name, status
                size += status.st_size
                if size > limits.BUNDLE_BYTES or len(found) > limits.BUNDLE_FILES:
                    raise too_large(root, {name: status.st_size for name, (_, status) in found.items()})
            folder.git_ignored += [prefix + name for name in walk.left_out]
        for name, (path, status) in found.items():
            folder.files[name] = File(name, path.read_bytes(), bool(status.st_mode & stat.S_IXUSR))
    except OSError as error:
        raise CompileError(f"{error.filename}: {error.strerror}") from None
    return folder


def too_large(root: Path, sizes: dict[str, int]) -> CompileError:
    if len(sizes) > limits.BUNDLE_FILES:
        excess = f"{limits.BUNDLE_FILES:,} files"
    else:
        largest = max(sizes, key=sizes.__getitem__)
        excess = f"{limits.BUNDLE_BYTES // limits.MIB} MiB ({largest} has {sizes[largest] / limits.MIB:.1f})"
    return CompileError(
        f"{root}: the folder holds more than {excess}, and all of it goes to the cluster. "
        "Give the DAGs a folder of their own, or list what tasks do not need in .gitignore"
    )


def text_lines(content: bytes) -> list[str]:
    """Decoded as file names are, since that is what they are matched against."""
    return [os.fsdecode(line) for line in content.removeprefix(codecs.BOM_UTF8).splitlines()]


def matches_glob(rules: _Rules, name: str) -> bool:
    """Whether git would ignore the path: the innermost file with a rule for it decides."""
    for base, patterns in reversed(rules):
        if (verdict := patterns.check_file(name.removeprefix(base)).include) is not None:
            return verdict
    return False


def glob_rules(lines: list[str]) -> GitIgnoreSpec:
    patterns = GitIgnoreSpec([])
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line])
        except ValueError, re.error:
            continue  # To git, a malformed pattern is one that matches nothing.
    return patterns


def _is_environment(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))


class _Walk:
    """Git alone knows the rules above the folder and what was added by force. The folder's own rules always hold."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._ignored = self._ask_git("--others", "--directory")
        if "./" in self._ignored:  # The whole folder is ignored, so it is no part of that repository.
            self._ignored = set()
        self._forced = self._ask_git("--cached")
        self._forced |= {f"{parent}/" for name in self._forced for parent in PurePosixPath(name).parents}
        self.left_out: list[str] = []

    def files(self, prefix: str, rules: _Rules, trail: tuple[Path, ...]) -> Iterator[tuple[str, os.stat_result]]:
        directory = self._top / prefix
        if (ignore_file := directory / ".gitignore").is_file():
            rules = (*rules, (prefix, glob_rules(text_lines(ignore_file.read_bytes()))))
        for path in sorted(directory.iterdir()):
            target = path.resolve() if path.is_symlink() else trail[-1] / path.name
            if _NEVER.fullmatch(path.name) or _NEVER.fullmatch(target.name):
                continue
            is_folder = path.is_dir()
            name = prefix + path.name + ("/" if is_folder else "")
            if name in self._ignored or (matches_glob(rules, name) and name not in self._forced):
                self.left_out += [] if is_folder else [name]
            elif path.is_file():
                yield name, path.stat()
            elif is_folder and not _is_environment(path) and not any(above.is_relative_to(target) for above in trail):
                yield from self.files(name, rules, (*trail, target))

    def _ask_git(self, *which: str) -> set[str]:
        # Git distrusts a checkout of another user's, as in most CI containers. Its Python is about to be run anyway.
        command = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "ls-files", "-z"]
        try:
            listed = subprocess.run(
                [*command, "--ignored", "--exclude-standard", *which], cwd=self._top, capture_output=True
            )
        except FileNotFoundError:
            return set()
        return set(os.fsdecode(listed.stdout).split("\0")[:-1])
