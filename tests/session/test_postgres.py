import os
from uuid import uuid4

import pytest

from qbc_labeling import Session
from qbc_plugin import QbcError
from qbc_storage import copy_session
from qbc_storage.errors import ConnectionLostError
from qbc_storage.location import locate
from qbc_storage.store import Store
from qbc_tui.cli import main
from tests.session.helpers import answer, new_session


def test_an_answer_never_lands_in_a_session_that_has_replaced_its_own(postgres_url):
    new_session(postgres_url).close()
    with Session.open(postgres_url, lease_seconds=0) as asleep:
        item = asleep.next()
        with new_session(postgres_url, force=True) as new:
            with pytest.raises(QbcError, match="replaced by another session"):
                asleep.label(item, "a")
            assert new.status().labelled == 0


def test_an_answer_to_a_session_that_has_been_dropped_is_refused(postgres_url):
    with new_session(postgres_url) as session, Store(postgres_url) as other:
        item = session.next()
        with other.database.write() as connection:
            connection.exec_driver_sql(f"DROP SCHEMA {other.location.schema} CASCADE")
        with pytest.raises(QbcError, match="open it again"):
            session.label(item, "a")


def test_sessions_behind_a_pooler_stay_apart(postgres_url, tmp_path):
    pooler = os.environ.get("QBC_TEST_PGBOUNCER")
    if not pooler:
        pytest.skip("set QBC_TEST_PGBOUNCER to the URL of a PgBouncer in transaction mode")
    import psycopg

    first, other = locate(postgres_url).schema, f"test_{uuid4().hex}"
    with (
        new_session(f"{pooler}?session={first}") as aa,
        new_session(f"{pooler}?session={other}", rows=20) as bb,
    ):
        for _ in range(12):  # past the count at which the driver would prepare statements
            answer(aa, 1)
            assert bb.next() is not None
        aa.retrain()
        copy_session(f"{pooler}?session={first}", tmp_path / "copy.qbc")
        assert (bb.status().items, bb.status().labelled) == (20, 0)
    for place in postgres_url, tmp_path / "copy.qbc":
        with Session.open(place) as direct:
            assert (direct.status().labelled, direct.status().rounds) == (12, 2)
    with psycopg.connect(pooler, autocommit=True) as connection:
        assert first not in connection.execute("SHOW search_path").fetchone()[0]
        assert not connection.execute("SELECT * FROM pg_prepared_statements").fetchall()
        connection.execute(f"DROP SCHEMA {other} CASCADE")


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_in_another_encoding_keeps_text_or_says_why_not(postgres_url, encoding):
    import psycopg

    location = locate(postgres_url)
    url = location.url.set(database=location.schema).render_as_string(hide_password=False)
    with psycopg.connect(postgres_url.partition("?")[0], autocommit=True) as server:
        server.execute(f"CREATE DATABASE {location.schema} ENCODING {encoding} TEMPLATE template0")
        with new_session(url, classes=["café", "b"]) as session:
            if encoding == "LATIN1":
                with pytest.raises(QbcError, match="UTF8"):
                    session.add_class("茶")
            else:
                session.add_class("茶")
            assert session.classes == ["café", "b", "茶"][: 2 if encoding == "LATIN1" else 3]
        server.execute(f"DROP DATABASE {location.schema}")


def test_a_url_may_name_a_socket_and_several_hosts(postgres_url, tmp_path):
    url = locate(postgres_url).url
    # The first host is an empty folder, so there is no server's socket to find.
    hosts = f"{str(tmp_path).replace('/', '%2F')},{url.host}:{url.port}"
    several = postgres_url.replace(f"{url.host}:{url.port}", hosts)
    with new_session(several) as session:
        answer(session, 1)
        again = session.store.location.address
    with Session.open(again) as session:
        assert session.status().labelled == 1


@pytest.mark.parametrize(
    ("hosts", "options"),
    [
        ("%2Frun%2Fpostgresql", {"host": "/run/postgresql"}),
        ("a,b", {"host": "a,b"}),
        ("a:1,[::1]:2,c", {"host": "a,::1,c", "port": "1,2,"}),
    ],
)
def test_hosts_are_read_as_libpq_reads_them(hosts, options):
    url = locate(f"postgresql://u:p%2C@{hosts}/db?session=s").url
    assert (url.password, url.database, dict(url.query)) == ("p,", "db", options | {"session": "s"})


def test_a_dropped_connection_is_made_again(postgres_url):
    with new_session(postgres_url) as session, Store(postgres_url) as other:
        item = session.next()
        with session.store.database.read() as mine:
            backend = mine.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        with other.database.read() as theirs:
            theirs.exec_driver_sql("SELECT pg_terminate_backend(%s, 5000)", (backend,))
        session.label(item, "a")
        assert session.status().labelled == 1


def test_a_password_is_not_saved_or_shown(postgres_url, tmp_path, capsys):
    password = locate(postgres_url).url.password
    if not password:
        pytest.skip("the server takes no password")
    with new_session(postgres_url) as session:
        print(session, repr(session.store.location))
    assert main(["copy", postgres_url, str(tmp_path / "s.qbc")]) == 0
    assert main(["copy", str(tmp_path / "s.qbc"), postgres_url]) == 1
    assert password not in "".join(capsys.readouterr())
    assert password.encode() not in (tmp_path / "s.qbc").read_bytes()
    with pytest.raises(ConnectionLostError, match="authentication failed") as refusal:
        Session.open(postgres_url.replace(password, "hunter2"))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["postgresql://u:hunter2@/db?host={}"],
        ["postgres://u@/db?host={}&password=hunter2"],
        ["postgresql://u:a@hunter2@/db?host={}"],
        ["postgresql:/u:hunter2@/db?host={}"],
        ["mysql://u:hunter2@/db?host={}"],
        ["s.qbc", "postgresql://u:hunter2@/db?host={}"],
    ],
)
def test_a_bad_url_gets_one_line_without_its_password(arguments, tmp_path, capsys):
    # The host is an empty folder, so there is no server's socket to find.
    assert main(["status", *(argument.format(tmp_path) for argument in arguments)]) != 0
    said = capsys.readouterr().err
    assert said.count("\n") == 1
    assert "hunter2" not in said
