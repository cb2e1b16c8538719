"""Adds the web UI to the application."""

from fastapi import FastAPI

from dagpod.server.ui import assets, views


def install(app: FastAPI) -> None:
    app.include_router(assets.router)
    app.include_router(views.router)
