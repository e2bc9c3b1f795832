"""The tables of a session, as docs/format.md describes them. Migrations create them."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    text,
)

FORMAT_VERSION = "0003"
APPLICATION_ID = int.from_bytes(b"qbc!")

metadata = MetaData()


def _id() -> Column[int]:
    # Writers take turns and number rows themselves, so a copy has no sequences to carry over.
    return Column("id", Integer, primary_key=True, autoincrement=False)


def _points_to(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id"), autoincrement=False, **options)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

items = Table(
    "items",
    metadata,
    _id(),
    Column("original", Integer, nullable=False),
    Column("copies", Integer, nullable=False),  # 0 on the later copies
    Column("cells", Text, nullable=False),
    Index(
        "items_with_copies",
        "id",
        "copies",
        sqlite_where=text("copies <> 1"),
        postgresql_where=text("copies <> 1"),
    ),
)

classes = Table(
    "classes",
    metadata,
    _id(),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("key", Text),
    Column("merged_into", Integer),
    Column("removed", Boolean, nullable=False),
)

events = Table(
    "events",
    metadata,
    _id(),
    Column("at", Double, nullable=False),
    Column("annotator", Text),  # null for what came from a file
    Column("kind", Text, nullable=False),
    _points_to("item_id", "items", index=True),
    _points_to("class_id", "classes"),
    Column("reason", Text),
    Column("score", Double),
    Column("seconds", Double),
    Column("suggested", Boolean, nullable=False),
    Column("target_id", Integer),
    Column("detail", Text),
    Column("undone", Boolean, nullable=False),
    Column("tags", Text),
    Index("events_by_annotator", "annotator", "id"),
    Index("events_by_kind", "kind", "id"),
)

states = Table(
    "states",
    metadata,
    _points_to("item_id", "items", primary_key=True),
    Column("original", Integer, nullable=False, index=True),
    _points_to("class_id", "classes"),
    Column("source", Text),
    Column("agreement", Text, index=True),
    Column("skipped", Boolean, nullable=False, index=True),
    Column("flagged", Boolean, nullable=False, index=True),
    Column("note", Text, nullable=False),
    _points_to("event_id", "events", nullable=False),
    Column("tags", Text),
    Index("states_by_answer", "class_id", "tags"),
)

draws = Table(
    "draws",
    metadata,
    _id(),
    _points_to("item_id", "items", nullable=False, index=True),
    Column("probability", Double, nullable=False),
    Column("population", Integer, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
    _points_to("answer_id", "events", index=True),
    Column("purpose", Text, nullable=False, server_default="audit"),
    Column("reach", Double),
)

freezes = Table(
    "freezes",
    metadata,
    _id(),
    Column("revision", Integer, nullable=False),
    Column("detail", Text, nullable=False),
    Column("arrays", LargeBinary, nullable=False),
)

rounds = Table(
    "rounds",
    metadata,
    _id(),
    Column("at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("labels", Integer, nullable=False),
    Column("item_count", Integer, nullable=False),
    Column("figures", Text, nullable=False),
    Column("committee", Text, nullable=False),
)

votes = Table(
    "votes",
    metadata,
    _points_to("round_id", "rounds", primary_key=True),
    Column("arrays", LargeBinary, nullable=False),
)

queue = Table(
    "queue",
    metadata,
    _id(),
    _points_to("item_id", "items", nullable=False),
    Column("reason", Text, nullable=False),
    Column("score", Double),
    Column("ranking", Text, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    _points_to("item_id", "items", primary_key=True),
    Column("annotator", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("expires", Double, nullable=False),
    Column("reason", Text, nullable=False),
    Column("score", Double),
    Column("ranking", Text, nullable=False),
)

locks = Table(
    "locks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("expires", Double, nullable=False),
)

vectors = Table(
    "vectors",
    metadata,
    Column("encoder", Text, primary_key=True),
    _points_to("item_id", "items", primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

given_votes = Table(
    "given_votes",
    metadata,
    Column("voter", Text, primary_key=True),
    _points_to("item_id", "items", primary_key=True),
    _points_to("class_id", "classes"),
    Column("tags", Text),
)
