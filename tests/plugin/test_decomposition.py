import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qbc_plugin import QbcError, ambiguity_decomposition

VOTES = [[1, 1, 1, -1, -1]]
SMOOTH = {
    "square": lambda f, y: (f - y) ** 2,
    "logistic": lambda f, y: np.log1p(np.exp(-y * f)),
    "exponential": lambda f, y: np.exp(-y * f),
}
LOSSES = SMOOTH | {"zero_one": lambda f, y: (1 - np.sign(np.round(y * f, 12))) / 2}
THEOREMS = ["theorem_1", "theorem_2"]

signs = st.sampled_from([-1.0, 1.0])
scores = arrays(float, (4, 5), elements=st.floats(-4, 4))
votes = arrays(float, (4, 5), elements=signs)
labels = arrays(float, 4, elements=signs)
weights = arrays(float, 5, elements=st.integers(1, 9)).map(lambda w: w / w.sum())
losses = st.sampled_from(list(LOSSES))
smooth = st.sampled_from(list(SMOOTH))


def items(outputs, y, loss, **options):
    return ambiguity_decomposition(outputs, y, loss, output="score", **options).items


def close(actual, expected, atol=1e-9):
    np.testing.assert_allclose(actual, expected, atol=atol)


@pytest.mark.parametrize(
    ("loss", "y", "expected"),
    [
        ("square", 1, (0.64, 1.6, 0.96)),
        ("square", -1, (1.44, 2.4, 0.96)),
        ("logistic", 1, (0.598139, 0.713262, 0.115123)),
        ("logistic", -1, (0.798139, 0.913262, 0.115123)),
        ("exponential", 1, (0.818731, 1.308040, 0.489310)),
        ("exponential", -1, (1.221403, 1.778121, 0.556718)),
        ("zero_one", 1, (0, 0.4, 0.4)),
        ("0-1", -1, (1, 0.6, -0.4)),
    ],
)
def test_worked_example(loss, y, expected):
    parts = ambiguity_decomposition(VOTES, [y], loss=loss)
    close((parts.error, parts.mean_error, parts.ambiguity), expected, atol=1e-6)
    close(parts.margin, 0.2 * y)


def test_the_papers_approximations():
    def curvature(f):
        return 1 / (np.exp(f) + 2 + np.exp(-f))

    first, second = (ambiguity_decomposition(VOTES, method=method).ambiguity for method in THEOREMS)
    close(first, (curvature(1 / 4) - curvature(0.2 / 4) * 0.2**2) / 2)
    close(second, 0.117950, atol=1e-6)


@given(scores, labels, weights, losses)
def test_error_is_mean_error_less_ambiguity(f, y, w, loss):
    parts = items(f, y, loss, weights=w)
    close(parts.error, LOSSES[loss](f @ w, y))
    close(parts.mean_error, LOSSES[loss](f, y[:, None]) @ w)
    close(parts.error, parts.mean_error - parts.ambiguity)


@given(scores, labels, weights, st.sampled_from(["exact", *THEOREMS]))
def test_corollary_1_logistic_ambiguity_ignores_the_label(f, y, w, method):
    blind = items(f, None, "logistic", weights=w, method=method)
    close(items(f, y, "logistic", weights=w, method=method).ambiguity, blind.ambiguity)
    assert np.isnan([blind.error, blind.mean_error, blind.margin]).all()


@given(scores, labels, weights, smooth)
def test_corollary_2_a_convex_loss_favours_the_committee(f, y, w, loss):
    parts = items(f, y, loss, weights=w)
    assert (parts.error <= parts.mean_error + 1e-12).all()
    assert (items(f, y, loss, weights=w, method="theorem_2").ambiguity >= 0).all()


@given(votes, labels, weights, losses)
def test_theorem_5_votes_matter_only_through_their_mean(f, y, w, loss):
    parts = items(f, y, loss, weights=w)
    for i, mean in enumerate(np.clip(f @ w, -1, 1)):
        pair = items([[1, -1]], [y[i]], loss, weights=[1 + mean, 1 - mean])
        for term in ("error", "mean_error", "ambiguity"):
            close(getattr(pair, term), [getattr(parts, term)[i]])


@given(votes, labels, weights, losses)
def test_theorem_6_mean_error_is_linear_in_the_mean_vote(f, y, w, loss):
    up, down = LOSSES[loss](1, y), LOSSES[loss](-1, y)
    close(items(f, y, loss, weights=w).mean_error, (up + down) / 2 + (up - down) / 2 * (f @ w))


@given(signs, signs, weights, losses)
def test_theorem_7_the_line_meets_the_curve_at_both_ends(vote, y, w, loss):
    parts = items([[vote] * 5], [y], loss, weights=w)
    close([parts.error, parts.mean_error], LOSSES[loss](vote, y))


@given(scores, labels, weights, st.sampled_from(THEOREMS))
def test_both_theorems_are_the_classic_decomposition_for_square_loss(f, y, w, method):
    close(
        items(f, y, "square", weights=w, method=method).ambiguity, (f - (f @ w)[:, None]) ** 2 @ w
    )


@given(scores, labels, smooth, st.sampled_from(["exact", *THEOREMS]))
def test_a_loss_of_ones_own(f, y, loss, method):
    own = items(f, y, SMOOTH[loss], method=method)
    close(own.ambiguity, items(f, y, loss, method=method).ambiguity, atol=1e-4)


def test_a_given_second_derivative_is_used():
    parts = items(
        VOTES, [1], SMOOTH["square"], method="theorem_2", second_derivative=lambda f, y: 4
    )
    close(parts.ambiguity, 2 * 0.96)


@pytest.mark.parametrize("method", THEOREMS)
@pytest.mark.parametrize("loss", ["logistic", "exponential"])
def test_a_third_is_the_better_lagrange_point_for_many_classes_too(loss, method):
    f, y = np.random.default_rng(0).normal(0, 0.05, (30, 5, 4)), np.arange(30) % 4
    exact = items(f, y, loss).ambiguity
    quarter, third = (
        np.abs(items(f, y, loss, method=method, lagrange_point=point).ambiguity / exact - 1).mean()
        for point in (1 / 4, 1 / 3)
    )
    assert third < quarter < 0.01


@given(arrays(float, (4, 5), elements=st.integers(0, 8).map(lambda n: n / 8)), labels, losses)
def test_probabilities_in_one_column_or_two(p, y, loss):
    signed = items(2 * p - 1, y, loss)
    for outputs, truth in ((p, y), (np.stack([1 - p, p], axis=2), y > 0)):
        parts = ambiguity_decomposition(outputs, truth, loss, output="proba").items
        close(
            [parts.error, parts.ambiguity, parts.margin],
            [signed.error, signed.ambiguity, signed.margin],
        )


def test_good_and_bad_diversity_with_item_weights():
    parts = ambiguity_decomposition(VOTES * 2, [1, -1], "zero_one", sample_weight=[3, 1])
    close([parts.good_diversity, parts.bad_diversity, parts.ambiguity], [0.3, 0.1, 0.2])
    close([parts.items.good_diversity, parts.items.bad_diversity], [[0.4, 0], [0, 0.4]])


def test_a_tie_is_settled_by_lot():
    close(ambiguity_decomposition([[1, 1, -1]], [1], "0-1", weights=[0.1, 0.2, 0.3]).error, 1 / 2)
    close(ambiguity_decomposition([np.eye(3)], [2], "0-1", output="label").error, 2 / 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0]}, "−1 or \\+1, not 0"),
        ({"y": ["spam"]}, "not 'spam'"),
        ({"y": [1, 1]}, "one label for each"),
        ({"outputs": [np.eye(3)], "y": [3]}, "from 0 to 2"),
        ({"outputs": [[0.2, 0.9]]}, "output='proba'"),
        ({"outputs": [[0, 1]]}, "output='proba'"),
        ({"output": "proba"}, "between 0 and 1"),
        ({"outputs": [[0.5, -1]], "output": "label"}, "Votes must"),
        ({"outputs": [[np.nan, 1]]}, "finite"),
        ({"outputs": [1, -1]}, "shape"),
        ({"outputs": [[-900, 1]], "loss": "exponential"}, "not finite"),
        ({"loss": "exponential", "y": None}, "depends on y"),
        ({"loss": "hinge"}, "not 'hinge'"),
        ({"loss": lambda f, y: np.mean(f * y)}, "elementwise"),
        ({"loss": SMOOTH["square"], "outputs": [np.eye(3)]}, "two classes"),
        ({"loss": "zero_one", "method": "theorem_2"}, "no second derivative"),
        ({"method": "taylor"}, "not 'taylor'"),
        ({"sample_weight": [0]}, "item weights"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(QbcError, match=message):
        ambiguity_decomposition(**{"outputs": VOTES, "y": [1]} | arguments)
