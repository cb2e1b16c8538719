"""How errors become answers. Each of Airflow's APIs has its own form for them."""

import logging
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from dagpod.model.base import explain
from dagpod.model.errors import Conflict, NotFound, Refused, Unavailable
from dagpod.server.visit import Forbidden
from dagpod.store.database import brief

log = logging.getLogger(__name__)

_STATUSES = {NotFound: 404, Conflict: 409, Forbidden: 403}
_DATABASE_DOWN = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
_BAD_INPUT = (RequestValidationError, ValueError, sa.exc.DataError, OverflowError)


def install(app: FastAPI) -> None:
    for kind in (HTTPException, Refused, Unavailable, *_BAD_INPUT, *_DATABASE_DOWN):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> JSONResponse:
    status, detail = _judge(error)
    path, headers = request.scope["path"], getattr(error, "headers", None)
    if not path.startswith(("/api/v1/", "/api/experimental/")):
        return JSONResponse({"detail": detail}, status, headers)
    status = 400 if status == HTTPStatus.UNPROCESSABLE_CONTENT else status
    if isinstance(detail, list):
        detail = "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in detail)
    if path.startswith("/api/experimental/"):
        return JSONResponse({"error": detail}, 400 if status == HTTPStatus.CONFLICT else status, headers)
    problem = {"detail": detail, "status": status, "title": HTTPStatus(status).phrase, "type": "about:blank"}
    return JSONResponse(problem, status, headers, media_type="application/problem+json")


def _judge(error: Exception) -> tuple[int, Any]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case Refused():
            return _STATUSES.get(type(error), 400), str(error).encode(errors="replace").decode()
        case RequestValidationError():  # Without the input, which may hold a password.
            return 422, [{field: problem[field] for field in ("type", "loc", "msg")} for problem in error.errors()]
        case ValidationError():
            return 422, explain(error)
        case sa.exc.DataError() | UnicodeError() | OverflowError():
            return 422, f"that cannot be stored: {brief(error)}"
        case ValueError() if "NUL" in str(error):  # The driver has no class for it.
            return 422, "text cannot hold a NUL character"
        case ValueError():
            raise error
        case Unavailable():
            log.warning("Kubernetes is unavailable: %s", error)
            return 503, f"Kubernetes is unavailable: {error}"
        case _:
            log.warning("The database is unavailable: %s", brief(error))
            return 503, "the database is unavailable"
