"""Adds what people use to the application that tasks use."""

from fastapi import FastAPI

from dagpod.server import auth
from dagpod.server.ports import Installation
from dagpod.server.rest import own
from dagpod.server.rest.v2 import admin, assets, backfills, dags, instances, outputs, records, runs
from dagpod.server.ui import routes as ui


def install(app: FastAPI, installation: Installation) -> None:
    auth.install(app, installation)
    ui.install(app)
    for module in (own, dags, runs, instances, outputs, admin, assets, backfills, records):
        app.include_router(module.router)
