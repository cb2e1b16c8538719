"""Adds what people use to the application that tasks use."""

from fastapi import FastAPI

from dagpod.server import auth
from dagpod.server.ports import Installation
from dagpod.server.rest import experimental, imports, own, v1, v2
from dagpod.server.ui import routes as ui


def install(app: FastAPI, installation: Installation) -> None:
    auth.install(app, installation)
    ui.install(app)
    for router in (own.router, imports.router, *v2.ROUTERS, *v1.ROUTERS, experimental.router):
        app.include_router(router)
