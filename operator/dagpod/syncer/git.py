"""A shallow checkout that follows one ref.

Credentials reach git and ssh in private files, never in an argument, the environment or the repository's
configuration. A password is offered only to the source's own host, wherever a submodule points.
"""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

from dagpod.sdk.runtime.masking import mask_secret, masker

_SECONDS = 300
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")  # A submodule's address may hold one.
_WANTED = "refs/dagpod/wanted"
_CONFIGURATION = {"gc.autoDetach": "false", "core.logAllRefUpdates": "false", "gc.pruneExpire": "now"}
_CONFIGURATION |= {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60", "safe.directory": "*"}
_SSH_OPTIONS = ["BatchMode=yes", "StrictHostKeyChecking=yes", "IdentitiesOnly=yes", "IdentityAgent=none"]
_SSH_OPTIONS += ["GlobalKnownHostsFile=/dev/null", "ConnectTimeout=20", "ServerAliveInterval=20"]
_ADVICE = {
    "could not read Username": "The server asks for a password: give the Secret in secretRef `username` and `password`",
    "Host key verification failed": "Put the server's line from `ssh-keyscan` in the Secret's `known_hosts`",
}


class GitError(Exception):
    """Its message holds no credential."""


class Checkout:
    def __init__(self, tree: Path, url: str, credentials: Path | None) -> None:
        self._tree, self._url, self._credentials = tree, url, credentials

    def fetch(self, ref: str) -> str:
        """The commit that the ref names now. The files stay as they are."""
        if not (self._tree / ".git/refs/dagpod").exists():
            self._tree.mkdir(exist_ok=True)
            self._git("init", "--quiet")
            self._git("config", "--", "remote.origin.url", self._url)  # Submodules may be relative to it.
        for lock in (self._tree / ".git").glob("**/*.lock"):  # Left by a git that was killed.
            lock.unlink()
        self._git("fetch", "-q", "--depth=1", "--no-tags", "--no-recurse-submodules", "origin", f"+{ref}:{_WANTED}")
        return self._git("rev-parse", "--verify", f"{_WANTED}^{{commit}}")

    def switch(self, commit: str) -> None:
        """Rewrites only the files that differ."""
        self._git("checkout", "--quiet", "--force", "--detach", commit)
        if (self._tree / ".gitmodules").exists():
            self._git("submodule", "--quiet", "sync", "--recursive")
            self._git("submodule", "--quiet", "update", "--init", "--recursive", "--force", "--depth=1")
        self._git("clean", "--quiet", "-ffdx")

    def _git(self, *words: str) -> str:
        with (
            self._environment() as environment,
            subprocess.Popen(
                ["git", *words],
                cwd=self._tree,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                errors="replace",
                start_new_session=True,
            ) as git,
        ):
            try:
                output, complaint = git.communicate(timeout=_SECONDS)
            except subprocess.TimeoutExpired:
                raise GitError(f"git {words[0]} did not end within {_SECONDS} s") from None
            finally:
                if git.returncode is None:
                    os.killpg(git.pid, signal.SIGKILL)
        if git.returncode:
            advice = [advice for sign, advice in _ADVICE.items() if sign in complaint]
            said = " ".join(masker.mask(_LOGIN.sub("", complaint)).replace("@@", "").split())
            raise GitError(". ".join([*advice, f"git {words[0]} failed: {said}"]))
        return output.strip()

    @contextmanager
    def _environment(self) -> Iterator[dict[str, str]]:
        """Reads the Secret each time, so that a rotation needs no restart."""
        secret = self._secret()
        with tempfile.TemporaryDirectory() as private:

            def file(name: str, text: str) -> str:
                path = Path(private, name)
                path.touch(0o600)
                path.write_text(text.strip() + "\n")  # ssh refuses a key whose last line has no end.
                return str(path)

            configuration = dict(_CONFIGURATION)
            if password := secret.get("password", "").strip("\n"):
                mask_secret(password)
                user, address = secret.get("username", "").strip() or "git", urlsplit(self._url)
                entry = f"{address.scheme}://{quote(user, safe='')}:{quote(password, safe='')}@{address.netloc}"
                configuration["credential.helper"] = f"store --file {shlex.quote(file('passwords', entry))}"
            key = file("key", secret.get("ssh-privatekey") or secret.get("identity", ""))
            options = [*_SSH_OPTIONS, f"UserKnownHostsFile={file('hosts', secret.get('known_hosts', ''))}"]
            environment = os.environ | {
                "HOME": private,
                "LC_ALL": "C",
                "GIT_ALLOW_PROTOCOL": "http:https:ssh:git",
                "GIT_TERMINAL_PROMPT": "0",
                "GIT_SSH_COMMAND": shlex.join(["ssh", "-F/dev/null", "-i", key, *(f"-o{each}" for each in options)]),
                "GIT_CONFIG_COUNT": str(len(configuration)),
            }
            for number, (name, value) in enumerate(configuration.items()):
                environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
            if "ca.crt" in secret:
                environment["GIT_SSL_CAINFO"] = file("authority", secret["ca.crt"])
            yield environment

    def _secret(self) -> dict[str, str]:
        if self._credentials is None:
            return {}
        files = [path for path in self._credentials.iterdir() if path.is_file()]
        secret = {path.name: path.read_text("utf-8-sig", "replace") for path in files}
        if not secret.keys() & {"password", "ssh-privatekey", "identity", "known_hosts", "ca.crt"}:
            raise GitError("the Secret in secretRef does not exist, or has no `password`, `ssh-privatekey` or `ca.crt`")
        return secret
