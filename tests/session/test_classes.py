import pytest

from qbc_labeling import Session
from qbc_labeling.ledger.round_votes import load_votes
from qbc_plugin import QbcError
from tests.session.helpers import answer, new_session


def keys(session):
    return {stored.name: stored.key for stored in session.class_details()}


def test_keys_follow_the_order_of_the_classes_and_run_out_after_ten(tmp_path):
    with new_session(tmp_path / "s.qbc", classes="abcdefghijk") as session:
        assert list(keys(session).values()) == [*"1234567890", None]


def test_single_digits_take_their_own_keys(tmp_path):
    with new_session(tmp_path / "s.qbc", classes=["2", "0", "7"]) as session:
        session.add_class("4")
        assert keys(session) == {"2": "2", "0": "0", "7": "7", "4": "4"}


def test_a_key_stays_with_its_class_for_good(where):
    with new_session(where, classes="abc") as session:
        session.remove_class("a")
        session.rename_class("c", "sea")
        session.add_class("typo")
        session.undo()
        session.add_class("d")
        assert keys(session) == {"b": "2", "sea": "3", "d": "4"}


def test_merges_chain_and_undo_one_by_one(where):
    with new_session(where, classes="abc") as session:
        for row, name in enumerate("abbccc"):
            session.label(row, name)
        session.merge_class("a", "b")
        session.merge_class("b", "c")
        assert session.status().classes == {"c": 6}
        session.remove_class("c")
        assert session.status().labelled == 0
        session.undo()
        session.undo()
        assert session.status().classes == {"b": 3, "c": 3}
        session.undo()
        assert session.status().classes == {"a": 1, "b": 2, "c": 3}


@pytest.mark.parametrize("name", ["", "  ", " A", "x" * 201])
def test_unfit_names_are_refused(tmp_path, name):
    with new_session(tmp_path / "s.qbc") as session:
        with pytest.raises(QbcError):
            session.add_class(name)
        assert session.classes == ["a", "b"]


def test_an_undo_never_takes_away_what_others_rely_on(where):
    with new_session(where, annotator="a1") as first, Session.open(where, "a2") as second:
        first.add_class("c")
        second.label(0, "c")
        with pytest.raises(QbcError, match="Others have used"):
            first.undo()
        first.rename_class("a", "old")
        second.add_class("a")
        with pytest.raises(QbcError, match="already a class 'a'"):
            first.undo()
        assert first.status().classes == {"old": 0, "b": 0, "c": 1, "a": 0}


def test_a_refused_undo_is_passed_over(where):
    with new_session(where, annotator="a1") as first, Session.open(where, "a2") as second:
        first.label(5, "a")
        first.add_class("c")
        second.label(0, "c")
        with pytest.raises(QbcError, match="Undo again to pass over"):
            first.undo()
        assert first.undo().row == 5
        assert first.undo() is None
        assert first.status().classes == {"a": 0, "b": 0, "c": 1}


def test_an_early_rounds_votes_are_read_in_todays_classes(where):
    with new_session(where, classes="abc") as session:
        answer(session, 20)
        session.retrain()
        session.merge_class("a", "c")
        with session.store.read() as tx:
            assert set(load_votes(tx).labels) == {1, 2}
        session.undo()
        with session.store.read() as tx:
            assert set(load_votes(tx).labels) == {0, 1}


def test_a_new_class_makes_the_estimate_stale_and_forbids_stopping(tmp_path):
    with new_session(tmp_path / "s.qbc", rows=200) as session:
        answer(session, 40)
        session.retrain()
        assert not session.status().stale
        session.add_class("c")
        session.retrain()
        status = session.status()
        assert status.stale
        assert status.advice == ("go_on", "No example yet of c: go on.")
        session.undo()
        session.retrain()
        assert not session.status().stale


def test_a_new_class_is_offered_the_labels_nearest_to_its_examples(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        for row in [*range(10), *range(50, 59)]:
            session.label(row, "a" if row < 30 else "b")
        session.add_class("c")
        assert session.browse.nearest("c") == []
        session.label(59, "c")
        assert {item.label for item in session.browse.nearest("c", limit=5)} == {"b"}
