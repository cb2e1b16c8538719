"""The calls of a DagSource's Pod, which `dagpod.wire.sources` describes.

Users' code runs in that Pod, so a call gets only what a task of the namespace could, and what it reports is
only stored here. The reconciler judges it.
"""

import base64
import json
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any

from cachetools import TTLCache
from fastapi import FastAPI, HTTPException, Request, Response
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from dagpod.model.base import Digest, parse_json
from dagpod.model.resources import DagBundleSpec
from dagpod.server.ports import Authenticator, PodIdentity, SecretEditor
from dagpod.store import code, sources, variables
from dagpod.store.columns import Record
from dagpod.store.database import Database
from dagpod.wire import limits
from dagpod.wire.sources import PREFIX, Compiled, Fetched, Found, Lookup, fingerprint

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def install(app: FastAPI, database: Database, authenticator: Authenticator, secrets: SecretEditor) -> None:
    app.add_route(f"{PREFIX}/{{call}}", _SourceApi(database, authenticator, secrets).handle, methods=["POST"])


class _SourceApi:
    def __init__(self, database: Database, authenticator: Authenticator, secrets: SecretEditor) -> None:
        self._database, self._authenticator, self._secrets = database, authenticator, secrets
        self._pods: TTLCache[str, PodIdentity] = TTLCache(1000, 300)  # By token. The row says if it still counts.
        self._lock = threading.Lock()
        self._calls: dict[str, tuple[Callable[[Record, Any], Any], Any]] = {
            "fetched": (self._fetched, Fetched),
            "lookup": (self._lookup, Lookup),
            "missing": (self._missing, list[Digest]),
            "chunk": (self._chunk, DagBundleSpec),
            "compiled": (self._compiled, Compiled),
        }

    async def handle(self, request: Request) -> Response:
        row = await run_in_threadpool(self._source, request.headers.get("authorization", "").removeprefix("Bearer "))
        if request.path_params["call"] not in self._calls:
            raise HTTPException(404, "there is no such call")
        method, message = self._calls[request.path_params["call"]]
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > limits.SOURCE_BYTES:
                raise HTTPException(413, f"the Workflows are over the limit of {limits.SOURCE_BYTES // limits.MIB} MiB")
        try:
            answer = await run_in_threadpool(lambda: method(row, _adapter(message).validate_python(parse_json(body))))
        except (ValueError, RecursionError) as error:
            raise HTTPException(422, str(error)[:500]) from None
        return Response(json.dumps(answer), media_type="application/json")

    def _source(self, token: str) -> Record:
        with self._lock:
            pod = self._pods.get(token)
        if pod is None and (pod := self._authenticator.pod(token)):
            with self._lock:
                self._pods[token] = pod
        with self._database.begin() as connection:
            row = sources.of_pod(connection, pod.namespace, pod.uid) if pod else None
        if row is None:
            raise HTTPException(401, "the token is not that of a DagSource's Pod")
        return row

    def _fetched(self, row: Record, fetched: Fetched) -> str:
        if fetched != row.fetched and (fetched["commit"] or fetched["error"]):
            with self._database.begin() as connection:
                table = {} if fetched["pod"] is None else {"pod_table": fetched["pod"]}
                sources.report(connection, row, fetched=fetched, **table)
        return str(row.request)

    def _lookup(self, row: Record, lookup: Lookup) -> Found:
        held = {kind: self._secrets.all(row.namespace, kind) for kind in {kind for kind, _ in lookup["keys"]}}
        with self._database.begin() as connection:
            values = [
                variables.get(connection, row.namespace, key)
                if kind == "variable" and key not in held[kind] and "\0" not in key
                else held[kind].get(key)
                for kind, key in lookup["keys"]
            ]
        return Found(values=values, compiled=row.fingerprint)

    def _missing(self, row: Record, digests: list[str]) -> list[str]:
        with self._database.begin() as connection:
            return sources.missing_chunks(connection, row.namespace, digests, datetime.now(UTC))

    def _chunk(self, row: Record, spec: DagBundleSpec) -> None:
        with self._database.begin() as connection:
            code.add(connection, row.namespace, base64.b64decode(spec.data), spec.parts, datetime.now(UTC))

    def _compiled(self, row: Record, compiled: Compiled) -> None:
        if (mark := fingerprint(compiled)) != row.fingerprint:
            with self._database.begin() as connection:
                sources.report(connection, row, compiled=compiled, fingerprint=mark)
