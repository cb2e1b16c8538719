"""The HTTP application, and how errors become answers."""

import logging

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from dagpod.model.errors import Conflict, NotFound, Refused
from dagpod.server.ports import Authenticator, SecretStore
from dagpod.server.task_api import TaskApi
from dagpod.store.database import Database, brief
from dagpod.wire import messages

log = logging.getLogger(__name__)


def create_app(database: Database, authenticator: Authenticator, secrets: SecretStore) -> FastAPI:
    app = FastAPI(title="dagpod", docs_url=None, redoc_url=None)
    app.add_route(f"{messages.PREFIX}/{{call}}", TaskApi(database, authenticator, secrets).handle, methods=["POST"])
    app.add_exception_handler(Refused, _refused)
    app.add_exception_handler(sa.exc.DataError, _unstorable)
    for error in (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError):
        app.add_exception_handler(error, _unavailable)

    @app.get("/livez", include_in_schema=False)
    async def alive() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/health")
    def health() -> dict[str, dict[str, str]]:
        with database.begin() as connection:
            connection.execute(sa.select(1))
        return {"metadatabase": {"status": "healthy"}}

    return app


async def _refused(_: Request, error: Exception) -> JSONResponse:
    status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 400
    return JSONResponse({"detail": str(error)}, status)


async def _unstorable(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": f"the database cannot store that: {brief(error)}"}, 422)


async def _unavailable(_: Request, error: Exception) -> JSONResponse:
    log.warning("The database is unavailable: %s", brief(error))
    return JSONResponse({"detail": "the database is unavailable"}, 503)
