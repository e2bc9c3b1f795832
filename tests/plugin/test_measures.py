import modAL
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modAL import disagreement, uncertainty
from scipy.special import logsumexp
from scipy.stats import entropy
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import qbc_plugin as qbc
from qbc_plugin.diversity import diverse_batch
from qbc_plugin.measures import margin_disagreement, top_two_margin
from qbc_plugin.selection import best_first


def voters(*votes):
    return [
        DummyClassifier(strategy="constant", constant=v).fit([[0]] * len(votes), votes)
        for v in votes
    ]


def equation_9(f):
    return -np.log(np.exp(f / 2) + np.exp(-f / 2))


@pytest.mark.parametrize("output", ["label", "proba"])
@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ("ab", -0.693147),
        ("aaabb", -0.698139),
        ("aa", -0.693147),
        ("aabbc", -0.693147),
        ("aabcd", -0.698139),
    ],
)
def test_worked_values(votes, expected, output):
    score = qbc.logistic_disagreement(voters(*votes), [[0]], output=output)
    assert score == pytest.approx([expected], abs=1e-6)


def test_worked_ambiguity():
    assert qbc.ambiguity(voters(*"aaabb"), [[0]], "label") == pytest.approx([0.115123], abs=1e-6)


def test_two_classes_follow_the_paper_on_every_output(data):
    X, y, pool = data
    members = [LogisticRegression().fit(X[i::3], y[i::3] == 0) for i in range(3)]
    signed = {
        "label": [2 * each.predict(pool) - 1 for each in members],
        "proba": [2 * each.predict_proba(pool)[:, 1] - 1 for each in members],
        "score": [each.decision_function(pool) for each in members],
    }
    weights = np.array([0.5, 0.2, 0.3])
    for output, f in signed.items():
        scores = qbc.logistic_disagreement(members, pool, output, weights=weights)
        np.testing.assert_allclose(scores, equation_9(weights @ f))
        gap = scores - weights @ equation_9(np.array(f))
        np.testing.assert_allclose(
            qbc.ambiguity(members, pool, output, weights=weights), gap, atol=1e-10
        )


@pytest.mark.parametrize("leaf", [1, 4])
def test_baselines_agree_with_modal_and_scipy(data, bag, leaf):
    X, y, pool = data
    committee = modAL.Committee([*map(modAL.ActiveLearner, bag(X, y, leaf=leaf))])
    proba = committee.vote_proba(pool)
    expected = {
        qbc.vote_entropy: disagreement.vote_entropy(committee, pool),
        qbc.kl_divergence: disagreement.KL_max_disagreement(committee, pool),
        qbc.js_divergence: entropy(proba, proba.mean(1, keepdims=True), axis=2).mean(1),
        qbc.ambiguity: logsumexp(proba, 2).mean(1) - logsumexp(proba.mean(1), 1),
    }
    for measure, values in expected.items():
        np.testing.assert_allclose(measure(committee, pool), values, atol=1e-10)


@pytest.mark.parametrize("output", ["label", "proba"])
def test_two_classes_rank_as_entropy_does_in_a_stock_committee(data, bag, output):
    X, y, pool = data
    learners = [*map(modAL.ActiveLearner, bag(X, (y == 0).astype(int)))]
    committee = modAL.Committee(learners, query_strategy=qbc.logistic_disagreement_sampling)
    peer = disagreement.vote_entropy if output == "label" else disagreement.consensus_entropy
    order, _ = committee.query(pool, n_instances=len(pool), output=output)
    assert (np.diff(peer(committee, pool)[order]) < 1e-10).all()


@pytest.mark.filterwarnings("error")
def test_a_lone_learner_is_queried_by_its_margin(data):
    X, y, pool = data
    learner = modAL.ActiveLearner(
        LogisticRegression().fit(X, y), qbc.logistic_disagreement_sampling
    )
    expected = np.argsort(uncertainty.classifier_margin(learner, pool))[:5]
    assert np.array_equal(learner.query(pool, 5)[0], expected)


def test_margins_too_small_for_the_score_still_rank():
    model = LinearSVC(fit_intercept=False).fit([[-1], [1]], [0, 1])
    pool = np.array([[9e-9], [-1e-9], [5e-9], [-7e-9]])
    assert qbc.logistic_disagreement_sampling(model, pool, 4)[0].tolist() == [1, 2, 3, 0]


def test_a_missing_output_is_named(data):
    X, y, pool = data
    members = [LinearSVC().fit(X, y)]
    assert qbc.members_of(members).resolve("auto") == "score"
    with pytest.raises(qbc.QbcError, match="output='score' or 'label'"):
        qbc.kl_divergence(members, pool)
    with pytest.raises(qbc.QbcError, match="not 'votes'"):
        qbc.logistic_disagreement(members, pool, "votes")


def test_huge_scores_do_not_overflow():
    assert margin_disagreement([-5000, 5000]).tolist() == [-2500, -2500]
    assert qbc.ambiguity_decomposition([[5000, -5000]]).ambiguity == pytest.approx(2500 - np.log(2))


@given(st.lists(st.floats(-9, 9), min_size=2, max_size=8))
def test_top_two_margin(mean):
    assert top_two_margin([mean]) == [np.diff(sorted(mean))[-1]]


@given(st.lists(st.sampled_from([0, 1, 2.5, -np.inf]), max_size=12), st.integers(0, 14))
def test_best_first(scores, count):
    picks = best_first(scores, count)
    assert len(set(picks)) == len(picks)
    assert [scores[pick] for pick in picks] == sorted(scores, reverse=True)[:count]


def test_nan_comes_last_and_rounding_breaks_no_tie():
    assert best_first([np.nan, 1, 2], 3).tolist() == [2, 1, 0]
    assert {best_first([0.1 + 0.2, 0.3], 1, seed)[0] for seed in range(20)} == {0, 1}


def test_a_diverse_batch_takes_the_best_of_each_cluster():
    points = np.repeat(np.eye(3), 5, axis=0) + np.random.default_rng(0).normal(0, 0.01, (15, 3))
    assert diverse_batch(points, 3).tolist() == [0, 5, 10]
    assert diverse_batch(np.ones((6, 2)), 3).tolist() == [0, 1, 2]


def test_diversity_falls_back_on_outputs_where_members_read_text():
    frame = pd.DataFrame({"colour": list("rgbrgbkw"), "size": list("smlmlssl")})
    members = [
        make_pipeline(OneHotEncoder(), LogisticRegression(C=C)).fit(frame, list("abababba"))
        for C in (1, 9)
    ]
    picks, _ = qbc.logistic_disagreement_sampling(
        members, frame.loc[frame.index.repeat(4)], 3, diverse=True
    )
    assert len(set(picks // 4)) == 3
