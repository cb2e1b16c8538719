"""Who sent a request, and for which namespace. There are no accounts and no cookies: a token comes each time."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.security import HTTPBearer
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dagpod.server.ports import Installation
from dagpod.server.visit import Forbidden, Visit
from dagpod.wire import access, limits

_PREFIX = re.compile(r"/ns/([^/]+)(/.*)", re.DOTALL)
_VISITS_AT_ONCE = 6  # The rest of the database's connections are for the scheduler and for tasks.
_DOCUMENTED = HTTPBearer(auto_error=False, description="A Kubernetes token, such as `dagpod token` prints")


def install(app: FastAPI, installation: Installation) -> None:
    app.state.installation, app.state.turns = installation, asyncio.Semaphore(_VISITS_AT_ONCE)
    app.add_middleware(_entrance)


def _entrance(app: ASGIApp) -> ASGIApp:
    limited = RequestBodyLimitMiddleware(app, limits.REQUEST_BYTES)

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        if found := _PREFIX.fullmatch(scope.get("path", "")):
            scope.update(namespace=found[1], path=found[2])
        from_person = scope.get("path", "").startswith(("/api/", "/ui/"))  # The APIs for Pods have their own limits.
        await (limited if from_person else app)(scope, receive, send)

    return call


async def _visit(request: Request, _: Annotated[object, Depends(_DOCUMENTED)]) -> AsyncIterator[Visit]:
    installation: Installation = request.app.state.installation
    token = _token(request)
    user = await run_in_threadpool(installation.access.user, token) if token else None
    if user is None:
        problem = "the token is not valid, or has expired" if token else "the request has no token"
        raise HTTPException(401, f"{problem}: `dagpod token` prints one", {"WWW-Authenticate": "Bearer"})
    _refuse_forgery(request)
    visit = Visit(installation, user, request.scope.get("namespace", installation.namespaces[0]))
    async with request.app.state.turns, contextmanager_in_threadpool(visit):
        yield visit


def _token(request: Request) -> str:
    headers = request.headers
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    given = headers.get(access.TOKEN_HEADER) or (bearer if scheme.lower() == "bearer" else "")
    return (given or headers.get("x-forwarded-access-token", "")).strip()


def _refuse_forgery(request: Request) -> None:
    """A proxy in front of us may turn a cookie into a token, whichever page made the browser send it.

    Browsers mark each such request, and let no other site add a header without our consent, which we never give.
    """
    site = request.headers.get("sec-fetch-site")
    from_browser = site or "origin" in request.headers
    from_our_page = access.CSRF_HEADER in request.headers and site in (None, "same-origin")
    if request.method != "GET" and from_browser and not from_our_page:
        raise Forbidden(f"a browser may change things only from dagpod's own pages, which send {access.CSRF_HEADER}")


# With this scope the transaction is committed before the answer is sent.
Visitor = Annotated[Visit, Depends(_visit, scope="function")]
