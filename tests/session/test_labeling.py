import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_plugin import QbcError
from tests.session.helpers import answer, new_session


def test_the_same_item_comes_until_it_is_answered_even_after_reopening(where):
    with new_session(where) as session:
        first = session.next()
        assert session.next() == first
    with Session.open(where) as session:
        assert session.next() == first
        session.label(first, "a")
        assert session.next() != first


def test_a_label_is_visible_to_another_connection_as_soon_as_it_returns(where):
    with new_session(where) as session, Session.open(where, read_only=True) as reader:
        session.label(session.next(), "b")
        assert reader.status().classes == {"a": 0, "b": 1}
        assert reader.status().rounds == session.status().rounds


def test_every_item_comes_once_and_then_none(where):
    with new_session(where, rows=25) as session:
        rows = [item.row for item in answer(session, 100)]
        assert sorted(rows) == list(range(25))
        assert session.next() is None
        assert session.status().advice == ("stop", "Every item has a label.")
        session.retrain()
        assert session.next() is None


def test_undone_items_come_back_in_their_first_order(where):
    with new_session(where) as session:
        items = answer(session, 3)
        fourth = session.next()
        assert [session.undo().row for _ in items] == [item.row for item in reversed(items)]
        assert session.undo() is None
        assert answer(session, 4) == [*items, fourth]


def test_redo_survives_a_restart_and_ends_at_a_new_action(where):
    with new_session(where) as session:
        first, second = answer(session, 2)
        session.undo()
        session.undo()
    with Session.open(where) as session:
        assert session.redo().row == first.row
        assert session.next() == second
        session.flag(first)
        assert session.redo() is None
        assert session.status().labelled == 1


def test_undoing_a_change_restores_the_earlier_label(where):
    with new_session(where) as session:
        session.label(np.int64(3), "a")
        session.label(3, "b")
        assert session.status().classes == {"a": 0, "b": 1}
        session.undo()
        assert session.browse.item(3).label == "a"
        assert session.next().row != 3


def test_a_skipped_item_stays_away_until_it_is_asked_for(where):
    with new_session(where, rows=30) as session:
        answer(session, 12)
        session.retrain()
        skipped = session.next()
        session.skip(skipped)
        session.retrain()
    with Session.open(where) as session:
        assert skipped not in answer(session, 100)
        assert session.browse.skipped() == [skipped]
        assert session.status().advice.text == "Only skipped items are left."
        session.label(skipped, "a")
        assert (session.status().skipped, session.status().labelled) == (0, 30)


def test_copies_are_asked_once(where):
    frame = pd.DataFrame({"x": [0.5] * 5 + [n * 1.7 for n in range(1, 16)]})
    with Session.create(where, frame, classes=["a", "b"]) as session:
        items = answer(session, 100)
        assert len(items) == session.status().labelled == 16
        assert [item.copies for item in items if item.row < 5] == [5]
        assert session.browse.item(4).label == "a"
        assert "or is a copy" in session.status().advice.text


def test_ignored_columns_are_neither_shown_nor_searched(where):
    frame = pd.DataFrame(
        {"text": ["Große Straße 100%", "a lane", "GROSSE idea"], "secret": ["x", "grosse", "z"]}
    )
    with Session.create(
        where, frame, classes="a,b", text_column="text", ignore="secret"
    ) as session:
        assert list(session.next().values) == ["text"]
        assert [item.row for item in session.browse.search("große")] == [0, 2]
        assert [item.row for item in session.browse.search("%")] == [0]
        session.label(0, "a")
        assert [item.row for item in session.browse.search("große")] == [2]


def test_the_history_is_newest_first_and_filters(where):
    with new_session(where) as session:
        session.label(1, "a", seconds=2.5)
        session.label(2, "b")
        session.skip(3)
        session.flag(1)
        session.note(2, "ask Legal; it's '; DROP TABLE items")

        def rows(*words, **filters):
            return [entry.item.row for entry in session.browse.history(*words, **filters)]

        assert rows() == [3, 2, 1]
        assert rows(label="a") == rows(flagged=True) == [1]
        assert rows("legal") == [2]
        assert rows(limit=2) == [3, 2]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda s: s.label(0, "c"), "no class 'c'; use one of a, b"),
        (lambda s: s.label(60, "a"), "no row 60"),
        (lambda s: s.label(-1, "a"), "no row -1"),
        (lambda s: s.browse.item(60), "no row 60"),
        (lambda s: s.label(None, "a"), "no item"),
        (lambda s: s.label(0, "a", seconds=-5), "-5 seconds"),
        (lambda s: s.note(0, "a\0b"), "not text"),
        (lambda s: s.configure(overlap=10), "from 0 to 1"),
        (lambda s: s.configure(embed_model="any"), "text column"),
        (lambda s: (s.close(), s.next()), "closed"),
    ],
)
def test_mistakes_are_named_and_change_nothing(tmp_path, call, words):
    with new_session(tmp_path / "s.qbc") as session, pytest.raises(QbcError, match=words):
        call(session)
    with Session.open(tmp_path / "s.qbc") as session:
        assert session.browse.history() == []
