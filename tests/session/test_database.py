import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from sqlalchemy import select

from qbc_labeling import Session
from qbc_plugin import QbcError
from qbc_storage import copy_session, schema
from qbc_storage.store import Store
from tests.session.helpers import answer, new_session


@pytest.fixture
def path(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, 5)
    return tmp_path / "s.qbc"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def dump(where):
    with Store(where, read_only=True) as store, store.database.read() as connection:
        tables = schema.metadata.sorted_tables
        return {
            t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in tables
        }


def scramble(path):
    data = bytearray(path.read_bytes())
    data[-3 * 4096 :] = b"\xff" * 3 * 4096
    path.write_bytes(data)


def make_foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE theirs (x)")


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda path: path.unlink(), "no session at"),
        (lambda path: path.write_bytes(b""), "not a qbc session"),
        (lambda path: path.write_text("a,b\n1,2\n" * 100), "not a qbc session"),
        (make_foreign, "not a qbc session"),
        (lambda path: os.truncate(path, 50_000), "damaged"),
        (scramble, "damaged"),
        (lambda path: sql(path, "DROP TABLE settings"), "damaged"),
        (lambda path: sql(path, "UPDATE settings SET value = '{'"), "damaged"),
        (lambda path: sql(path, "UPDATE qbc_version SET version_num = '9999'"), "newer version"),
    ],
)
def test_an_unfit_file_is_named_and_left_alone(path, harm, words, read_only):
    harm(path)
    before = contents(path.parent)
    with pytest.raises(QbcError, match=words):
        Session.open(path, read_only=read_only)
    assert contents(path.parent) == before


def test_a_full_disk_refuses_the_label_and_keeps_the_others(path):
    # A limit on file size fails writes as a full disk does, and needs no mount.
    script = """
import resource, sys
from qbc_labeling import Session
with Session.open(sys.argv[1]) as session:
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, -1))
    try:
        for row in range(60):
            session.note(row, "saved")
    except ValueError as error:
        print(row, error)
    resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
    session.note(59, "after freeing space")
"""
    said = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert "is full or failing" in said
    with Session.open(path) as session:
        assert len(session.browse.history("saved")) == int(said.split()[0]) > 0
        assert len(session.browse.history("freeing")) == 1


def test_a_reader_in_another_program_never_blocks_a_label(path):
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchone()
        with Session.open(path) as session:
            assert len(answer(session, 3)) == 3
        assert reader.execute("SELECT count(*) FROM states").fetchone() == (5,)


def test_a_closed_session_is_one_file_that_can_be_moved(path, tmp_path_factory):
    assert list(contents(path.parent)) == ["s.qbc"]
    moved = shutil.move(path, tmp_path_factory.mktemp("odd") / "a ?#%20 b.qbc")
    with Session.open(moved) as session:
        session.retrain()
        assert session.status().labelled == 5


def test_an_existing_session_is_replaced_only_by_force(where):
    with new_session(where) as session:
        answer(session, 2)
    with pytest.raises(QbcError, match="--force"):
        new_session(where)
    with new_session(where, rows=20, force=True) as session:
        assert (session.status().items, session.status().labelled) == (20, 0)


def test_force_spares_a_session_that_is_open(where):
    new_session(where).close()
    with Session.open(where) as session:
        with pytest.raises(QbcError, match="open in another program"):
            new_session(where, force=True)
        session.label(0, "a")
    new_session(where, force=True).close()


def test_in_a_network_folder_one_person_works_and_a_team_is_sent_to_postgres(path, monkeypatch):
    mount = SimpleNamespace(mountpoint=str(path.parent.resolve()), fstype="nfs4", opts="rw")
    mounts = [*psutil.disk_partitions(all=True), mount]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    with pytest.warns(UserWarning, match="PostgreSQL"):
        session = Session.open(path, "a1")
    with session:
        answer(session, 3)
        session.next()
        assert list(contents(path.parent)) == ["s.qbc"]
        with pytest.raises(QbcError, match=r"a1 is labeling now.*PostgreSQL"):
            Session.open(path, "a2")
    monkeypatch.undo()
    Session.open(path).close()
    assert sql(path, "PRAGMA journal_mode") == [("wal",)]


def test_a_copy_there_and_back_keeps_every_row(path, where, tmp_path):
    with Session.open(path) as session:
        answer(session, 15)
        session.merge_class("a", "b")
        session.undo()
        session.retrain()
        copy_session(path, where)
    copy_session(where, tmp_path / "back.qbc")
    assert dump(path) == dump(where) == dump(tmp_path / "back.qbc")
    with Session.open(where) as session:
        answer(session, 2)
        assert session.status().labelled == 22
