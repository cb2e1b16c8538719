"""The operator: the HTTP server, the scheduler and the controller in one process."""

import logging
import os
import secrets
import signal
import socket
import sys
import threading
import time
from functools import partial

import prometheus_client
import sqlalchemy as sa
from pydantic import ValidationError
from pythonjsonlogger.json import JsonFormatter

from dagpod.kube import api, settings
from dagpod.kube.access import LabelledSecrets, TokenReviewer
from dagpod.kube.controller import Controller
from dagpod.kube.objects import ClusterObjects
from dagpod.kube.people import People
from dagpod.kube.waiting import may_wait
from dagpod.model.base import explain
from dagpod.scheduler.lookahead import Lookahead
from dagpod.scheduler.service import Service
from dagpod.server import source_api
from dagpod.server.app import create_app
from dagpod.server.listeners import Listeners
from dagpod.server.ports import Installation
from dagpod.server.rest import routes
from dagpod.store.database import Database, brief
from dagpod.store.lease import Lease
from dagpod.store.migrate import migrate

log = logging.getLogger("dagpod")


def main() -> None:
    try:
        config = settings.load(os.environ)
    except ValidationError as error:
        sys.exit(f"The operator's configuration is invalid: {explain(error)}")
    handler, fields = logging.StreamHandler(), "%(asctime)s %(levelname)s %(name)s: %(message)s"
    handler.setFormatter(JsonFormatter(fields) if config.log_format == "json" else logging.Formatter(fields))
    logging.basicConfig(handlers=[handler])
    log.setLevel(config.log_level)
    # As a container's first process we have no default action for SIGTERM. uvicorn passes it on here once it is done.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    database = Database(config.database_url.get_secret_value())
    _migrate_when_reachable(database)
    cluster = api.connect()
    lease = Lease(database, f"{socket.gethostname()}-{secrets.token_hex(4)}")
    controller = Controller(config, cluster, lease)
    database.subscribe(controller.hint)
    lookahead = Lookahead(config.lookahead_pods, partial(may_wait, config.pod))
    service = Service(
        database,
        lease,
        controller.launcher,
        controller.on_term,
        max_active_tasks=config.max_active_tasks,
        lookahead=lookahead,
    )
    app = create_app(database, TokenReviewer(cluster, config), LabelledSecrets(cluster))
    source_api.install(app, database, TokenReviewer(cluster, config), LabelledSecrets(cluster))
    routes.install(app, _installation(config, database, cluster))
    server = Listeners(app, "", config.port, config.tls_port, config.tls_folder)
    stop = threading.Event()

    def schedule() -> None:
        try:
            service.run(stop)
        finally:
            server.stop()  # A replica whose scheduler has died must not go on holding the lease.

    scheduler = threading.Thread(target=schedule, name="scheduler", daemon=True)
    prometheus_client.start_http_server(config.metrics_port)
    controller.start()
    scheduler.start()
    try:
        server.run()
    finally:
        stop.set()
        scheduler.join(10)


def _installation(config: settings.Settings, database: Database, cluster: api.Api) -> Installation:
    shown = config.model_dump(mode="json", include=settings.PUBLIC)
    ports = People(cluster), LabelledSecrets(cluster), ClusterObjects(cluster)
    return Installation(database, *ports, config.watch_namespaces, config.max_active_tasks, shown)


def _migrate_when_reachable(database: Database) -> None:
    while True:
        try:
            return migrate(database)
        except sa.exc.OperationalError as error:
            log.warning("Waiting for the database: %s", brief(error))
            time.sleep(1)


if __name__ == "__main__":
    main()
