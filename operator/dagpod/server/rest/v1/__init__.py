"""Airflow 2's REST API, as a translation of Airflow 3's."""

from dagpod.server.rest.v1 import admin, dags, instances

ROUTERS = [module.router for module in (dags, instances, admin)]
