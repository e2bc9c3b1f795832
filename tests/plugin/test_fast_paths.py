"""The fast paths give what the members' own methods give."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import qbc_plugin as qbc
from qbc_plugin.bitsets import BitForest
from qbc_plugin.cuts import Cuts
from qbc_plugin.linear import LinearMembers
from qbc_plugin.selection import best_first
from qbc_plugin.trees import TreeMembers

LARGE_POOL = np.random.default_rng(0).normal(size=(20_001, 6))
SHAPES = [
    lambda X: X,
    lambda X: X.round(),
    lambda X: np.exp(9 * X),
    lambda X: 1e6 + X,
    lambda X: np.where(X > 0.3, X, -0.0),
    lambda X: X * 1e33,
]


def assert_same(fast, slow, pool):
    assert fast.offers == slow.offers
    for output in fast.offers:
        np.testing.assert_allclose(fast.mean(pool, output), slow.mean(pool, output), atol=1e-9)
        np.testing.assert_allclose(
            fast.outputs(pool, output), slow.outputs(pool, output), atol=1e-9
        )


@settings(max_examples=60)
@given(
    st.sampled_from([DecisionTreeClassifier, ExtraTreeClassifier]),
    st.sampled_from(SHAPES),
    st.sampled_from([1, 3, 20, 60, 400]),
    st.integers(0, 999),
)
def test_bitsets_find_the_same_leaves(kind, shape, labels, seed):
    rng = np.random.default_rng(seed)
    X = shape(rng.normal(size=(labels + seed + 1, 3))).astype(np.float32)
    trees = [
        kind(random_state=i).fit(X[:labels], rng.integers(3, size=labels)).tree_ for i in range(3)
    ]
    # Rows on every threshold and a step to each side, and rows beyond them all.
    edges = np.concatenate([*(tree.threshold for tree in trees), [-3e38, 3e38, 0]]).astype(
        np.float32
    )
    edges = np.concatenate([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)])
    pool = np.vstack([X, np.repeat(edges[:, None], 3, axis=1)])
    forest = BitForest(trees, [t.feature for t in trees], [np.arange(t.node_count) for t in trees])
    assert np.array_equal(forest(pool), [tree.apply(pool) for tree in trees])


def test_bitsets_of_large_trees_take_the_rows_in_pieces():
    X = LARGE_POOL.astype(np.float32)
    y = np.random.default_rng(0).integers(3, size=3000)
    trees = [ExtraTreeClassifier(random_state=i).fit(X[:3000], y).tree_ for i in range(3)]
    forest = BitForest(trees, [t.feature for t in trees], [np.arange(t.node_count) for t in trees])
    assert np.array_equal(forest(X), [tree.apply(X) for tree in trees])


@pytest.mark.parametrize("count", [1, 64, 65, 127, 128, 254, 255, 256, 700])
@pytest.mark.parametrize("shape", [SHAPES[0], SHAPES[2], SHAPES[5], lambda X: X * 1e-38])
def test_cuts_agree_with_comparing(count, shape):
    drawn = shape(np.random.default_rng(count).normal(size=1024)).astype(np.float32)
    # A tree that splits gaps from the rest has an infinite threshold.
    for thresholds in np.unique(drawn[:count]), np.unique([*drawn[1:count], np.float32("inf")]):
        values = np.concatenate(
            [drawn, np.nextafter(drawn, np.inf), np.float32([3e38, -3e38] * 32)]
        )
        cuts = Cuts(thresholds)
        sets = np.empty((cuts.n_sets, len(values) // 8), np.uint8)
        cuts.fill(sets, values)
        sure, level, low = sets[cuts.terms]
        found = np.unpackbits(sure | level & low, axis=1)
        assert np.array_equal(found, values > thresholds[:, None])


@pytest.mark.parametrize("leaf", [1, 4])
@pytest.mark.parametrize("weights", [None, [1, 2, 3, 4]])
def test_trees(data, bag, plain, leaf, weights):
    X, y, pool = data
    trees = bag(X, y, 3, leaf) + bag(X[y > 0], y[y > 0], 1, leaf)
    fast, slow = qbc.members_of(trees, weights, n_jobs=2), qbc.members_of(plain(trees), weights)
    assert isinstance(fast, TreeMembers)
    assert not isinstance(slow, TreeMembers)
    for rows in (
        LARGE_POOL,
        sp.csr_array(pool),
        np.where(LARGE_POOL > 1, np.nan, LARGE_POOL)[:5000],
    ):
        assert_same(fast, slow, rows)


def test_trees_that_were_fitted_on_gaps_and_feature_subsets(data):
    X, y, _ = data
    X = np.where((y == 0)[:, None], np.nan, X)
    model = BaggingClassifier(n_estimators=5, max_features=3, random_state=0).fit(X, y)
    np.testing.assert_allclose(
        qbc.members_of(model).mean(LARGE_POOL), model.predict_proba(LARGE_POOL)
    )


def test_hundreds_of_classes_and_members():
    X, y = np.arange(600.0)[:, None], np.arange(600) // 2
    tree = DecisionTreeClassifier().fit(X, y)
    assert np.array_equal(qbc.members_of([tree] * 2).mean(X), np.eye(300)[y])
    stump = DecisionTreeClassifier().fit(X, y > 9)
    assert qbc.members_of([stump] * 300).mean(X[:1]).tolist() == [[1, 0]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        LinearSVC(fit_intercept=False),
        RidgeClassifier(),
        Perceptron(),
        SGDClassifier(loss="log_loss", alpha=0.1, random_state=0),
    ],
)
def test_linear_members(data, plain, model, n_classes):
    X, y, pool = data
    X = X * [1, 1, 0, 1, 1, 1]  # as for a word that no labelled item has
    members = [clone(model).fit(X[i::2], y[i::2] % n_classes) for i in range(2)]
    for committee in (members, [*members, clone(model).fit(X, y % 2 + 5)]):
        weights = np.arange(len(committee)) + 1
        fast, slow = qbc.members_of(committee, weights), qbc.members_of(plain(committee), weights)
        assert isinstance(fast, LinearMembers)
        assert_same(fast, slow, pool)
        assert_same(fast, slow, sp.coo_matrix(pool))


def test_a_subclass_keeps_its_own_predictions(data):
    class Stubborn(DecisionTreeClassifier):
        def predict(self, X):
            return np.full(len(X), 2)

    assert (qbc.members_of([Stubborn().fit(*data[:2])]).votes(data[2]) == 2).all()


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), LogisticRegression()])
def test_bad_rows_are_still_refused(data, model):
    members = [model.fit(*data[:2])]
    with pytest.raises(ValueError, match="infinity"):
        qbc.logistic_disagreement(members, np.full((2, 6), np.inf, np.float32))
    with pytest.raises(ValueError, match="expecting 6 features"):
        qbc.logistic_disagreement(members, np.zeros((2, 5), np.float32))


@pytest.mark.parametrize(
    ("name", "n_classes", "count", "stops"),
    [
        ("logistic_disagreement", 3, 5, True),
        ("logistic_disagreement", 2, 5, True),
        ("logistic_disagreement", 2, 6, True),
        ("vote_entropy", 2, 5, True),
        ("kl_divergence", 2, 6, True),
        ("ambiguity", 2, 5, True),
        ("vote_entropy", 3, 5, False),
    ],
)
def test_stopping_early_changes_no_pick(data, name, n_classes, count, stops):
    seen = []
    counter = FunctionTransformer(lambda X: seen.append(len(X)) or X)
    model = make_pipeline(counter, RandomForestClassifier(count, random_state=0))
    model.fit(data[0], data[1] % n_classes)
    everything = getattr(qbc, name)(model, LARGE_POOL)
    seen.clear()
    picks, scores = getattr(qbc, f"{name}_sampling")(model, LARGE_POOL, 200, random_state=3)
    assert np.array_equal(picks, best_first(everything, 200, random_state=3))
    assert np.array_equal(scores, everything[picks])
    assert (sum(seen) < len(LARGE_POOL) / 3) == stops


@pytest.mark.parametrize("weights", [None, [1e-6, 0, 3, 1, 1, 2, 9]])
@pytest.mark.parametrize(("n_classes", "leaf"), [(2, 3), (3, 3), (3, 20)])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_mixed_leaves_give_the_plain_picks(data, bag, plain, container, n_classes, leaf, weights):
    trees, pool = bag(data[0], data[1] % n_classes, 7, leaf), container(LARGE_POOL)
    for count in (1, 300):
        found, expected = (
            qbc.logistic_disagreement_sampling(members, pool, count, weights=weights)
            for members in (trees, plain(trees))
        )
        assert np.array_equal(found[0], expected[0])
        np.testing.assert_allclose(found[1], expected[1], atol=1e-11, rtol=0)


def test_a_rare_close_vote_is_not_missed(data, bag):
    trees = bag(*data[:2], count=4, leaf=1)
    order = np.argsort(qbc.logistic_disagreement(trees, data[2]))
    pool = np.tile(data[2][order[0]], (9000, 1))
    pool[[17, 8000]] = data[2][order[-1]]
    assert set(qbc.logistic_disagreement_sampling(trees, pool, 3)[0][:2]) == {17, 8000}


@pytest.mark.parametrize("measure", [qbc.logistic_disagreement, qbc.kl_divergence])
def test_memory_does_not_grow_with_rows_times_members(data, bag, measure):
    trees, pool = bag(*data[:2], count=20), np.tile(LARGE_POOL, (5, 1))
    tracemalloc.start()
    measure(trees, pool, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(pool) * 20 * 3 * 8 / 2
