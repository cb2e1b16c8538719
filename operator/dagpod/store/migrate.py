"""Bringing a database up to date, which every replica does as it starts."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from dagpod.store.database import Database

_LOCK = 0x646167706F64  # "dagpod"


def config(connection: sa.Connection) -> Config:
    settings = Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return settings


def migrate(database: Database) -> None:
    """One transaction under a lock: replicas take turns, and a failure leaves the old schema whole."""
    with database.begin() as connection:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        command.upgrade(config(connection), "head")
