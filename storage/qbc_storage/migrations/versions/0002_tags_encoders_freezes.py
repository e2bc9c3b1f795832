"""Answers of no or several classes, draws with a purpose, several encoders, freezes and votes."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("events", sa.Column("tags", sa.Text()))
    op.add_column("states", sa.Column("tags", sa.Text()))
    op.drop_index("ix_states_class_id", "states")
    op.create_index("states_by_answer", "states", ["class_id", "tags"])
    op.add_column("draws", sa.Column("purpose", sa.Text(), nullable=False, server_default="audit"))
    op.add_column("draws", sa.Column("reach", sa.Double()))
    op.create_table(
        "freezes",
        sa.Column("id", sa.Integer(), autoincrement=False, primary_key=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "vectors",
        sa.Column("encoder", sa.Text(), primary_key=True),
        sa.Column(
            "item_id",
            sa.Integer(),
            sa.ForeignKey("items.id"),
            autoincrement=False,
            primary_key=True,
        ),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "given_votes",
        sa.Column("voter", sa.Text(), primary_key=True),
        sa.Column(
            "item_id",
            sa.Integer(),
            sa.ForeignKey("items.id"),
            autoincrement=False,
            primary_key=True,
        ),
        sa.Column("class_id", sa.Integer(), sa.ForeignKey("classes.id")),
    )
    connection = op.get_bind()
    saved = connection.scalar(sa.text("SELECT value FROM settings WHERE name = 'embed_model'"))
    if encoder := json.loads(saved or "null"):
        move = "INSERT INTO vectors SELECT CAST(:encoder AS TEXT), item_id, vector FROM embeddings"
        connection.execute(sa.text(move), {"encoder": encoder})
    op.drop_table("embeddings")
