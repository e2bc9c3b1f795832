"""The greedy search on arrays, against the definitions written out plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_plugin import QbcError, ambiguity_decomposition
from qbc_pruning import order_members

SUPERVISED = ["eap_01", "reduce_error", "complementarity", "margin_distance"]
METHODS = ["eap_log", "bagging", *SUPERVISED]


def noisy_votes(seed=0, n_rows=200, n_members=15, n_classes=3):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    guesses = rng.integers(n_classes, size=(n_rows, n_members))
    noise = rng.uniform(0.1, 0.7, n_members)
    return np.where(rng.random(guesses.shape) < noise, guesses, y[:, None]), y


def softened(votes, seed, noise=0.3):
    n_classes = votes.max() + 1
    spread = np.random.default_rng(seed).dirichlet(np.full(n_classes, 0.3), votes.shape)
    return (1 - noise) * np.eye(n_classes)[votes] + noise * spread


def assert_greedy(order, score, tolerance=1e-9):
    for step in range(1, len(order)):
        before = list(order[:step])
        scores = [score(before, member) for member in order[step:]]
        assert scores[0] >= max(scores) - tolerance


tasks = st.builds(
    noisy_votes, st.integers(0, 999), st.integers(5, 40), st.integers(2, 8), st.integers(2, 5)
)


@pytest.mark.parametrize("form", ["exact", "theorem_1", "theorem_2"])
@given(task=tasks, noise=st.sampled_from([0, 0.01, 0.3, 1]))
def test_eap_log_adds_the_member_of_largest_ratio(form, task, noise):
    votes = np.unique(task[0], return_inverse=True)[1]
    proba = softened(votes, 0, noise)
    errors = np.random.default_rng(1).uniform(0.1, 0.2, votes.shape[1])

    def ambiguity(members):
        return ambiguity_decomposition(proba[:, members], method=form).ambiguity

    found = order_members(proba if noise else votes, errors=errors, ambiguity=form)
    prefixes = [found.order[: step + 1] for step in range(len(errors))]
    assert found.order[0] == errors.argmin()
    assert_greedy(found.order, lambda s, m: ambiguity([*s, m]) / errors[[*s, m]].mean(), 1e-6)
    assert found.ambiguity == pytest.approx([ambiguity(kept) for kept in prefixes], abs=1e-7)
    assert found.mean_error == pytest.approx([errors[kept].mean() for kept in prefixes])


@pytest.mark.parametrize("n_classes", [2, 3, 30])
def test_ceilings_never_hide_the_best_of_many_close_members(n_classes):
    proba = softened(noisy_votes(1, 60, 40, n_classes)[0], seed=2)
    found = order_members(proba, errors=np.full(40, 0.1))
    assert_greedy(
        found.order, lambda s, m: ambiguity_decomposition(proba[:, [*s, m]]).ambiguity, 1e-8
    )


@pytest.mark.parametrize("method", SUPERVISED)
@given(task=tasks)
def test_supervised_methods_follow_their_definitions(method, task):
    votes, y = task
    right = votes == y[:, None]

    def score(before, member):
        members = [*before, member]
        parts = ambiguity_decomposition(np.eye(5)[votes[:, members]], y, "zero_one")
        wrong = ambiguity_decomposition(np.eye(5)[votes[:, before]], y, "zero_one").items.error
        margins = (2 * right[:, members] - 1).sum(axis=1) / votes.shape[1]
        return {
            "eap_01": parts.ambiguity / max(parts.mean_error, 1e-9),
            "reduce_error": -parts.error,
            "complementarity": wrong @ right[:, member],
            "margin_distance": -np.linalg.norm(margins - 0.075),
        }[method]

    found = order_members(votes, y, method=method)
    assert right[:, found.order[0]].sum() == right.sum(axis=0).max()
    assert_greedy(found.order, score)


@pytest.mark.parametrize(("form", "expected"), [("exact", 0.115123), ("theorem_2", 0.117950)])
def test_three_votes_against_two(form, expected):
    found = order_members([[1, 1, 1, -1, -1]], ambiguity=form)
    assert found.ambiguity[-1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("label", "error", "ambiguity"), [(1, 0.4, 0.4), (-1, 0.6, -0.4)])
def test_eap_01_reports_good_and_bad_diversity(label, error, ambiguity):
    found = order_members([[1, 1, 1, -1, -1]], [label], method="eap_01")
    assert (found.mean_error[-1], found.ambiguity[-1]) == pytest.approx((error, ambiguity))


def test_bagging_order_takes_the_members_as_they_come():
    assert order_members(noisy_votes()[0], size=4, method="bagging").order.tolist() == [0, 1, 2, 3]


def test_eap_log_uses_labels_for_the_errors_only():
    votes, y = noisy_votes()
    errors = (votes != y[:, None]).mean(axis=0)
    expected = order_members(votes, errors=errors).order
    assert order_members(votes, y).errors == pytest.approx(errors)
    assert np.array_equal(order_members(votes, y).order, expected)
    assert np.array_equal(order_members(votes, y[::-1], errors=errors).order, expected)


def test_the_names_of_the_classes_change_nothing():
    votes = noisy_votes()[0]
    names = np.array(["ham", "eggs", "spam"])
    forms = [
        names[votes],
        names.astype(object)[votes],
        votes * 7.0 - 9,
        np.eye(3)[votes],
        votes * 9,
    ]
    for outputs in forms:
        assert np.array_equal(order_members(outputs).order, order_members(votes).order)


def test_a_label_that_no_member_knows_counts_against_all():
    assert order_members([[0, 1], [0, 1]], [0, 7]).errors.tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("size", "count"),
    [(1, 1), (np.int64(4), 4), (99, 15), (0.2, 3), (0.21, 4), (1e-9, 1), (1.0, 15)],
)
def test_size_is_a_count_or_a_share(size, count):
    votes = noisy_votes()[0]
    assert np.array_equal(order_members(votes, size=size).order, order_members(votes).order[:count])


@pytest.mark.parametrize("tolerance", [0, 0.01, 0.1])
def test_automatic_size_is_the_shortest_order_within_the_tolerance(tolerance):
    votes = noisy_votes()[0]
    running = np.eye(3)[votes[:, order_members(votes).order]].cumsum(axis=1).argmax(axis=2)
    changed = (running != running[:, -1:]).mean(axis=0)
    found = order_members(votes, size="auto", tolerance=tolerance)
    assert found.changed == pytest.approx(changed[: np.argmax(changed <= tolerance) + 1])


@given(task=tasks)
def test_fitted_weights_never_break_the_tolerance(task):
    one_hot = np.eye(5)[task[0]]
    found = order_members(task[0], size="auto", tolerance=0.1, weighted=True)
    shares = np.tensordot(one_hot[:, found.order], found.weights, (1, 0)).round(12)
    assert np.mean(shares.argmax(axis=1) != one_hot.sum(axis=1).argmax(axis=1)) <= 0.1


@pytest.mark.parametrize("soft", [False, True])
def test_no_nearby_weights_are_better_than_the_fitted_ones(soft):
    votes, y = noisy_votes()
    proba = softened(votes, 0, 0.3 * soft)
    found = order_members(proba, y, size=6, weighted=True)

    def cost(weights):
        ambiguity = ambiguity_decomposition(proba[:, found.order], weights=weights).ambiguity
        ratio = weights @ found.errors[found.order] / ambiguity
        return np.log(ratio) + 2 * ((weights - 1 / 6) ** 2).sum()

    rivals = found.weights * np.random.default_rng(0).uniform(0.9, 1.1, (30, 6))
    assert found.weights.sum() == pytest.approx(1)
    assert cost(found.weights) < min(cost(rival / rival.sum()) for rival in rivals)


def test_members_of_no_weight_come_last_and_the_others_keep_their_ratio():
    weights = [0] * 13 + [1, 3]
    found = order_members(noisy_votes()[0], size=3, member_weights=weights)
    kept = dict(zip(found.order[:2], found.weights[:2], strict=True))
    assert kept == pytest.approx({13: 0.25, 14: 0.75})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_members", [1, 5])
@pytest.mark.parametrize("row", [0, [0.3, 0.7]], ids=["one class", "probabilities"])
@pytest.mark.filterwarnings("error")
def test_identical_members_without_error(method, n_members, row):
    outputs, y = np.array([[row] * n_members] * 40), [np.argmax(row)] * 40
    found = order_members(outputs, y, method=method, weighted=True, ambiguity="theorem_2")
    assert found.order.tolist() == list(range(n_members))
    assert not found.ambiguity.any()
    assert found.weights == pytest.approx(1 / n_members)
    assert len(order_members(outputs, y, method=method, size="auto").order) == 1


def test_with_zero_errors_ambiguity_decides():
    votes = [[0, 0, 0, 1], [1, 1, 0, 0]]
    assert order_members(votes, size=2, errors=[0] * 4).order.tolist() == [0, 3]


def test_rounded_probabilities_are_taken_and_left_as_they_were():
    rounded = softened(noisy_votes()[0], 0).round(3).astype(np.float32)
    before = rounded.copy()
    assert len(order_members(rounded, size=3, ambiguity="theorem_2").order) == 3
    assert np.array_equal(rounded, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"size": size}, "size must be") for size in (0, -1, 1.5, 2.0, True, "half", np.nan)],
        *[({"method": method}, "needs labels") for method in SUPERVISED],
        ({"method": "best"}, "method must be .* not 'best'"),
        ({"ambiguity": "rough"}, "ambiguity must be"),
        ({"tolerance": 5}, "share of rows"),
        ({"errors": [0.1]}, "one error for each member: 2"),
        ({"errors": [0.1, 12]}, "between 0 and 1, not 12"),
        ({"errors": [0.1, np.nan]}, "not nan"),
        ({"y": [0]}, "one label for each row: 2"),
        ({"y": [0, None]}, "missing"),
        ({"y": ["0", "1"]}, "among the committee's classes"),
        ({"features": [[1.0]]}, "features of each row"),
        ({"outputs": np.empty((0, 2))}, "no rows"),
        ({"outputs": [0, 1]}, r"shape \(2,\)"),
        ({"outputs": [[0.2, 0.9]]}, "column for each class"),
        ({"outputs": [[0, np.nan]]}, "none missing"),
        ({"outputs": [[[0.5, 0.5], [2, -1]]]}, "Member 1 .* not probabilities"),
        ({"outputs": [[[np.nan, 1]]]}, "not probabilities"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(QbcError, match=message):
        order_members(**{"outputs": [[0, 1], [1, 1]]} | options)
