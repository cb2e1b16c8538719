"""Airflow 3's REST API."""

from dagpod.server.rest.v2 import admin, assets, backfills, dags, instances, outputs, records, runs

ROUTERS = [module.router for module in (dags, runs, instances, outputs, admin, assets, backfills, records)]
