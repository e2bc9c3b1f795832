import pickle

import numpy as np
import pytest
from modAL.disagreement import max_disagreement_sampling
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin import ActiveLearner, Committee, QbcError, logistic_disagreement_sampling
from qbc_pruning import PrunedStrategy, prune

X, y = make_classification(1200, 8, n_informative=5, n_classes=3, random_state=0)


def committee_with(strategy, labels=30):
    tree = DecisionTreeClassifier(random_state=0)
    learners = [ActiveLearner(tree, bootstrap_init=True, random_state=seed) for seed in range(10)]
    committee = Committee(learners, strategy)
    return committee.fit(X[:labels], y[:labels]) if labels else committee


@pytest.mark.parametrize("size", [1, 0.1, 4, "auto"])
def test_a_loop_keeps_its_members_and_their_disagreement(size):
    asked = []

    def watching(small, pool, **options):
        asked.append(small.vote(pool))
        return logistic_disagreement_sampling(small, pool, **options)

    committee, pool = (
        committee_with(PrunedStrategy(watching, size=size, tolerance=0.5)),
        np.arange(30, 1200),
    )
    for _ in range(3):
        picks, rows = committee.query(X[pool], n_instances=5)
        committee.teach(rows, y[pool[picks]])
        pool = np.delete(pool, picks)
    assert len(committee) == 10
    assert [votes.shape[1] for votes in asked] == [4 if size == 4 else 2] * 3
    assert all(np.ptp(votes, axis=1).any() for votes in asked)


@pytest.mark.parametrize("strategy", [logistic_disagreement_sampling, max_disagreement_sampling])
def test_the_picks_are_the_pruned_committees(strategy):
    committee = pickle.loads(pickle.dumps(committee_with(PrunedStrategy(strategy, size=3))))
    expected = strategy(prune(committee, X[30:300], size=3), X[30:300], n_instances=5)[0]
    assert np.array_equal(committee.query(X[30:300], n_instances=5)[0], expected)


@pytest.mark.parametrize("labels", [0, 1])
def test_a_cold_start_still_gives_picks(labels):
    assert len(committee_with(PrunedStrategy(), labels).query(X, n_instances=5)[0]) == 5


def test_the_end_of_the_pool():
    committee = committee_with(PrunedStrategy(weighted=True))
    assert len(committee.query(X[-3:], n_instances=5)[0]) == 3
    with pytest.raises(QbcError, match="pool is empty"):
        committee.query(X[:0])


def test_a_bad_size_is_refused_before_the_loop():
    with pytest.raises(QbcError, match="size must be"):
        PrunedStrategy(size=0)
    with pytest.raises(QbcError, match="Pass a size as size="):
        PrunedStrategy(5)


def test_a_querys_weights_are_those_of_the_full_committee():
    committee, weights = committee_with(PrunedStrategy(size=3)), [0, 1, 0, 0, 2, 0, 0, 4, 0, 0]
    expected = logistic_disagreement_sampling(committee, X, 5, weights=weights)[0]
    assert np.array_equal(committee.query(X, n_instances=5, weights=weights)[0], expected)
