"""Whether a dotted name can be imported, and what to do if not. Only a child process may ask, since it imports."""

import re
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from sys import stdlib_module_names
from types import ModuleType

from dagpod.compiler.checkup.findings import Finding
from dagpod.sdk.airflow_paths import former, internals, packages, table

_INSTALL = "add it to requirements.txt, and run `dagpod pip install -r requirements.txt` here and in your image"
_PROVIDER = re.compile(rf"add ({packages.PREFIX}[\w-]+)")
_DROPPED = {"distutils", "imp", "cgi", "cgitb", "telnetlib", "pipes", "crypt", "imghdr", "asyncore", "smtpd", "uu"}
# Those whose name differs from their module's.
_PACKAGES = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dotenv": "python-dotenv",
    "git": "GitPython",
    "jwt": "PyJWT",
    "MySQLdb": "mysqlclient",
    "PIL": "pillow",
    "psycopg2": "psycopg2-binary",
    "sklearn": "scikit-learn",
    "googleapiclient": "google-api-python-client",
    "pkg_resources": "setuptools<81",
}


def internal(path: str) -> Finding | None:
    parts = path.split(".")
    for name in (".".join(parts[:end]) for end in range(len(parts), 1, -1)):
        if found := internals.NAMES.get(name):
            return Finding("internal", "change", f"{name} cannot be used, as {found.reason}", found.instead, name)
    return None


def look_up(path: str) -> Finding | None:
    """Of a library, only whether it is installed: importing them all would take minutes."""
    top = path.partition(".")[0]
    if top != "airflow":
        return _outside_image(top) if find_spec(top) else _missing_module(top)
    reached = top
    try:
        value: object = import_module(top)
        for part in path.split(".")[1:]:
            if not isinstance(value, ModuleType):
                break
            reached += f".{part}"
            value = getattr(value, part) if hasattr(value, part) else import_module(reached)
    except Exception as error:
        return explain(error, reached)
    package = packages.package_of(former.MOVED[reached].module if reached in former.MOVED else reached)
    return _for_image(package) if package and any(metadata.distributions(name=package)) else None


def explain(error: Exception, path: str) -> Finding:
    """Why an import failed."""
    if needed := _PROVIDER.search(str(error)):
        return Finding("package", "setup", f"{needed[1]} is not installed", _INSTALL, needed[1])
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if missing and not missing.startswith("airflow"):
        return _missing_module(missing)
    problem, _, fix = (table.advice(missing) if missing else str(error)).partition(": ")
    if problem.startswith(("dagpod has no", packages.PREFIX)):
        return Finding("name", "change", problem, fix or "look for its successor in the provider's changelog", path)
    return Finding("error", "change", f"importing {path} fails with {type(error).__name__}: {error}", subject=path)


def _missing_module(name: str) -> Finding:
    if name in _DROPPED:
        return Finding("name", "change", f"Python no longer has {name}", "use what Python's documentation names", name)
    package = _PACKAGES.get(name, name)
    problem = f"{package} is not installed" if name in _PACKAGES else f"no installed package has the module {name}"
    return Finding("package", "setup", problem, _INSTALL, package)


def _outside_image(module: str) -> Finding | None:
    owners = _owners().get(module, []) if module not in stdlib_module_names else []
    return _for_image(owners[0]) if len(owners) == 1 and _normal(owners[0]) not in _in_image() else None


def _for_image(package: str) -> Finding:
    return Finding("package", "ready", f"{package} is installed here, but not in dagpod's own image", _INSTALL, package)


_owners = cache(metadata.packages_distributions)


@cache
def _in_image() -> set[str]:
    found = ["dagpod"]
    for name in found:
        for installed in metadata.distributions(name=name):
            needs = (re.split(r"[^\w.-]", line)[0] for line in installed.requires or () if "extra" not in line)
            found += set(map(_normal, needs)) - set(found)
    return set(found)


def _normal(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()
