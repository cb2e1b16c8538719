"""Builds virtual environments. Tasks that share a cache folder build each one once, under a lock."""

import fcntl
import hashlib
import os
import shutil
import site
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from dagpod.sdk.exceptions import AirflowException
from dagpod.sdk.runtime.connection import Connection
from dagpod.sdk.runtime.process import Command
from dagpod.sdk.runtime.shell import check_exit


def index_url(conn_id: str) -> str:
    conn = Connection.get(conn_id)
    scheme, _, address = (conn.host or "").rpartition("://")
    user = ":".join(quote(part, safe="") for part in (conn.login, conn.password) if part)
    return f"{scheme or 'https'}://{user}{'@' * bool(user)}{address}"


@dataclass(frozen=True)
class Recipe:
    requirements: list[str]
    python_version: str | None
    system_site_packages: bool
    pip_options: list[str]
    index_urls: list[str] | None  # Empty for no index at all.

    def provide(self, cache: Path) -> str:
        """The environment's interpreter."""
        folder = cache.absolute() / f"venv-{hashlib.sha256(f'{self}{sys.version}'.encode()).hexdigest()[:16]}"
        cache.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / "complete").exists():
                shutil.rmtree(folder, ignore_errors=True)
                self._build(folder)
                (folder / "complete").touch()
        return str(folder / "bin" / "python")

    def _build(self, folder: Path) -> None:
        uv, version = shutil.which("uv"), self.python_version
        own = not version or f"{sys.version.split()[0]}.".startswith(f"{version}.")
        base = sys.executable if own else shutil.which(f"python{version}") or (uv and version)
        if not base:
            raise AirflowException(f"the task's image has neither python{version} nor uv to fetch it with")
        create = [uv, "venv", "--python", base] if uv else [base, "-m", "venv"]
        create += ["--system-site-packages"] * self.system_site_packages
        create += ["--without-pip"] * (not uv and not self.requirements)
        _run([*create, str(folder)], {}, "Making the virtual environment")
        if own and self.system_site_packages:  # The image's packages may be in a virtual environment themselves.
            [packages] = folder.glob("lib/python*/site-packages")
            lines = (f"import site; site.addsitedir({path!a})\n" for path in site.getsitepackages())
            (packages / "task_image.pth").write_text("".join(lines))
        if self.requirements:
            self._install(folder, uv)

    def _install(self, folder: Path, uv: str | None) -> None:
        python, listing = str(folder / "bin" / "python"), folder / "requirements.txt"
        listing.write_text("\n".join(self.requirements), "utf-8")
        install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        env, tool = {}, "UV" if uv else "PIP"
        if self.index_urls:  # Not as arguments, which any process can read.
            env = {f"{tool}_INDEX_URL": self.index_urls[0], f"{tool}_EXTRA_INDEX_URL": " ".join(self.index_urls[1:])}
        install += ["--no-index"] * (self.index_urls == [])
        _run([*install, *self.pip_options, "-r", str(listing)], env, "Installing the requirements")


def _run(argv: list[str], env: dict[str, str], what: str) -> None:
    code, _ = Command().run(argv, os.environ | {name: value for name, value in env.items() if value})
    check_exit(code, (), what)
