import numpy as np
import pytest

from qbc_labeling import load_model
from qbc_labeling.language_model.replies import class_of_reply
from tests.tags.helpers import FRAME, TRUTH, WORDS, answer, f1, new_session, notes

OTHER = notes(seed=1)[1]


def voted(tags):
    return FRAME.assign(gpt=[", ".join(row) or "none" for row in tags])


def predicted_f1(session, truth):
    rows = session.to_frame(predictions=True).query("qbc_source == 'model'")
    return f1(rows.qbc_label, [truth[row] for row in rows.index])


def test_a_voter_gives_the_tags_and_predicts_before_any_label(tmp_path):
    with new_session(tmp_path / "s.qbc", voted(OTHER), classes=[], vote_column="gpt") as session:
        assert session.classes == [*WORDS]
        assert [session.voting.on(row) for row in range(9)] == [{"gpt": t} for t in OTHER[:9]]
        assert predicted_f1(session, OTHER) == 1
        # The text says nothing of these tags, so only the votes can.
        answer(session, 40, OTHER)
        assert predicted_f1(session, OTHER) > 0.97
        assert session.status().voters[0].accuracy.estimate > 0.85
        session.export_model(tmp_path / "m.skops")
    assert load_model(tmp_path / "m.skops").predict(voted(OTHER)[:20]) == OTHER[:20]


def test_a_useless_voter_is_overruled(tmp_path):
    with new_session(tmp_path / "s.qbc", voted(OTHER), vote_column="gpt") as session:
        answer(session, 60)
        assert predicted_f1(session, TRUTH) > 0.85
        share = np.mean([a == b for a, b in zip(OTHER, TRUTH, strict=True)])
        accuracy = session.status().voters[0].accuracy
        assert accuracy.low <= share <= accuracy.high < 0.4
        assert all(i.suggestion != OTHER[i.row] for i in session.browse.overruled("gpt"))
        frame = session.to_frame(predictions=True, votes=True)
    wrong = np.array([a != b for a, b in zip(frame.qbc_vote, TRUTH, strict=True)])
    assert frame.qbc_doubt[wrong].mean() > 0.8 > 0.5 > frame.qbc_doubt[~wrong].mean()


def test_a_rule_speaks_of_its_own_tag_alone(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        for tag, words in WORDS.items():
            session.add_rule(tag, "|".join(words))
        assert predicted_f1(session, TRUTH) == 1
        answer(session, 20)
        assert all(voter.agreed == voter.checked > 0 for voter in session.status().voters)


def test_saved_votes_hold_several_tags_or_none(where):
    with new_session(where) as session:
        session.voting.save("small", "model", {0: ["food", "urgent"], 1: [], 2: None})
        session.merge_class("urgent", "sport")
        said = [session.voting.on(row) for row in range(3)]
        assert said == [{"small": ["food", "sport"]}, {"small": []}, {}]


@pytest.mark.parametrize(
    ("reply", "code"),
    [("a; b", 3), ("**B**, a.", 3), ("Answer: b", 2), ("no tags", 0), ("I cannot say", None)],
)
def test_a_language_models_reply(reply, code):
    assert class_of_reply(reply, {"a": 0, "b": 1}, answer_type="tags") == code
