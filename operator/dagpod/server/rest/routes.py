"""Adds what people use to the application that tasks use."""

from fastapi import FastAPI

from dagpod.server import auth
from dagpod.server.ports import Installation


def install(app: FastAPI, installation: Installation) -> None:
    auth.install(app, installation)
