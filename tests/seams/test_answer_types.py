"""What every answer type must do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.ledger.arrays import pack_arrays, unpack_arrays
from qbc_plugin.arrays import NO_CLASS

NAMES, CLASSES = ["a", "b", "c"], np.array([2, 5, 70])
EXAMPLES = {"one_class": [(2,), (5,), (70,)], "tags": [(2, 70), (), (5,), (2, 5, 70)]}
each_type = pytest.mark.parametrize(
    ("kind", "examples"), [(ANSWER_TYPES[name], EXAMPLES[name]) for name in ANSWER_TYPES]
)


def outputs_for(answers):
    return np.array([np.where(np.isin(CLASSES, answer), 0.9, 0.05) for answer in answers])


@each_type
def test_an_answer_survives_its_label_its_cell_and_its_code(kind, examples):
    for answer in examples:
        names = [NAMES[place] for place in np.searchsorted(CLASSES, answer)]
        assert kind.names_given(kind.label(names)) == kind.names_in_cell(kind.label(names)) == names
        assert kind.names_in_cell(kind.flat(kind.label(names)) or []) == names
        assert kind.answer(kind.code(answer)) == kind.remaining(answer) == answer
    assert len({kind.code(answer) for answer in examples} - {NO_CLASS}) == len(examples)


@each_type
@given(data=st.data())
def test_people_agree_exactly_when_their_answers_are_the_same(kind, examples, data):
    answers = data.draw(st.lists(st.sampled_from(examples), min_size=2, max_size=5))
    assert (kind.merge(answers)[1] == "agreed") == (len(set(answers)) == 1)
    assert kind.merge([*answers, *[examples[0]] * 6])[0] == examples[0]


@each_type
def test_outputs_that_spell_an_answer_decide_for_it_and_support_it(kind, examples):
    codes, outputs = kind.codes(map(kind.code, examples)), outputs_for(examples)
    assert kind.decide(outputs, CLASSES).codes.tolist() == codes.tolist()
    assert (kind.support(outputs, CLASSES, codes) > 0).all()
    assert (kind.support(outputs, CLASSES, np.roll(codes, 1)) < 0).all()
    assert (kind.decide(outputs * 0, CLASSES).codes == NO_CLASS).all()
    torn = kind.decide((outputs + np.roll(outputs, 1, axis=0)) / 2, CLASSES)
    assert (torn.margin < kind.decide(outputs, CLASSES).margin).all()


@each_type
def test_learning_needs_answers_that_differ(kind, examples):
    codes = kind.codes(map(kind.code, examples))
    assert [kind.can_learn(part) for part in (codes[:0], codes[[0, 0]], codes)] == [0, 0, 1]


@each_type
def test_codes_tell_their_classes_and_survive_saving(kind, examples):
    codes = kind.codes([*map(kind.code, examples), NO_CLASS])
    assert unpack_arrays(pack_arrays({"codes": codes}))["codes"].tolist() == codes.tolist()
    assert kind.classes_in(codes) == CLASSES.tolist()
    for class_id in CLASSES:
        assert kind.holds(codes, class_id).tolist() == [class_id in a for a in [*examples, ()]]


@each_type
def test_the_queue_keeps_the_likeliest_answer(kind, examples):
    rankings = kind.decide(outputs_for(examples), CLASSES).ranking.tolist()
    assert [kind.suggested(kind.offer(ranking)) for ranking in rankings] == examples
    assert kind.suggested(()) is None


@each_type
def test_only_right_answers_score_in_full(kind, examples):
    codes = kind.codes(map(kind.code, examples))
    assert kind.scores(codes, codes) == (1, 1)
    assert max(kind.scores(np.roll(codes, 1), codes)) < 0.7
