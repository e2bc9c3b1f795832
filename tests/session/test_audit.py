from collections import Counter

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.ledger.draws import draw_item, settled_draws
from tests.session.helpers import answer, blobs, new_session


def audit(session):
    with session.store.read() as tx:
        return settled_draws(tx)


def reach_audit_item(session):
    while session.next().reason != "audit":
        answer(session, 1)
    return session.next()


def test_fifteen_in_a_hundred_are_audit_items_after_the_cold_start(where):
    with new_session(where, rows=300) as session:
        reasons = [item.reason for item in answer(session, 110)]
        assert "audit" not in reasons[:10]
        assert reasons.count("audit") == len(audit(session)) == 15


def test_a_draw_records_its_population_and_probability(where):
    with new_session(where) as session:
        item = reach_audit_item(session)
        assert audit(session) == []
        session.label(item, "b")
        (drawn,) = audit(session)
        assert (drawn.item_id, drawn.population, drawn.item_count) == (item.row, 50, 60)
        assert (drawn.probability, drawn.answer) == (1 / 50, 1)


@pytest.mark.parametrize("labelled", [0, 400])
def test_draws_are_uniform_over_unlabelled_rows_so_copies_count(tmp_path, labelled):
    frame = pd.DataFrame({"x": [0.5] * 6 + [1.5, 2.5] + [3.3 + n for n in range(labelled)]})
    frame["y"] = [None] * 8 + ["a"] * labelled
    with Session.create(tmp_path / "s.qbc", frame, label_column="y") as session:
        with session.store.write() as tx:
            drawn = Counter(draw_item(tx, session.settings.seed) for _ in range(160))
            chances = {draw.item_id: draw.probability for draw in tx.draws.all()}
        assert chances == {0: 0.75, 6: 0.125, 7: 0.125}
        assert drawn[0] == pytest.approx(120, abs=17)


def test_an_audit_item_keeps_its_place_and_gets_no_ranking(where):
    with new_session(where) as session:
        item = reach_audit_item(session)
        session.retrain()
        again = session.next()
        assert (again, again.blind, again.ranking) == (item, True, ())
        assert item not in session.browse.predicted("a") + session.browse.predicted("b")
        session.label(again, "a")
        assert session.next().ranking


def test_the_first_blind_answer_counts_an_immediate_undo_aside(where):
    with new_session(where) as session:
        item = reach_audit_item(session)
        session.label(item, "a")
        session.undo()
        assert session.next().reason == "audit"
        session.label(item, "b")
        assert audit(session)[0].answer == 1
        answer(session, 1)
        session.undo()
        session.undo()
        session.label(session.next(), "a")
        session.label(item.row, "a")
        assert [drawn.answer for drawn in audit(session)] == [1]


def test_a_skipped_draw_is_kept_without_an_answer_until_it_gets_a_blind_one(where):
    with new_session(where) as session:
        item = reach_audit_item(session)
        session.skip(item)
        assert [drawn.answer for drawn in audit(session)] == [None]
        (again,) = session.browse.skipped()
        assert again.blind
        session.label(again, "a", suggested=True)
        assert [drawn.answer for drawn in audit(session)] == [None]
        session.undo()
        session.label(again, "a")
        assert [drawn.answer for drawn in audit(session)] == [0]


def test_imported_and_chosen_labels_are_no_audit(tmp_path):
    frame, truth = blobs()
    frame["known"] = pd.Series(truth).where(frame.index % 2 == 0)
    with Session.create(tmp_path / "s.qbc", frame, label_column="known") as session:
        for item in session.browse.search(".", limit=5):
            session.label(item, truth[item.row])
        session.retrain()
        assert session.status().labelled == 35
        assert (audit(session), session.accuracy()) == ([], None)


def test_asking_for_audit_items_gives_that_many_in_a_row(where):
    with new_session(where) as session:
        session.next()
        session.audit(4)
        assert [item.reason == "audit" for item in answer(session, 5)] == [True] * 4 + [False]


def test_undo_brings_an_item_back_while_audit_items_are_owed(where):
    with new_session(where) as session:
        (ordinary,) = answer(session, 1)
        session.audit(2)
        (drawn,) = answer(session, 1)
        session.undo()
        session.undo()
        items = answer(session, 4)
        assert items[:2] == [ordinary, drawn]
        assert [item.reason == "audit" for item in items] == [False, True, True, False]
