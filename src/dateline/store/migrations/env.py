"""Alembic runs this file, with the connection that `Database` gave it."""

from alembic import context

if hasattr(context, "config"):  # not when merely imported
    context.configure(connection=context.config.attributes["connection"])
    context.run_migrations()
