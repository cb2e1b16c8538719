"""A repository to push to, and real servers for it. Each serves a folder of repositories, and yields its base URL."""

import base64
import getpass
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.command import write

_PLAIN = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *words]
        return subprocess.run(command, cwd=self.folder, env=_PLAIN, capture_output=True, text=True, check=True).stdout

    def push(self, files):
        """Commits files, deleting those given as None, and returns the commit."""
        write(self.folder, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (self.folder / name).unlink()
        if files:
            self.git("add", "--force", "--", *files)
        self.git("commit", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD").strip()

    def link(self, path, url, commit):
        """Commits a submodule."""
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        return self.push({".gitmodules": f'[submodule "{path}"]\n\tpath = {path}\n\turl = {url}\n'})


@contextmanager
def _serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        try:
            yield "{}:{}".format(*server.server_address)
        finally:
            server.shutdown()


def _inetd(host, command):
    """Runs the command for each connection, so that the port is ours from the start."""

    class Handler(BaseRequestHandler):
        def handle(self):
            subprocess.run(command, stdin=self.request, stdout=self.request, stderr=subprocess.DEVNULL, env=_PLAIN)

    return _serving(ThreadingTCPServer((host, 0), Handler))


@contextmanager
def git_daemon(root, host="127.0.0.1"):
    with _inetd(host, ["git", "daemon", "--inetd", "--export-all", f"--base-path={root}"]) as address:
        yield f"git://{address}"


@contextmanager
def http_server(root, login, host="127.0.0.1", certificate=None, offered=None):
    """`login` is `user:password`, `certificate` a file with its key, and `offered` collects the logins tried."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            tried = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
            if offered is not None:
                offered.append(tried)
            if tried != login:
                self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=git\r\nContent-Length: 0\r\n\r\n")
                return
            path, _, query = self.path.partition("?")
            request = {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
            request |= {"CONTENT_TYPE": self.headers.get("Content-Type", ""), "GIT_HTTP_EXPORT_ALL": "1"}
            request |= {"GIT_PROTOCOL": self.headers.get("Git-Protocol", ""), "GIT_PROJECT_ROOT": str(root)}
            answer = subprocess.run(
                ["git", "http-backend"], input=body, env=_PLAIN | request, capture_output=True
            ).stdout
            head, _, content = answer.partition(b"\r\n\r\n")
            self.wfile.write(b"HTTP/1.0 200 OK\r\n%b\r\nContent-Length: %d\r\n\r\n%b" % (head, len(content), content))

        do_POST = do_GET

    server = ThreadingHTTPServer((host, 0), Handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with _serving(server) as address:
        yield f"http{'s' if certificate else ''}://{address}"


@contextmanager
def ssh_server(root, keys, host="127.0.0.1"):
    """Yields the base URL, and the Secret that opens it. Its one key can do nothing but fetch."""
    keys.mkdir()
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    options = [f"AuthorizedKeysFile={keys}/user.pub", "StrictModes=no", "PasswordAuthentication=no", "UsePAM=yes"]
    options += ["DisableForwarding=yes", 'ForceCommand=git shell -c "$SSH_ORIGINAL_COMMAND"']
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    with _inetd(
        host, [sshd, "-i", "-f", "/dev/null", "-h", keys / "host", *(f"-o{each}" for each in options)]
    ) as address:
        known = f"[{host}]:{address.rpartition(':')[2]} {(keys / 'host.pub').read_text()}"
        secret = {"ssh-privatekey": (keys / "user").read_text(), "known_hosts": known}
        yield f"ssh://{getpass.getuser()}@{address}{root}", secret
