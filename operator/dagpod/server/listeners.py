"""Serves the application over HTTP and, given a certificate, over HTTPS too."""

import asyncio
import ssl
from functools import partial
from pathlib import Path

import uvicorn
from fastapi import FastAPI


class Listeners:
    def __init__(self, app: FastAPI, host: str, port: int, tls_port: int, tls_folder: Path | None) -> None:
        """`tls_folder` holds tls.crt and tls.key."""
        configure = partial(uvicorn.Config, app, host, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        self._servers = [uvicorn.Server(configure(port))]
        if tls_folder:
            secure = configure(tls_port, lifespan="off")
            secure.load()
            secure.ssl = _renewing_context(tls_folder)
            self._servers.append(uvicorn.Server(secure))

    def run(self) -> None:
        """Until `stop`, or a signal."""
        asyncio.run(self._serve())

    def stop(self) -> None:
        for server in self._servers:
            server.should_exit = True

    async def _serve(self) -> None:
        await asyncio.gather(*(server.serve() for server in self._servers))


def _renewing_context(folder: Path) -> ssl.SSLContext:
    """It reads the certificate at each handshake if the file has changed, so a renewal needs no restart."""
    certificate, contexts = folder / "tls.crt", dict[int, ssl.SSLContext]()

    def current() -> ssl.SSLContext:
        if (version := certificate.stat().st_mtime_ns) not in contexts:
            contexts[version] = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            contexts[version].load_cert_chain(certificate, folder / "tls.key")
        return contexts[version]

    first = current()
    first.sni_callback = lambda connection, *_: setattr(connection, "context", current())
    return first
