from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from qbc_labeling import Session
from qbc_labeling.ledger.draws import settled_draws
from qbc_plugin import QbcError
from tests.session.helpers import answer, new_session


@pytest.fixture
def team(where):
    new_session(where, rows=40).close()
    with ExitStack() as stack:
        yield [stack.enter_context(Session.open(where, f"a{n}")) for n in (1, 2, 3)]


def agreement(session, row):
    with session.store.read() as tx:
        return session.browse.item(row).label, tx.states.get([row])[row].agreement


def test_people_labeling_at_once_never_share_an_item(team):
    with ThreadPoolExecutor(3) as pool:
        done = list(pool.map(lambda session: answer(session, 40), team))
    assert sorted(item.row for items in done for item in items) == list(range(40))


def test_undo_is_per_person(team):
    (mine,), (theirs,) = answer(team[0], 1), answer(team[1], 1)
    assert team[0].undo().row == mine.row
    assert team[0].undo() is None
    assert [entry.item for entry in team[0].browse.history()] == [theirs]


def test_a_dead_terminals_item_comes_back_and_a_live_ones_does_not(team, where):
    live = team[0].next()
    with Session.open(where, "dead", lease_seconds=0) as dead:
        abandoned = dead.next()
        taken = answer(team[1], 40)
        assert abandoned in taken
        assert live not in taken
        assert team[1].browse.held_by_others() == {"a1": 1}
        assert dead.next() is None


def test_quitting_frees_the_item_at_once(team):
    item = team[0].next()
    team[0].close()
    assert team[1].next() == item


def test_overlap_goes_to_a_second_person_who_sees_no_first_answer(team):
    first, second, third = team
    first.configure(overlap=1)
    (item,) = answer(first, 1)
    first.note(item, "surely a")
    assert first.next() != item
    assert second.browse.history() == []
    again = second.next()
    assert (again, again.reason, again.blind) == (item, "overlap", True)
    assert (again.label, again.note, again.ranking) == (None, "", ())
    assert third.next() != item
    second.label(again, first.browse.item(item.row).label)
    assert agreement(first, item.row)[1] == "agreed"
    second.undo()
    assert second.next() == item
    second.skip(item)
    assert second.next() != item
    assert first.status().skipped == 0


def test_overlap_takes_its_share_of_audit_items_too_and_keeps_the_first_answer(where):
    with new_session(where, rows=400, annotator="a1") as first, Session.open(where, "a2") as second:
        first.configure(overlap=0.3)
        audited = {item.row for item in answer(first, 150) if item.reason == "audit"}
        with first.store.read() as tx:
            before = settled_draws(tx)
        twice = set()
        while (item := second.next()).reason in ("overlap", "audit"):
            second.label(item, "a")
            twice.add(item.row)
        assert len(twice) == pytest.approx(45, abs=15)
        assert twice & audited
        with first.store.read() as tx:
            assert settled_draws(tx)[: len(before)] == before


def test_conflicts_go_by_majority_until_someone_settles_them(team):
    first, second, third = team
    first.label(0, "a")
    second.label(0, "b")
    assert agreement(first, 0) == ("a", "tied")
    third.label(0, "b")
    assert agreement(first, 0) == ("b", "majority")
    (conflict,) = first.browse.conflicts()
    assert conflict.answers == {"a1": "a", "a2": "b", "a3": "b"}
    first.settle(conflict.item, "a")
    assert agreement(first, 0) == ("a", "settled")
    assert (first.status().conflicts, first.status().labelled) == (0, 1)
    first.undo()
    assert first.status().conflicts == 1


def test_an_idle_window_under_the_same_name_does_not_overwrite_an_answer(where):
    with new_session(where) as busy, Session.open(where) as idle:
        item, stale = busy.next(), idle.next()
        busy.label(item, "b")
        busy.label(item, "a")
        for answer_again in (lambda: idle.label(stale, "b"), lambda: idle.skip(stale)):
            with pytest.raises(QbcError, match="labelled a in another window"):
                answer_again()
        assert idle.next() != stale
        idle.label(idle.browse.item(item.row), "b")
        assert busy.status().classes == {"a": 0, "b": 1}
