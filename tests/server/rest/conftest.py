import importlib
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from dagpod.store.lease import Lease
from tests.support.served import Kubernetes, make_app


class Api(TestClient):
    """The application beside a `world`, whose scheduler reacts to each request before it returns."""

    def __init__(self, world):
        self.world, self.kubernetes = world, Kubernetes()
        app = make_app(world.database, self.kubernetes, max_active_tasks=world.options["max_active_tasks"])
        super().__init__(app, headers={"Authorization": "Bearer admin"})

    def request(self, *arguments, **options):
        response = super().request(*arguments, **options)
        self.world.now = max(self.world.now, datetime.now(UTC))
        self.world.settle()
        return response

    def ok(self, method, path, body=None, **parameters):
        response = self.request(method, path, json=body, params=parameters or None)
        assert response.is_success, response.text
        return response.json() if response.content else None


@pytest.fixture
def api(world):
    world.now = datetime.now(UTC)
    Lease(world.database, "test", timedelta(hours=1)).keep()
    with Api(world) as api:
        yield api


@pytest.fixture(scope="module")
def airflow_client(request):
    """The real client of the module's AIRFLOW_VERSION, which scripts/environment installs."""
    folder = Path(sys.prefix, f"airflow-client-{request.module.AIRFLOW_VERSION}")
    assert folder.exists(), "run scripts/environment"
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("airflow_client.client")
    for name in [name for name in sys.modules if name.startswith("airflow_client")]:
        del sys.modules[name]
