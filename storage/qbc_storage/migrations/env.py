"""Alembic's entry point. The caller owns the connection and its transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="qbc_version",
    render_as_batch=True,
)
context.run_migrations()
