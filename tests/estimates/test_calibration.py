import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling.model.calibration import Calibration


def outputs_and_truth(rows, classes, seed=0, power=1.0):
    """Outputs that are the true probabilities raised to ``power``, and classes drawn from those."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(classes, 1 / classes), rows)
    truth = (chances.cumsum(axis=1) > rng.random((rows, 1))).argmax(axis=1)
    return chances**power / (chances**power).sum(axis=1, keepdims=True), truth


@given(st.integers(1, 40), st.integers(1, 30), st.integers(0, 99), st.booleans())
def test_probabilities_sum_to_one_and_keep_the_top_class(rows, classes, seed, always_wrong):
    held_out, truth = outputs_and_truth(rows, classes, seed)
    truth = held_out.argmin(axis=1) if always_wrong else truth
    calibration = Calibration(held_out, truth, np.ones(rows, bool))
    outputs = np.vstack([held_out, np.eye(classes), np.full(classes, 1 / classes)]).astype("f4")
    probabilities = calibration.probabilities(outputs)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(probabilities.argmax(axis=1), outputs.argmax(axis=1))
    assert np.array_equal(calibration.probabilities(outputs[:1]), probabilities[:1])


@pytest.mark.parametrize("power", [0.5, 1, 3])
@pytest.mark.parametrize("classes", [2, 6])
def test_timid_and_rash_outputs_are_both_put_right(power, classes):
    calibration = Calibration(*outputs_and_truth(600, classes, 0, power), np.ones(600, bool))
    outputs, truth = outputs_and_truth(20_000, classes, 1, power)
    confidence = calibration.confidence(outputs)
    gaps = np.bincount((10 * confidence).astype(int), confidence - (outputs.argmax(1) == truth))
    assert np.abs(gaps).sum() / len(truth) < 0.04


def test_rows_with_no_held_out_vote_count_for_nothing():
    held_out, truth = outputs_and_truth(50, 3)
    padded = Calibration(np.vstack([held_out, 0 * held_out]), np.tile(truth, 2), np.ones(100, bool))
    assert padded.curve == pytest.approx(Calibration(held_out, truth, np.ones(50, bool)).curve)


def test_no_number_of_chosen_labels_outweighs_a_large_audit():
    held_out, audited = np.tile([0.9, 0.1], (20_000, 1)), np.arange(20_000) < 1000
    truth = np.where(audited, np.arange(20_000) % 5 < 2, 0)
    confidence = Calibration(held_out, truth, audited).confidence(held_out[:1])
    assert confidence == pytest.approx([0.6], abs=0.05)


def test_two_classes_can_still_be_ranked_when_no_prediction_is_trusted():
    held_out, _ = outputs_and_truth(200, 2)
    calibration = Calibration(held_out, held_out.argmin(axis=1), np.ones(200, bool))
    first = np.linspace(0, 1, 50)
    assert (np.diff(calibration.probabilities(np.c_[first, 1 - first])[:, 0]) > 0).all()


@pytest.mark.parametrize(("learned", "expected"), [(False, 0.5), (True, 0.8)])
def test_confidence_is_that_of_a_guess_when_held_out_votes_know_nothing(learned, expected):
    rng, audited = np.random.default_rng(0), np.arange(100) % 7 == 0
    said = rng.integers(2, size=100)
    right = np.arange(100) % (5 if learned else 2) > 0
    held_out = np.where(np.eye(2)[said] == 1, 0.75, 0.25)
    calibration = Calibration(held_out, np.where(right, said, 1 - said), audited)
    assert calibration.confidence(held_out).mean() == pytest.approx(expected, abs=0.06)
