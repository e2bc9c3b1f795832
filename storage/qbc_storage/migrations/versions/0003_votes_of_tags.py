"""Saved votes that name no class or several."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("given_votes", sa.Column("tags", sa.Text()))
