import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from qbc_labeling import Session
from qbc_storage import creating, schema
from qbc_storage.location import locate
from qbc_storage.opening import stored_version
from qbc_storage.records import Event, State
from qbc_storage.sqlite import SqliteDatabase
from qbc_storage.store import Store
from tests.session.helpers import answer, new_session

FIXTURES = Path(__file__).parents[1] / "fixtures"
SCRIPTS = ScriptDirectory(str(creating.MIGRATIONS))

# It rebuilds a table that others point to: the step at which SQLite migrations lose rows.
NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{head}"

def upgrade():
    sqlite = op.get_bind().dialect.name == "sqlite"
    with op.batch_alter_table("classes", recreate="always" if sqlite else "auto") as classes:
        classes.alter_column("description", nullable=True, existing_type=sa.Text())
    {last_step}
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    def release(last_step=""):
        folder = shutil.copytree(creating.MIGRATIONS, tmp_path / "migrations")
        script = NEXT_MIGRATION.format(head=schema.FORMAT_VERSION, last_step=last_step)
        (folder / "versions" / "9000_next.py").write_text(script)
        monkeypatch.setattr(creating, "MIGRATIONS", folder)
        monkeypatch.setattr(schema, "FORMAT_VERSION", "9000")

    monkeypatch.chdir(tmp_path)
    return release


@pytest.fixture
def old(where):
    with new_session(where) as session:
        answer(session, 15)
        return session.status()


def test_the_migrations_make_the_declared_schema(where):
    assert SCRIPTS.get_current_head() == schema.FORMAT_VERSION
    with new_session(where) as session, session.store.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "qbc_version"})
        assert compare_metadata(context, schema.metadata) == []


def test_a_migration_backs_up_first_and_keeps_every_row(where, old, next_release, tmp_path):
    next_release()
    with Session.open(where) as session:
        assert session.status() == old
        with session.store.database.read() as connection:
            assert stored_version(connection) == "9000"
        answer(session, 1)
    (backup,) = tmp_path.glob("*.format-*.qbc")
    with Session.open(backup, read_only=True) as session:
        assert session.status() == old


def test_a_reader_migrates_a_passing_copy(where, old, next_release, tmp_path, monkeypatch):
    next_release()
    with Session.open(where, read_only=True) as session:
        assert session.status() == old
    assert not list(tmp_path.glob("*.format-*"))
    monkeypatch.undo()
    Store(where).close()  # would refuse a newer version


def test_a_failed_migration_changes_nothing(where, old, next_release, monkeypatch):
    next_release("op.execute('DELETE FROM states'); raise OSError('power cut')")
    with pytest.raises(OSError, match="power cut"):
        Session.open(where)
    monkeypatch.undo()
    with Session.open(where) as session:
        assert session.status() == old


@pytest.mark.parametrize("version", [script.revision for script in SCRIPTS.walk_revisions()])
def test_a_session_of_each_format_opens_whole(version, tmp_path):
    path = shutil.copy(FIXTURES / f"format-{version}.qbc", tmp_path)
    with Session.open(path, "a1") as session:
        status = session.status()
        assert (status.items, status.labelled, status.skipped, status.flagged) == (120, 44, 1, 1)
        assert (status.classes, status.conflicts) == ({"food": 22, "sports": 22}, 1)
        assert status.accuracy.low < status.accuracy.estimate <= status.accuracy.high
        assert [entry.item.note for entry in session.browse.history(flagged=True)] == ["unclear"]
        assert session.browse.predicted("food")
        assert session.redo().kind == "describe_class"
        session.retrain()
        assert session.next() is not None


def test_the_released_format_keeps_its_vectors_and_draws(where, tmp_path, monkeypatch):
    old = shutil.copy(FIXTURES / "format-0001.qbc", tmp_path / "old.qbc")
    with closing(sqlite3.connect(old)) as file, file:
        file.execute("UPDATE settings SET value = '\"a/model\"' WHERE name = 'embed_model'")
        file.execute("INSERT INTO embeddings VALUES (3, x'0102')")
        draws = file.execute("SELECT item_id, answer_id, 'audit' FROM draws ORDER BY id").fetchall()
    with closing(SqliteDatabase(locate(old))) as database:
        creating.copy_database(database, where, "0001", force=False)
    monkeypatch.chdir(tmp_path)
    with Store(where) as store, store.read() as tx:
        assert (tx.vectors.get("a/model", [3]), tx.vectors.ids("other")) == ({3: b"\1\2"}, [])
        assert [(d.item_id, d.answer_id, d.purpose) for d in tx.draws.all()] == draws != []


def test_the_format_holds_no_tags_several_encoders_and_frozen_predictions(where):
    with new_session(where, rows=30) as session, session.store.write() as tx:
        for row, given in enumerate([(), (0, 1), (1,)]):
            event = tx.events.append(Event("label", "someone", row, given))
            state = State(row, row, given, "human", None, False, False, "", event)
            tx.states.replace([row], [state])
        assert [event.answer for event in tx.events.find(["label"])] == [(), (0, 1), (1,)]
        assert [*map(tx.counts.of_class, (0, 1)), tx.counts.labelled()] == [1, 2, 3]
        assert (tx.counts.covered_rows(), tx.events.items_of([1])) == (3, {1, 2})
        for encoder in "ab":
            tx.vectors.put(encoder, {0: encoder.encode()})
        assert [tx.vectors.get(encoder, [0]) for encoder in "ab"] == [{0: b"a"}, {0: b"b"}]
        tx.freezes.add(3, {"risk": 0.05}, b"arrays")
        assert (tx.freezes.all(), tx.freezes.arrays(1)) == ([(1, 3, {"risk": 0.05})], b"arrays")
