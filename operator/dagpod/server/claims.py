"""The claim: the one call that takes a Pod's token. A Pod that was started ahead of its task waits here."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cachetools import TTLCache
from starlette.concurrency import run_in_threadpool

from dagpod.server import views
from dagpod.server.ports import Authenticator, PodIdentity
from dagpod.store import launches
from dagpod.store.database import Database
from dagpod.store.hints import Topic
from dagpod.wire.messages import Assignment

_POLL_SECONDS = 10


class Unauthenticated(Exception):
    pass


@dataclass
class _Waiter:
    pod: PodIdentity
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.get_running_loop)
    called: asyncio.Event = field(default_factory=asyncio.Event)
    launch_id: int = 0


class Claims:
    def __init__(self, database: Database, authenticator: Authenticator) -> None:
        self._database, self._authenticator = database, authenticator
        self._known: TTLCache[str, _Waiter] = TTLCache(10_000, 60)  # By token: Pods that have been told to wait.
        self._waiting: dict[int, _Waiter] = {}
        database.subscribe(self._hint)

    async def claim(self, token: str, secret: str) -> Assignment | None:
        """None means not yet. The first call says so at once, so that the runner can use the wait."""
        if (waiter := self._known.pop(token, None)) is None:
            pod, answer = await run_in_threadpool(self._first_attempt, token, secret)
            waiter = _Waiter(pod)
        else:
            answer = await self._wait(waiter, secret)
        if isinstance(answer, int):
            waiter.launch_id = answer
            self._known[token] = waiter
            return None
        return answer

    async def _wait(self, waiter: _Waiter, secret: str) -> Assignment | int:
        waiter.called.clear()
        self._waiting[waiter.launch_id] = waiter
        try:
            answer = await run_in_threadpool(self._attempt, waiter.pod, secret)
            if isinstance(answer, int):
                with suppress(TimeoutError):
                    await asyncio.wait_for(waiter.called.wait(), _POLL_SECONDS)
                    return await run_in_threadpool(self._attempt, waiter.pod, secret)
            return answer
        finally:
            self._waiting.pop(waiter.launch_id, None)

    def _first_attempt(self, token: str, secret: str) -> tuple[PodIdentity, Assignment | int]:
        pod = self._authenticator.pod(token) if token else None
        if pod is None:
            raise Unauthenticated
        return pod, self._attempt(pod, secret)

    def _attempt(self, pod: PodIdentity, secret: str) -> Assignment | int:
        """The assignment, or the id of the launch to wait on."""
        now = datetime.now(UTC)
        with self._database.begin() as connection:
            launch = launches.claim(connection, pod.namespace, pod.name, pod.uid, secret, now)
            if launch.state == "waiting":
                return int(launch.id)
            return views.assignment(connection, launch, launches.credential(launch, secret), now)

    def _hint(self, topic: Topic, key: int) -> None:
        if topic is Topic.LAUNCH and (waiter := self._waiting.get(key)):
            waiter.loop.call_soon_threadsafe(waiter.called.set)
