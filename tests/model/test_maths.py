import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge

from qbc_labeling.learners import batches
from qbc_labeling.model import ridge, weighting
from qbc_labeling.model.kernel_models import LinearRidge
from qbc_labeling.model.neighbours import smallest
from qbc_labeling.model.training_set import TrainingSet
from qbc_labeling.model.views import Views, leading_eigenvectors

seeds = st.integers(0, 10_000)
NOTHING = np.empty((0, 2))


def problem(seed, size):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(size, 3))
    return ridge.kernel(rows, rows, "exponential", 0.5), np.eye(3)[rng.integers(3, size=size)]


@given(seeds, st.integers(2, 8))
def test_held_out_outputs_are_those_of_a_refit(seed, size):
    gram, targets = problem(seed, size)
    held_out = ridge.solve(gram, targets, 0.1, slice(None))[1]
    refit = KernelRidge(0.1, kernel="precomputed").fit(gram[1:, 1:], targets[1:])
    np.testing.assert_allclose(held_out[:1], refit.predict(gram[:1, 1:]), atol=1e-8)


@given(seeds)
def test_landmarks_hold_out_as_a_refit_does(seed):
    gram, targets = problem(seed, 12)
    landmarks = np.arange(5)
    held_out = ridge.solve(gram[:, landmarks], targets, 0.1, landmarks)[1]
    coefficients = ridge.solve(gram[:-1, landmarks], targets[:-1], 0.1, landmarks)[0]
    np.testing.assert_allclose(held_out[-1], gram[-1, landmarks] @ coefficients, atol=1e-8)


def test_a_linear_member_on_many_labels_is_the_same_ridge_regression():
    rng = np.random.default_rng(0)
    rows, truth = rng.normal(size=(601, 5)).astype("f"), rng.integers(3, size=600)
    views = Views({"a": rows[:, :2], "b": rows[:, 2:]})
    member = LinearRidge({"a": 0.8, "b": 0.2}, 30, even=True)
    held_out = member.fit(TrainingSet(views[:600], truth, 3, rng))
    assert member.weights is not None
    gram, targets = rows * [0.8, 0.8, 0.2, 0.2, 0.2] @ rows.T + 0.1, np.eye(3)[truth]
    for row, found, known in [(600, member.scores(views), 600), (599, held_out, 599)]:
        refit = KernelRidge(30, kernel="precomputed").fit(gram[:known, :known], targets[:known])
        np.testing.assert_allclose(found[row], refit.predict(gram[[row], :known])[0], atol=1e-5)


def test_common_and_rare_ngrams_both_enter_the_products():
    rng = np.random.default_rng(0)
    rows = (rng.random((600, 40)) < np.geomspace(0.005, 0.5, 40)).astype("f")
    training = TrainingSet(Views({"ngrams": sp.csr_array(rows)}), np.arange(600) % 2, 2, rng)
    np.testing.assert_array_equal(training.products("ngrams"), rows @ rows.T)


def test_a_kernel_spoilt_by_rounding_still_solves():
    gram = np.ones((3, 3)) - 0.05 * np.eye(3)
    assert np.isfinite(ridge.solve(gram, np.eye(3), 0.01, slice(None))[1]).all()


def test_leading_eigenvectors():
    matrix = np.diag(2.0 ** -np.arange(40))
    values, vectors = leading_eigenvectors(lambda v: matrix @ v, 40, 3, 3, float)
    np.testing.assert_allclose(values, [1, 0.5, 0.25])
    np.testing.assert_allclose(np.abs(vectors), np.eye(40, 3), atol=1e-6)


@given(seeds)
def test_weights_do_no_worse_than_equal_ones(seed):
    rng = np.random.default_rng(seed)
    held_out, targets = rng.dirichlet([1, 1], size=(5, 20)), np.eye(2)[rng.integers(2, size=20)]
    weights = weighting.Stack(held_out, targets).weights(np.arange(5))
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    brier = ((np.tensordot(weights, held_out, 1) - targets) ** 2).sum()
    assert brier <= ((held_out.mean(axis=0) - targets) ** 2).sum() + 1e-9


def test_a_member_that_is_always_wrong_is_no_candidate():
    targets = np.eye(2)[np.arange(400) % 2]
    stack = weighting.Stack(np.stack([1 - targets, targets, targets]), targets)
    assert set(stack.candidates()) == {1, 2}


def test_error_rates_count_only_the_votes_cast():
    votes = np.array([[0, -1, -1], [0, 1, -1]])
    np.testing.assert_equal(weighting.error_rates(votes, np.array([0, 1])), [0.5, 0, np.nan])


@given(seeds, st.integers(1, 12), st.integers(0, 3))
def test_orders_never_repeat_even_among_copies(seed, size, known):
    rng = np.random.default_rng(seed)
    points, seen = rng.integers(2, size=(size, 2)).astype("f"), np.zeros((known, 2), "f")
    for order in (
        batches.informative_order(points, seen, np.ones(size), 8),
        batches.covering_order(points, seen, 8),
        batches.farthest_order(points, seen, 8),
    ):
        assert len(set(order)) == len(order) == min(size, 8)


def test_covering_starts_with_the_largest_group_not_yet_seen():
    points = np.repeat([[0.0, 0], [5, 0], [0, 5]], [2, 9, 4], axis=0)
    assert points[batches.covering_order(points, NOTHING, 3)].tolist() == [[5, 0], [0, 5], [0, 0]]
    assert points[batches.covering_order(points, points[2:3], 1)].tolist() == [[0, 5]]


def test_a_crowd_of_near_duplicates_gives_one_pick():
    crowd = np.random.default_rng(0).normal(scale=0.005, size=(200, 2))
    points = np.vstack([crowd, [[1, 0], [0, 1], [-1, 0]]])
    order = batches.informative_order(points, NOTHING, np.linspace(1, 0.02, 203), 4)
    assert sorted(order)[1:] == [200, 201, 202]


@given(st.sampled_from([10, 131, 132, 600]), st.sampled_from([1, 2, 300, 10**6]), seeds)
def test_the_nearest_anchors_are_numpys_own_also_among_ties(width, distinct, seed):
    values = np.random.default_rng(seed).integers(distinct, size=(50, width)).astype("f4")
    expected = np.argpartition(values, 9, axis=1)[:, :10]
    assert np.array_equal(np.sort(smallest(values, 10)), np.sort(expected))
