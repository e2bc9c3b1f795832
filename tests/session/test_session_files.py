"""A session's file, as people move, copy, delete and share it."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from qbc_labeling import Session
from qbc_plugin import QbcError
from qbc_storage.sqlite import file_uri
from tests.session.helpers import answer, new_session

# Labels each row that it is sent, in a process of its own.
LABELLER = """
import sys
from qbc_labeling import Session
with Session.open(sys.argv[1], "other") as session:
    for row in sys.stdin:
        session.label(int(row), "a")
        print(flush=True)
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "work").mkdir()
    new_session(tmp_path / "work" / "s.qbc").close()
    return tmp_path / "work" / "s.qbc"


@contextmanager
def labeller(path, *, killed=False):
    command = [sys.executable, "-W", "ignore", "-c", LABELLER, path]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:

        def label(*rows, meanwhile=lambda: None):
            for row in rows:
                print(row, file=process.stdin, flush=True)
                meanwhile()
                assert process.stdout.readline()

        yield label
        if killed:
            process.kill()


def labelled(path):
    with Session.open(path, read_only=True) as session:
        return session.status().labelled


def labelled_in_the_file_alone(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return file.execute("SELECT count(*) FROM states").fetchone()[0]


def rename(path):
    return path.rename(path.with_name("t.qbc"))


def rename_folder(path):
    return path.parent.rename(path.parent.with_name("moved")) / path.name


def delete(path):
    path.unlink()
    return path


def delete_all(path):
    for file in path.parent.iterdir():
        file.unlink()
    return path


def delete_folder(path):
    shutil.rmtree(path.parent)
    return path.parent.with_name(path.name)


def delete_side_files(path):
    for file in path.parent.glob("*.qbc-*"):
        file.unlink()
    return path


MISHAPS = [rename, rename_folder, delete, delete_all, delete_folder, delete_side_files]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_every_label_of_two_people_outlives_a_mishap_to_the_open_file(path, mishap):
    with Session.open(path) as session, labeller(path) as label:
        label(50, 51)
        for row in range(5):
            session.label(row, "a")
        found = mishap(path)
        session.label(5, "a")
        (notice,) = session.store.take_notices()
        assert str(found) in notice
        label(52)
        session.label(6, "a")
    assert labelled_in_the_file_alone(found) == 10
    assert [file.name for file in found.parent.glob("*.qbc*")] == [found.name]


@pytest.mark.filterwarnings("ignore:.*was moved")
@pytest.mark.parametrize("deleted", [False, True])
def test_two_programs_that_notice_a_mishap_at_once_stay_in_one_file(path, deleted):
    with Session.open(path) as session, labeller(path) as label:
        label(59)
        for row in range(15):
            path = delete(path) if deleted else path.rename(path.with_name(f"{row}.qbc"))
            label(30 + row, meanwhile=partial(session.label, row, "a"))
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    assert labelled_in_the_file_alone(path) == 31


def test_a_side_file_that_appears_while_it_is_looked_at_is_not_read_only(path, monkeypatch):
    log, access = path.with_name("s.qbc-wal"), os.access

    def then_another_program_opens_it(part, mode):
        allowed = access(part, mode)
        if part == log:
            log.touch()
        return allowed

    monkeypatch.setattr(os, "access", then_another_program_opens_it)
    with Session.open(path) as session:
        session.label(0, "a")
    assert labelled_in_the_file_alone(path) == 1


@pytest.mark.parametrize("mishap", [rename, delete])
def test_a_mishap_after_the_last_label_is_noticed_on_closing(path, mishap):
    session = Session.open(path)
    session.label(0, "a")
    found = mishap(path)
    with pytest.warns(UserWarning, match="was moved"):
        session.close()
    assert labelled_in_the_file_alone(found) == 1


def test_a_session_that_has_taken_the_name_is_left_alone(path, tmp_path):
    with new_session(tmp_path / "other.qbc", rows=20) as other:
        answer(other, 1)
    with Session.open(path) as session:
        answer(session, 3)
        (tmp_path / "other.qbc").replace(path)
        answer(session, 1)
        assert "s-rescued-1.qbc" in session.store.take_notices()[0]
    assert (labelled(path), labelled(path.with_name("s-rescued-1.qbc"))) == (1, 4)


def test_the_file_alone_holds_every_label_though_a_reader_outstays_the_writer(path):
    with Session.open(path, read_only=True):
        with Session.open(path) as session:
            answer(session, 3)
        assert labelled_in_the_file_alone(path) == 3


@pytest.fixture
def killed(path):
    """With three labels that are only in the log."""
    with labeller(path, killed=True) as label:
        label(0, 1, 2)
    assert labelled_in_the_file_alone(path) == 0
    return path


def test_a_killed_session_gets_its_own_log(killed):
    assert labelled(killed) == 3


def test_a_new_session_keeps_the_log_of_one_that_was_moved_away(killed):
    moved = rename(killed)
    with pytest.warns(UserWarning, match="s.qbc-wal.leftover-1"):
        new_session(killed, rows=20).close()
    killed.with_name("s.qbc-wal.leftover-1").rename(f"{moved}-wal")
    assert (labelled(killed), labelled(moved)) == (0, 3)


@pytest.mark.parametrize("other", ["unrelated", "a backup", "a released format"])
def test_a_leftover_log_is_not_applied_to_a_file_copied_over_its_own(path, other, tmp_path):
    source = tmp_path / "other.qbc"
    if other == "unrelated":
        new_session(source, rows=20).close()
    elif other == "a backup":
        shutil.copy(path, source)
        with Session.open(path) as session:
            answer(session, 1)
    else:
        shutil.copy(Path(__file__).parents[1] / "fixtures" / "format-0001.qbc", source)
    with labeller(path, killed=True) as label:
        label(0, 1, 2)
    shutil.copy(source, path)
    with pytest.warns(UserWarning, match="leftover"):
        assert labelled(path) == labelled(source)
    assert path.read_bytes() == source.read_bytes()


@pytest.mark.parametrize("what", ["file", "folder"])
def test_a_read_only_session_can_be_read_but_not_labelled(path, what):
    before = path.read_bytes()
    (path if what == "file" else path.parent).chmod(0o555)
    with pytest.raises(QbcError, match=f"The {what} .* is read-only"):
        Session.open(path)
    with Session.open(path, read_only=True) as session:
        assert session.status().items == 60
        with pytest.raises(QbcError, match="read-only"):
            session.label(0, "a")
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], before)
    path.parent.chmod(0o755)


def test_a_reader_without_the_right_to_write_sees_later_labels(path):
    path.chmod(0o444)
    with Session.open(path, read_only=True) as reader:
        path.chmod(0o644)
        with labeller(path) as label:
            label(0, 1)
            assert reader.status().labelled == 2
        assert reader.status().labelled == 2
        with pytest.raises(QbcError, match="changed while it was being read"):  # noqa: SIM117
            with reader.store.read(), Session.open(path) as writer:
                writer.label(2, "a")


def test_a_closed_session_on_a_full_disk_can_be_read(path):
    with Session.open(path) as session:
        answer(session, 3)
    # A limit on file size fails writes as a full disk does, and needs no mount.
    script = """
import resource
from qbc_labeling import Session
resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))
with Session.open("s.qbc", read_only=True) as session:
    print(session.status().labelled)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, -1))  # too little for a side file
    session.export("../out.csv")
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=path.parent) == b"3\n"
    assert (path.parents[1] / "out.csv").read_text().count("human") == 3
    assert labelled(path) == 3


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can be two users")
def test_the_set_up_that_the_message_gives_lets_two_users_label():
    script = """
import os, sys
from qbc_labeling import Session
Session.open(sys.argv[3]).close()  # loads what is needed, while it can be read
os.setgroups([61000]); os.setgid(int(sys.argv[2])); os.setuid(int(sys.argv[2])); os.umask(0o022)
try:
    session = Session.open(sys.argv[1], sys.argv[2])
    session.label(int(sys.argv[2]) % 10, "a")
except ValueError as error:
    print(error, flush=True)
os._exit(0)  # leaves this user's side files to the next
"""
    with tempfile.TemporaryDirectory() as folder:
        path, spare = Path(folder, "s.qbc"), Path(folder, "spare.db")
        for place in path, spare:
            new_session(place).close()
        path.parent.chmod(0o777)
        path.chmod(0o644)

        def label_as(user):
            return subprocess.check_output([sys.executable, "-c", script, path, user, spare])

        said = label_as("61001").decode()
        assert f"The file {path} is read-only" in said
        path.parent.chmod(0o755)
        subprocess.check_call(said.split("`")[-2].replace("TEAM", "61000"), shell=True)
        assert label_as("61001") == label_as("61002") == b""
        assert labelled(path) == 2


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PurePosixPath("/a b/é?.qbc"), "file:///a%20b/%C3%A9%3F.qbc"),
        (PureWindowsPath(r"C:\work\s.qbc"), "file:///C:/work/s.qbc"),
        (PureWindowsPath(r"\\server\share\s.qbc"), "file:////server/share/s.qbc"),
    ],
)
def test_a_path_becomes_a_uri_without_an_authority(path, uri):
    assert file_uri(path) == uri
