"""Every strategy, through every way in which modAL's own go wrong."""

import warnings

import modAL
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import qbc_plugin as qbc
from qbc_plugin import QbcError

NAMES = [name for name in qbc.__all__ if name.endswith("_sampling")]


@pytest.fixture(params=NAMES)
def strategy(request):
    return getattr(qbc, request.param)


@pytest.fixture
def measure(strategy):
    return getattr(qbc, strategy.__name__.removesuffix("_sampling"))


@pytest.fixture(scope="module")
def trees(data, bag):
    return bag(*data[:2])


def stock(estimators, strategy):
    return modAL.Committee([modAL.ActiveLearner(each) for each in estimators], strategy)


def test_picks_are_the_measures_best_in_order(strategy, measure, trees, data):
    picks, scores = strategy(trees, data[2], n_instances=20)
    everything = measure(trees, data[2])
    assert len(set(picks)) == 20
    assert scores.tolist() == everything[picks].tolist() == sorted(everything, reverse=True)[:20]


@pytest.mark.parametrize("count", [1, 2])
def test_stock_committee_gets_as_many_as_it_asks_for(strategy, trees, data, count):
    committee = stock(trees, strategy)
    picks, rows, scores = committee.query(data[2], n_instances=count, return_metrics=True)
    assert picks.shape == scores.shape == (count,)
    assert np.array_equal(rows, data[2][picks])


@pytest.mark.parametrize("names", [["ham", "spam", "eggs"], ["0", "1", "2"], [7, -1, 30]])
def test_any_labels_give_the_same_picks(strategy, trees, bag, data, names):
    X, y, pool = data
    renamed = stock(bag(X, np.sort(names)[y]), strategy)
    assert np.array_equal(renamed.query(pool, n_instances=5)[0], strategy(trees, pool, 5)[0])


@pytest.mark.parametrize(
    "container",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        sp.csr_matrix,
        sp.coo_matrix,
        sp.csc_array,
        sp.dok_matrix,
        lambda X: pd.DataFrame(X, index=[3] * len(X)),
    ],
)
def test_any_container_gives_the_same_picks(strategy, trees, data, container):
    expected = strategy(trees, data[2], 5)[0]
    assert np.array_equal(strategy(trees, container(data[2]), 5)[0], expected)


@pytest.mark.parametrize("diverse", [False, True])
def test_text_pools(strategy, diverse):
    texts = ["win cash", "cash prize now", "win now", "see you", "lunch now", "see lunch"]
    model = make_pipeline(CountVectorizer(), BaggingClassifier(MultinomialNB(), 5, random_state=0))
    model.fit(texts, ["spam"] * 3 + ["ham"] * 3)
    pool = ["win lunch", "see cash", "win prize", "you", "now", "cash lunch now"]
    pools = [pool, np.array(pool), pd.Series(pool, index=range(6, 0, -1))]
    assert len({tuple(strategy(model, each, 3, diverse=diverse)[0]) for each in pools}) == 1


def test_members_that_know_different_classes(strategy, measure, data):
    X, y, pool = data
    members = [LogisticRegression().fit(X[y != k], y[y != k]) for k in (2, 1)]
    members.append(LogisticRegression().fit(X, np.where(y == 2, 3, y)))
    assert qbc.members_of(members).outputs(pool).shape == (200, 3, 4)
    assert np.isfinite(measure(members, pool)).all()
    assert len(strategy(members, pool, 4)[0]) == 4


@pytest.mark.parametrize("labels", [0, 1, 4])
@pytest.mark.parametrize("model", [RandomForestClassifier(3), LogisticRegression()])
def test_cold_start_spreads_over_the_pool(strategy, data, model, labels):
    learner = qbc.ActiveLearner(model, strategy)
    if labels:
        learner.teach(data[0][:labels], ["a"] * labels)
    with warnings.catch_warnings(action="error"):
        picks, _, scores = learner.query(data[2], n_instances=20, return_metrics=True)
    assert np.isfinite(scores).all()
    assert len(set(picks // 50)) == 4


def test_one_seed_does_not_stay_in_one_part_of_a_sorted_file(strategy):
    unfitted = RandomForestClassifier()
    picks = [strategy(unfitted, np.zeros((rows, 1)))[0][0] for rows in range(1000, 970, -1)]
    assert {pick // 250 for pick in picks} == {0, 1, 2, 3}


@pytest.mark.parametrize("diverse", [False, True])
def test_the_pool_runs_out(strategy, measure, trees, data, diverse):
    assert sorted(strategy(trees, data[2][:3], 5, diverse=diverse)[0]) == [0, 1, 2]
    assert measure(trees, data[2][:0]).shape == (0,)
    with pytest.raises(QbcError, match="pool is empty"):
        stock(trees, strategy).query(data[2][:0])


def test_ties_are_fair_and_reproducible(strategy, trees, data):
    pool = np.tile(data[2][strategy(trees, data[2])[0]], (400, 1))

    def pick(**options):
        return tuple(strategy(trees, pool, 10, **options)[0])

    assert pick() == pick()
    assert (
        pick(random_state=1) == pick(random_state=1, random_tie_break=True) != pick(random_state=2)
    )
    assert pick(random_tie_break=True) != pick(random_tie_break=True)
    assert pick(random_state=np.random.RandomState(1)) == pick(
        random_state=np.random.RandomState(1)
    )
    quarters = np.bincount(np.ravel([pick(random_state=seed) for seed in range(20)]) // 100)
    assert quarters.min() > 30


def test_identical_members_get_a_warning(strategy, trees, data):
    with pytest.warns(UserWarning, match="identical"):
        strategy([trees[0]] * 3, data[2], 5)
    with warnings.catch_warnings(action="error"):
        strategy(trees, data[2], 5)


def test_a_whole_weight_is_a_repeated_member(strategy, trees, data):
    weighted = strategy(trees, data[2], 9, weights=[2, 1, 1, 3, 0])
    repeated = strategy([trees[i] for i in (0, 0, 1, 2, 3, 3, 3)], data[2], 9)
    np.testing.assert_allclose(weighted, repeated)


@pytest.mark.parametrize("on_transformed", [False, True])
def test_a_pipeline_transforms_the_pool_once(strategy, data, on_transformed):
    X, y, pool = data
    seen = []
    double = FunctionTransformer(lambda X: seen.append(len(X)) or 2 * X)
    model = make_pipeline(double, RandomForestClassifier(5, random_state=0)).fit(X, y)
    seen.clear()
    learner = modAL.ActiveLearner(model, strategy, on_transformed=on_transformed)
    assert np.array_equal(learner.query(pool, 5)[0], strategy(model[-1], 2 * pool, 5)[0])
    assert seen == [len(pool)]


@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_a_diverse_batch_holds_no_copies(strategy, trees, data, container):
    pool = container(np.repeat(data[2], 30, axis=0))
    greedy, diverse = (strategy(trees, pool, 5, diverse=flag) for flag in (False, True))
    assert len(set(diverse[0] // 30)) == 5
    assert diverse[0][0] == greedy[0][0]
    assert (np.diff(diverse[1]) <= 0).all()


@pytest.mark.parametrize("share", [1, 0.08])
def test_a_diverse_batch_is_the_same_in_any_container(strategy, trees, data, share):
    pool = data[2] * [1, 50, 1, 1, 1, 1] * (np.random.default_rng(0).random((200, 6)) < share)
    expected = strategy(trees, pool, 5, diverse=True)[0]
    for container in (np.ndarray.tolist, sp.csr_matrix, sp.coo_array, pd.DataFrame):
        assert np.array_equal(strategy(trees, container(pool), 5, diverse=True)[0], expected)


def test_a_diverse_batch_is_full_when_all_rows_are_copies(strategy, trees, data):
    pool = np.tile(data[2][strategy(trees, data[2])[0]], (9, 1))
    assert len(set(strategy(trees, pool, 4, diverse=True)[0])) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_instances": -1}, "whole number"),
        ({"n_instances": 2.5}, "whole number"),
        ({"random_state": -1}, "random_state must be"),
        ({"random_state": "seven"}, "random_state must be"),
        ({"n_jobs": 0}, "count of threads"),
        ({"weights": [1, 2]}, "one weight for each member"),
        ({"weights": [1, 1, 1, 1, -1]}, "not negative"),
        ({"n_instances": 1001, "diverse": True}, "at most 1000"),
    ],
)
def test_bad_options(strategy, trees, options, message):
    with pytest.raises(QbcError, match=message):
        strategy(trees, np.zeros((1200, 6)), **options)


def test_a_taught_learner_without_classes_is_not_taken_for_a_cold_start(strategy, data):
    learner = modAL.ActiveLearner(DecisionTreeClassifier(), strategy)
    learner.y_training = data[1]
    with pytest.raises(QbcError, match="no classes_"):
        learner.query(data[2])
