"""The real kopf against a scripted API server."""

import asyncio
import json
from collections import deque

import kopf
import pytest
from aiohttp import test_utils, web
from kubernetes import client

from dagpod.kube import kinds, watch
from dagpod.kube.api import Api
from dagpod.kube.mirror import Mirror, Name
from dagpod.wire.names import API_VERSION, GROUP, VERSION

POOL = kinds.POOL


def pool(name, version):
    metadata = {"namespace": "default", "name": name, "uid": name, "resourceVersion": str(version)}
    return {"apiVersion": API_VERSION, "kind": POOL.name, "metadata": metadata, "spec": {}}


def failure(code):
    return {"type": "ERROR", "object": {"kind": "Status", "code": code}}


class Server:
    """Each watch plays the next of `streams`. After the last, the Pool `late` is made."""

    def __init__(self, *streams):
        self.streams, self.token, self.unlisted = deque(streams), "first", 0
        self.lists, self.watches = 0, []

    async def answer(self, request):
        if request.path == "/apis":
            self.unlisted -= 1
            version = {"version": VERSION}
            group = {"name": GROUP, "versions": [version], "preferredVersion": version}
            return web.json_response({"groups": [group] if self.unlisted < 0 else []})
        if request.path != POOL.path("default"):
            kind = kinds.Kind("Namespace") if request.path == "/api/v1" else POOL
            names = {"name": kind.plural, "singularName": "", "kind": kind.name}
            resources = [names | {"namespaced": kind is POOL, "verbs": ["list", "watch", "patch"]}]
            return web.json_response({"versions": ["v1"], "resources": resources})
        if request.headers["Authorization"] != f"Bearer {self.token}":
            raise web.HTTPUnauthorized
        if "watch" not in request.query:
            self.lists += 1
            return web.json_response({"metadata": {"resourceVersion": "1"}, "items": []})
        self.watches.append(request.query)
        response = web.StreamResponse()
        await response.prepare(request)
        for step in self.streams.popleft() if self.streams else [{"type": "ADDED", "object": pool("late", 9)}, "hang"]:
            if step == "hang":
                await asyncio.Future()
            elif step == "rotate":
                self.token = "second"
            else:
                await response.write(json.dumps(step).encode() + b"\n")
        return response


@pytest.fixture
def catch_up(monkeypatch):
    """Watches until the mirror has the Pool `late`."""

    async def run(server):
        app = web.Application()
        app.router.add_get("/{path:.*}", server.answer)
        async with test_utils.TestServer(app) as listener:
            host = str(listener.make_url(""))
            monkeypatch.setattr(
                kopf, "login_via_client", lambda **_: kopf.ConnectionInfo(server=host, token=server.token)
            )
            api, seen = Api(client.Configuration(host)), asyncio.Event()
            mirror = Mirror(api, POOL)
            mirror.listeners.append(lambda _: seen.set())
            watching = asyncio.create_task(watch.watch(api, [mirror], ["default"]))
            await asyncio.wait([watching, asyncio.create_task(seen.wait())], timeout=30, return_when="FIRST_COMPLETED")
            while not watching.done():  # kopf takes a cancellation as the word to return, and is then started again.
                watching.cancel()
                await asyncio.sleep(0.1)
            assert mirror.get(Name("default", "late"))

    return lambda server: asyncio.run(asyncio.to_thread(asyncio.run, run(server)))


def test_a_watch_that_falls_silent_resumes_from_its_last_bookmark(catch_up, monkeypatch):
    monkeypatch.setattr(watch, "_WATCH_SECONDS", 1)
    server = Server([{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "7"}}}, "hang"])
    catch_up(server)
    assert (server.lists, server.watches[-1]["resourceVersion"]) == (1, "7")


@pytest.mark.parametrize("code", [410, 500])
def test_a_watch_that_expires_or_fails_starts_from_a_new_list(catch_up, code):
    server = Server([failure(code)])
    catch_up(server)
    assert server.lists == 2


def test_a_watch_outlives_its_token(catch_up):
    catch_up(Server(["rotate"]))


def test_kinds_are_watched_although_their_group_is_listed_late(catch_up):
    server = Server()
    server.unlisted = 2
    catch_up(server)
