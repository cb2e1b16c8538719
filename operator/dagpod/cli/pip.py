"""`dagpod pip install`: uv's installer, with Airflow itself left out. It runs in task images, so with no extra."""

import json
import re
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from importlib.metadata import requires
from pathlib import Path

from dagpod.cli.options import Failure, command, option
from dagpod.sdk.airflow_paths.packages import PREFIX, package_of_extra

# The SDK takes the place of these.
AIRFLOW = ("apache-airflow", "apache-airflow-core", "apache-airflow-task-sdk", f"{PREFIX}standard")
# What providers import without asking for it, since Airflow always brought it.
ASSUMED = ("deprecated", "dill", "lazy-object-proxy", "packaging", "python-slugify", "requests", "tabulate", "tenacity")
_ASSUME_SQLALCHEMY = {"apache-airflow", f"{PREFIX}cncf-kubernetes", f"{PREFIX}common-sql"}
# Providers that DAG files import without anyone having asked for them, for the same reason.
_PREINSTALLED = tuple(PREFIX + name for name in ("common-sql", "ftp", "http", "imap", "smtp", "sqlite"))

_REQUIREMENT = re.compile(r"(?P<name>[\w.-]+)\s*(?:\[(?P<extras>[^]]*)\])?")
_INCLUDE = re.compile(r"(?:-r|--requirements?)[\s=]*(?P<file>\S.*)")


def _lines(file: Path, seen: set[Path]) -> Iterator[str]:
    """The requirements in a file and in those that it includes. uv reads them again, and reports their faults."""
    if file.resolve() in seen or not file.is_file():
        return
    seen.add(file.resolve())
    data = file.read_bytes()
    for line in data.decode(json.detect_encoding(data), "replace").splitlines():
        line = line.partition("#")[0].strip()
        if included := _INCLUDE.fullmatch(line):
            yield from _lines(file.parent / included["file"].strip("'\""), seen)
        else:
            yield line


def additions(requirements: list[str]) -> tuple[list[str], list[str]]:
    """What must be installed besides these for want of Airflow, and those of Airflow's extras that are left out."""
    names: set[str] = set()
    added: set[str] = set()
    skipped = []
    for found in filter(None, map(_REQUIREMENT.match, requirements)):
        names.add(name := re.sub(r"[-_.]+", "-", found["name"]).lower())
        for extra in re.findall(r"[\w.-]+", found["extras"] or "") if name in AIRFLOW else ():
            if package := "pandas" if extra == "pandas" else package_of_extra(extra):
                added.add(package)
            else:
                skipped.append(extra)
    if "apache-airflow" in names:
        added.update(_PREINSTALLED)
    if any(name.startswith("apache-airflow") for name in names):
        added.update(ASSUMED)
    if names & _ASSUME_SQLALCHEMY:
        added.add("sqlalchemy")
    return sorted(added - names), skipped


@command(
    option("packages", nargs="*", metavar="PACKAGE", help="a requirement. Options for uv go after --"),
    option("-r", "--requirement", action="append", default=[], metavar="FILE", help="a requirements file"),
    option("-c", "--constraint", action="append", default=[], metavar="FILE", help="a constraints file"),
)
def install(args: Namespace) -> int:
    """Install packages, providers among them, into this Python. Airflow itself is left out, whoever asks for it."""
    from uv import find_uv_bin

    if not (args.packages or args.requirement):
        raise Failure("name a package, or a file as in: dagpod pip install -r requirements.txt")
    listed = [line for file in args.requirement for line in _lines(Path(file), set())]
    added, skipped = additions(args.packages + listed)
    if skipped:
        print(f"note: left out Airflow's extras that name no provider: {', '.join(skipped)}", file=sys.stderr)
    # With dagpod's own needs among them, a pin that would break it is a conflict that uv explains.
    own = [each for each in requires("dagpod") or () if "extra ==" not in each]
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as excluded:
        print(*AIRFLOW, sep="\n", file=excluded, flush=True)
        # A Pod cannot keep bytecode, so without it each task would compile its libraries anew.
        words = ["pip", "install", "--python", sys.executable, "--compile-bytecode", "--excludes", excluded.name]
        words += [f"--requirement={file}" for file in args.requirement]
        words += [f"--constraint={file}" for file in args.constraint]
        return subprocess.run([find_uv_bin(), *words, *own, *added, *args.packages]).returncode
