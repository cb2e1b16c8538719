"""Alembic's entry point. `dagpod.store.migrate` hands it the connection."""

from alembic import context

from dagpod.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
