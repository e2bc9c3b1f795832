import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from modAL.uncertainty import margin_sampling
from sklearn.datasets import make_blobs

from qbc_labeling.learners import pool_features
from qbc_labeling.learners.base import RoundInput
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.learners.queueing import MEASURES
from qbc_plugin import QbcError
from qbc_plugin.arrays import NO_CLASS
from tests.model.helpers import NONE, MemoryPool

X, BLOB = make_blobs([100, 100, 100], centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
Y = 10 * BLOB + 10  # class ids are not positions


def pool_of(rows):
    return MemoryPool(pd.DataFrame(rows).rename(columns=str))


def task_of(y, items, **changes):
    items = np.array(items, int)
    pool = np.setdiff1d(np.arange(len(y)), items)
    task = RoundInput(
        np.unique(y), items, y[items], items < 0, pool, pool * 0 + 1, NONE, NONE, 40, 0
    )
    return replace(task, **changes)


def queued(outcome, reason=None):
    return [pick.item_id for pick in outcome.most_informative() if reason in (None, pick.reason)]


def test_the_cold_start_meets_every_group_of_a_sorted_file():
    rows, y = make_blobs([150, 60, 30, 20, 10], 8, cluster_std=0.5, shuffle=False, random_state=0)
    outcome = CommitteeLearner(pool_of(rows)).fit(task_of(y, []))
    assert outcome.votes is None
    assert set(y[queued(outcome, "cold_start")[:5]]) == set(y)


@pytest.mark.parametrize("seen", [1, 2])
def test_a_rare_class_with_no_example_is_sought(seen):
    rows = np.vstack([X, [[-6, -6], [-6, -6.2]]])
    y = np.append(BLOB % seen, [9, 9])
    assert 9 in y[queued(CommitteeLearner(pool_of(rows)).fit(task_of(y, range(20))))[:15]]


def test_the_search_ends_once_every_class_has_an_example():
    assert not queued(CommitteeLearner(pool_of(X)).fit(task_of(Y, range(20))), "explore")


def test_the_search_gets_its_turn_though_only_the_first_of_each_queue_is_asked():
    learner, classes = CommitteeLearner(pool_of(X)), np.array([10, 20, 30, 40])
    firsts = [
        learner.fit(task_of(Y, range(n), classes=classes)).most_informative()[0]
        for n in range(20, 25)
    ]
    assert [pick.reason for pick in firsts].count("explore") == 1


def test_the_queue_holds_disputed_items_and_none_that_is_barred():
    learner, task = CommitteeLearner(pool_of(X)), task_of(Y, range(30))
    outcome = learner.fit(task)
    first = queued(outcome)[:10]
    margins = outcome.votes.pool_margin
    assert margins[np.isin(task.pool, first)].mean() < 0.7 * margins.mean()
    again = queued(learner.fit(replace(task, excluded=np.array(first))))
    assert len(set(again)) == len(again) >= 200  # a script may answer many before it retrains
    assert not set(again) & {*first, *task.items}


def test_carried_items_can_be_queued_but_enter_no_figure():
    task = task_of(Y, range(30), pool=np.arange(30, 40), carried=np.arange(40, 45))
    outcome = CommitteeLearner(pool_of(X)).fit(task)
    assert sorted(queued(outcome)) == list(range(30, 45))
    assert len(outcome.votes.pool_margin) == len(outcome.votes.sample) == 10


@pytest.mark.parametrize("left", [3, 0])
@pytest.mark.parametrize("y", [Y[:20], np.zeros(20, int)], ids=["classes", "one class"])
def test_the_end_of_the_pool(y, left):
    task = task_of(y, range(20 - left), classes=np.array([0, 10, 20, 30]))
    assert sorted(queued(CommitteeLearner(pool_of(X[:20])).fit(task))) == [*range(20 - left, 20)]


@pytest.mark.parametrize("committee", ["mixed", "trees"])
def test_votes_name_classes_by_id(committee):
    task = task_of(Y, range(60))
    outcome = CommitteeLearner(pool_of(X), committee=committee).fit(task)
    votes, members = outcome.votes, outcome.members
    assert votes.votes.shape == (60, len(members))
    assert votes.sample_votes.shape == (len(votes.sample), len(members))
    assert set(votes.votes.ravel()) <= {10, 20, 30, NO_CLASS}
    assert np.mean(votes.pool_ranking[:, 0] == Y[task.pool]) > 0.75
    assert (votes.predicted == task.labels)[votes.support > 0].all()
    assert sum(member.weight for member in members) == pytest.approx(1)
    assert json.loads(json.dumps(outcome.recipe))["numbers"] == ["0", "1"]


@pytest.mark.parametrize("cached_rows", [10_000, 0])
def test_a_round_does_not_depend_on_earlier_ones(monkeypatch, cached_rows):
    monkeypatch.setattr(pool_features, "CACHED_ROWS", cached_rows)
    used = CommitteeLearner(pool_of(X))
    used.fit(task_of(Y, range(100, 120)))
    outcomes = [t.fit(task_of(Y, range(25))) for t in (used, CommitteeLearner(pool_of(X)))]
    np.testing.assert_equal(*([asdict(fit.votes), fit.most_informative()] for fit in outcomes))


@pytest.mark.parametrize("strategy", [*MEASURES, "random", margin_sampling])
def test_other_strategies(strategy):
    task = task_of(Y, range(20), excluded=np.arange(20, 200))
    items = queued(CommitteeLearner(pool_of(X), strategy=strategy).fit(task))
    assert len(set(items)) == len(items) >= 40
    assert min(items) >= 200


@pytest.mark.parametrize("options", [{"strategy": "best"}, {"committee": "best"}])
def test_unknown_options_are_refused(options):
    with pytest.raises(QbcError, match="'best'"):
        CommitteeLearner(pool_of(X), **options)


def test_the_model_takes_raw_rows_and_agrees_with_the_round():
    learner, task = CommitteeLearner(pool_of(X)), task_of(Y, range(30))
    votes = learner.fit(task).votes
    raw = pd.DataFrame(X[30:], columns=["0", "1"]).astype(str)
    classes, confidence = learner.fit(task).predict(task.pool)
    np.testing.assert_equal(classes, votes.pool_ranking[:, 0])
    np.testing.assert_allclose(confidence, votes.pool_confidence)
    np.testing.assert_equal(learner.fit(task).model().predict(raw), classes)


@pytest.mark.parametrize(("member", "graph"), [("linear", False), ("neighbours", True)])
def test_a_model_keeps_the_neighbour_graph_only_for_a_member_that_reads_it(member, graph):
    learner, task = CommitteeLearner(pool_of(X), prune=False), task_of(Y, range(30))
    fit = learner.fit(task)
    fit.committee = fit.committee.with_members([fit.committee.member_names_.index(member)], [1])
    model = fit.model()
    assert bool(model["features"].space_.table.neighbours) == graph
    np.testing.assert_equal(model.predict(X[30:]), fit.predict(task.pool)[0])
    assert fit.features.space.table.neighbours


def test_a_model_needs_two_classes():
    with pytest.raises(QbcError, match="two classes"):
        CommitteeLearner(pool_of(X)).fit(task_of(Y, [0])).model()


def test_class_names_stand_in_for_missing_examples():
    topics = ["lost card", "exchange rate", "refund"]
    y = np.arange(90) % 3
    texts = [f"question {n} on {topics[k]} please" for n, k in enumerate(y)]
    learner = CommitteeLearner(MemoryPool(pd.DataFrame({"text": texts})))
    task = task_of(y, [0, 1, 3, 4], class_texts=["lost_card", "exchange_rate", "refund"])
    assert np.mean(learner.fit(task).predict(np.arange(90))[0] == y) > 0.95
    assert 2 in y[queued(learner.fit(task), "explore")[:3]]
    assert 2 not in learner.fit(replace(task, class_texts=())).predict(np.arange(90))[0]
