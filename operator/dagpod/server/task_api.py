"""The task API over HTTP. `dagpod.wire.messages` describes it.

Large bodies, in and out, pass through temporary files, so that memory does not grow with the number of callers.
"""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from dagpod.model.base import parse_json
from dagpod.server.claims import Claims, Unauthenticated
from dagpod.server.ports import Authenticator, SecretStore
from dagpod.server.task_calls import Caller
from dagpod.store import launches
from dagpod.store.database import Database
from dagpod.wire import limits, messages

_UNCHECKED_BYTES = 256 * limits.KIB  # More than this is read only from a caller whose credential holds.
_MEMORY_BYTES = limits.MIB
_CALLS: dict[str, tuple[Callable[[Caller, Any], Any], Any]] = {
    "finish": (Caller.finish, messages.Finish),
    "code": (Caller.code, dict),
    "xcom-get": (Caller.xcom_get, messages.XComQuery),
    "variable-get": (Caller.variable_get, messages.Key),
    "variable-set": (Caller.variable_set, messages.VariableUpdate),
    "connection-get": (Caller.connection_get, messages.Key),
    "neighbours": (Caller.neighbours, dict),
    "asset-events": (Caller.asset_events, messages.AssetEventQuery),
    "runs": (Caller.runs, messages.RunQuery),
    "instances": (Caller.instances, messages.InstanceQuery),
    "trigger": (Caller.trigger, messages.Trigger),
}


class TaskApi:
    def __init__(self, database: Database, authenticator: Authenticator, secrets: SecretStore) -> None:
        self._database, self._secrets = database, secrets
        self._claims = Claims(database, authenticator)

    async def handle(self, request: Request) -> Response:
        name = request.path_params["call"]
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        try:
            with SpooledTemporaryFile(_MEMORY_BYTES) as body:
                await self._read(request, bearer, body)
                if name == "claim":
                    assignment = await self._claims.claim(bearer, _parse(messages.Claim, body)["secret"])
                    return _answer(assignment, 200 if assignment else 202)
                return await run_in_threadpool(self._call, bearer, name, _action(name, request, body))
        except Unauthenticated:
            raise HTTPException(401, "the token is not that of a task Pod") from None
        except launches.Gone:
            raise HTTPException(410, "this process has no claim") from None
        except (ValueError, RecursionError) as error:  # Also the driver's, for text that Postgres cannot store.
            raise HTTPException(422, str(error)[:500]) from None

    async def _read(self, request: Request, bearer: str, body: IO[bytes]) -> None:
        async for chunk in request.stream():
            size = body.tell() + len(chunk)
            if body.tell() <= _UNCHECKED_BYTES < size:
                await run_in_threadpool(self._call, bearer, "finish", lambda _: None)
            if size > limits.XCOM_BYTES:
                raise HTTPException(413, f"the request is over the limit of {limits.XCOM_BYTES // limits.MIB} MiB")
            body.write(chunk)
        body.seek(0)

    def _call(self, credential: str, name: str, action: Callable[[Caller], Any]) -> Response:
        with self._database.begin() as connection:
            launch = launches.authenticate(connection, credential)
            over = launch.state == "ended"
            # A process that has been given up for lost may still add to its log, and is then told to stop.
            answer = _answer(
                None
                if over and name not in ("finish", "log")
                else action(Caller(connection, launch, self._secrets, datetime.now(UTC)))
            )
        if over and name != "finish":
            raise launches.Gone
        return answer


def _action(name: str, request: Request, body: IO[bytes]) -> Callable[[Caller], Any]:
    if name == "log":
        return lambda caller: caller.log(body.read(), int(request.query_params.get("offset", "")))
    if name == "xcom-set":
        return lambda caller: caller.xcom_set(body, request.query_params.get("key", ""))
    if name not in _CALLS:
        raise HTTPException(404, f"the task API has no call {name!r}")
    method, message = _CALLS[name]
    return lambda caller: method(caller, _parse(message, body))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def _parse(message: Any, body: IO[bytes]) -> Any:
    return _adapter(message).validate_python(parse_json(body.read() or b"{}"))


def _answer(content: Any, status: int = 200) -> Response:
    if not isinstance(content, Iterator):
        return Response(json.dumps(content), status, media_type="application/json")
    file = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115 (it is closed once it has been sent)
    file.writelines(content)
    headers = {"Content-Length": str(file.tell())}
    if file.tell() <= _MEMORY_BYTES:
        return Response(b"".join(_pieces(file)), media_type="application/json")
    return StreamingResponse(_pieces(file), headers=headers, media_type="application/json")


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(_MEMORY_BYTES):
            yield piece
