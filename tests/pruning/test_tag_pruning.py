"""Pruning members that predict tags: each tag of each row is a row with two classes."""

import pickle

import modAL
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin import QbcError, logistic_disagreement_sampling
from qbc_pruning import PrunedStrategy, order_members, prune

ROWS, TAGS = make_multilabel_classification(200, 8, n_classes=3, random_state=0)
X, Y, POOL, TRUTH = ROWS[:80], TAGS[:80], ROWS[80:], TAGS[80:]
METHODS = ["eap_log", "eap_01", "reduce_error", "complementarity", "margin_distance", "bagging"]


@pytest.fixture(scope="module")
def forest():
    return RandomForestClassifier(15, random_state=0).fit(X, Y)


def votes_of(trees):
    return np.stack([tree.predict(POOL) for tree in trees], axis=1)


def assert_same(one, other, but=()):
    for name in vars(one).keys() - set(but):
        np.testing.assert_allclose(getattr(one, name), getattr(other, name), atol=1e-7)


def test_a_worked_example():
    # One item with four tags, all present. The second member repeats the first one's mistake.
    votes = [[[0, 1, 1, 1], [0, 1, 1, 1], [1, 0, 0, 1]]]
    ordering = order_members(votes, [[1, 1, 1, 1]], size=2, multi_label=True)
    assert ordering.order.tolist() == [0, 2]
    assert ordering.errors == pytest.approx([0.25, 0.25, 0.5])
    # Three tags of four are split evenly, and each has the ambiguity g(1) − g(0).
    assert ordering.ambiguity[1] == pytest.approx(0.75 * (0.813262 - 0.693147), abs=1e-6)
    assert ordering.changed.tolist() == [0, 1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    arrays(float, st.tuples(*[st.integers(1, 5)] * 3), elements=st.sampled_from([0, 0.25, 1])),
    st.sampled_from(METHODS),
    st.booleans(),
)
def test_tags_order_as_two_class_rows(chances, method, weighted):
    truth = np.random.default_rng(0).integers(2, size=chances[:, 0].shape)
    present = chances.swapaxes(1, 2).reshape(truth.size, -1)
    options = {"method": method, "weighted": weighted}
    flat = order_members(np.stack([1 - present, present], axis=2), truth.ravel(), **options)
    tagged = order_members(chances, truth, multi_label=True, **options)
    assert_same(tagged, flat, but=["changed"] if truth.shape[1] > 1 else [])
    assert (tagged.changed >= flat.changed).all()


def test_with_no_label_each_tag_is_judged_as_a_two_class_problem(forest):
    votes = votes_of(forest.estimators_)
    apart = [order_members(votes[..., tag], features=POOL) for tag in range(3)]
    assert_same(order_members(votes[..., :1], features=POOL, multi_label=True), apart[0])
    _, ordering = prune(forest, POOL, return_ordering=True)
    assert ordering.errors == pytest.approx(np.mean([each.errors for each in apart], axis=0))


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix, pd.DataFrame, lambda y: y > 0])
def test_with_labels_a_forest_keeps_its_kind(forest, form):
    small, ordering = prune(forest, POOL, form(TRUTH), size=5, return_ordering=True)
    votes = votes_of(forest.estimators_)
    assert_same(ordering, order_members(votes, TRUTH, size=5, multi_label=True))
    assert ordering.errors == pytest.approx((votes != TRUTH[:, None]).mean(axis=(0, 2)))
    assert type(small) is RandomForestClassifier
    assert np.array_equal(small.predict(POOL), votes[:, ordering.order].mean(axis=1) > 0.5)


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_weighted_forest_answers_in_a_forests_own_form():
    tags = np.column_stack([np.ones(80, int), Y, np.zeros(80, int)])
    full = ExtraTreesClassifier(9, min_samples_leaf=3, random_state=0).fit(X, tags)
    small = pickle.loads(pickle.dumps(prune(full, POOL, size=3, weighted=True)))
    assert np.ptp(small.member_weights_)
    by_tag = zip(*(tree.predict_proba(POOL) for tree in small.estimators_), strict=True)
    expected = [np.average(tables, axis=0, weights=small.member_weights_) for tables in by_tag]
    for table, mean in zip(small.predict_proba(POOL), expected, strict=True):
        np.testing.assert_allclose(table, mean)
    np.testing.assert_allclose(np.exp(small.predict_log_proba(POOL)[1]), expected[1])
    predicted = small.predict(POOL)
    assert (predicted[:, [0, 4]] == [1, 0]).all()
    assert np.array_equal(predicted[:, 1], expected[1].argmax(axis=1))


def test_the_tolerance_counts_rows_on_which_any_tag_changes(forest):
    small, ordering = prune(forest, POOL, size="auto", tolerance=0.2, return_ordering=True)
    changed = (small.predict(POOL) != forest.predict(POOL)).any(axis=1).mean()
    assert len(small) < 15
    assert changed == ordering.changed[-1] <= 0.2


def test_modals_own_committee_comes_back_able_to_predict_tags():
    trees = [DecisionTreeClassifier(random_state=0).fit(X[n::5], Y[n::5]) for n in range(5)]
    committee = modAL.Committee([*map(modAL.ActiveLearner, trees)], PrunedStrategy(size=3))
    small, ordering = prune(committee, POOL, size=3, return_ordering=True)
    assert type(committee) is modAL.Committee
    assert np.array_equal(small.predict(POOL), votes_of(trees)[:, ordering.order].mean(1) > 0.5)
    picks = logistic_disagreement_sampling(prune(trees, POOL, size=3), POOL, 4)[0]
    assert np.array_equal(committee.query(POOL, n_instances=4)[0], picks)


def test_what_makes_no_sense_is_refused(forest):
    lone = MultiOutputClassifier(DecisionTreeClassifier()).fit(X, Y)
    cases = {
        r"shape \(120, 3\), not \(120,\)": lambda: prune(forest, POOL, TRUTH[:, 0]),
        r"not \(3, 120\)": lambda: prune(forest, POOL, TRUTH.T),
        "0 or 1, with none missing": lambda: prune(forest, POOL, np.where(TRUTH, 1, np.nan)),
        "no members that can be dropped": lambda: prune(lone, POOL),
        "rows, members, tags": lambda: order_members(TRUTH, multi_label=True),
        "or its probability": lambda: order_members([[[2, 0]]], multi_label=True),
    }
    for message, call in cases.items():
        with pytest.raises(QbcError, match=message):
            call()
