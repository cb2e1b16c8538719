"""The HTTP application as tasks and probes need it. `rest.routes.install` adds what people use."""

from datetime import UTC, datetime

import sqlalchemy as sa
from fastapi import FastAPI

from dagpod import __version__
from dagpod.model.base import Json
from dagpod.server import errors
from dagpod.server.ports import Authenticator, SecretStore
from dagpod.server.task_api import TaskApi
from dagpod.store.database import Database
from dagpod.store.lease import DURATION
from dagpod.store.tables import lease
from dagpod.wire.task_api import PREFIX


def create_app(database: Database, authenticator: Authenticator, secrets: SecretStore) -> FastAPI:
    # A redirect would lose the prefix that a proxy adds.
    app = FastAPI(title="dagpod", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.add_route(f"{PREFIX}/{{call}}", TaskApi(database, authenticator, secrets).handle, methods=["POST"])
    errors.install(app)

    @app.get("/livez", include_in_schema=False)
    async def alive() -> dict[str, str]:
        return {"status": "alive"}

    @app.get("/health")
    @app.get("/api/v1/health")
    @app.get("/api/v2/monitor/health")
    def health() -> Json:
        """The scheduler is healthy while some replica holds the lease. Without the database the answer is 503."""
        with database.begin() as connection:
            expiry = connection.scalar(sa.select(lease.c.expires_at))
        return {
            "metadatabase": {"status": "healthy"},
            "scheduler": {
                "status": "healthy" if expiry and expiry > datetime.now(UTC) else "unhealthy",
                "latest_scheduler_heartbeat": expiry and (expiry - DURATION).isoformat(),
            },
            "triggerer": {"status": None, "latest_triggerer_heartbeat": None},
            "dag_processor": {"status": None, "latest_dag_processor_heartbeat": None},
        }

    return app
