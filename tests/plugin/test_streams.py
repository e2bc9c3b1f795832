import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from qbc_plugin import ActiveLearner, QbcError, StreamStrategy, ambiguity_sampling

NOISE = np.random.default_rng(0).normal(size=2000)
SCORES = {
    "steady": NOISE,
    "tied": np.zeros(2000),
    "unknown": np.full(2000, np.nan),
    "rising": np.arange(2000.0),
    "falling slowly": NOISE - np.arange(2000) / 200,
}


def given_scores(committee, X):
    return X


@pytest.mark.parametrize("budget", [0.05, 0.3, 1])
@pytest.mark.parametrize("name", SCORES)
def test_the_budget_is_spent_and_never_exceeded(name, budget):
    picks, _ = StreamStrategy(budget, given_scores)(None, SCORES[name])
    assert (np.arange(1, len(picks) + 1) <= np.ceil(budget * (picks + 1))).all()
    assert len(picks) >= 0.9 * budget * 2000


def test_it_picks_high_scores_whether_rows_come_singly_or_together():
    picks, scores = StreamStrategy(0.1, given_scores)(None, NOISE)
    assert scores.mean() > 1.4
    singly = StreamStrategy(0.1, given_scores)
    assert [i for i in range(2000) if len(singly(None, NOISE[[i]])[0])] == picks.tolist()
    assert (singly.seen, singly.asked) == (2000, len(picks))


def test_a_learner_starts_from_nothing_and_asks_near_the_boundary():
    X, y = NOISE[:300, None], NOISE[:300] > 0
    learner = ActiveLearner(LogisticRegression(), StreamStrategy(0.1))
    for row in range(300):
        picks, rows = learner.query(X[[row]])
        if len(picks):
            learner.teach(rows, y[[row]])
    assert 27 <= len(learner.y_training) <= 30
    assert np.abs(learner.X_training[15:]).mean() < 0.5 * np.abs(X).mean()


def test_a_strategy_in_place_of_a_measure_is_refused():
    learner = ActiveLearner(LogisticRegression(), StreamStrategy(0.1, ambiguity_sampling))
    with pytest.raises(QbcError, match="must score each row"):
        learner.query(NOISE[:1, None])


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": 10}, {"window": 0.5}])
def test_bad_options_are_named(options):
    with pytest.raises(QbcError, match=next(iter(options))):
        StreamStrategy(**options)
