import modAL
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.datasets import make_friedman1
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import qbc_plugin as qbc
from qbc_plugin import ActiveLearner, QbcError, ambiguity_decomposition
from qbc_pruning import PrunedStrategy, prune
from qbc_reporting import bias_variance

ROWS, TARGETS = make_friedman1(260, 5, random_state=0)
ROWS = pd.DataFrame(ROWS, columns=list("abcde"))
X, y, POOL, TRUTH = ROWS[:60], TARGETS[:60], ROWS[60:], TARGETS[60:]


def forest(count=6):
    return ensemble.RandomForestRegressor(count, random_state=0)


def committee(strategy=qbc.ambiguity_sampling):
    tree = DecisionTreeRegressor(random_state=0)
    learners = [ActiveLearner(tree, bootstrap_init=True, random_state=seed) for seed in range(6)]
    return modAL.CommitteeRegressor(learners, strategy)


KINDS = {
    "forest": forest,
    "pipeline": lambda: make_pipeline(StandardScaler(), forest()),
    "bagging": lambda: ensemble.BaggingRegressor(n_estimators=6, max_features=3, random_state=0),
    "voting": lambda: ensemble.VotingRegressor(
        [(str(a), Ridge(a)) for a in (1, 3, 9)], weights=[1, 2, 3]
    ),
    "modal": committee,
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_read_decomposed_and_pruned(kind):
    model = KINDS[kind]().fit(X, y)
    members = qbc.members_of(model)
    outputs, weights = members.outputs(POOL), members.weights
    parts = ambiguity_decomposition(outputs, TRUTH, "square", output="value", weights=weights)
    np.testing.assert_allclose(parts.items.error, (model.predict(POOL) - TRUTH) ** 2, atol=1e-9)
    np.testing.assert_allclose(qbc.ambiguity(model, POOL), parts.items.ambiguity)
    assert qbc.ambiguity_sampling(model, POOL)[0] == parts.items.ambiguity.argmax()
    table = bias_variance(model, TRUTH, X=POOL, loss="squared")
    expected = [0, parts.error, parts.ambiguity, parts.mean_error]
    np.testing.assert_allclose(table.loc["squared"], expected)

    small, ordering = prune(model, POOL, size=2, return_ordering=True)
    assert type(small) is type(model)
    np.testing.assert_allclose(
        small.predict(POOL), outputs[:, ordering.order, 0] @ ordering.weights
    )


@pytest.mark.parametrize(
    "strategy", [qbc.ambiguity_sampling, PrunedStrategy(qbc.ambiguity_sampling, size=3)]
)
def test_a_loop_from_no_label(strategy):
    model = committee(strategy)
    for count in (1, 10, 10):
        picks, rows, scores = model.query(POOL, True, count, diverse=True)
        assert np.isinf(scores).all() == (len(np.atleast_1d(model.learner_list[0].y_training)) < 2)
        model.teach(rows, TRUTH[picks])
    assert len(model.learner_list[0].y_training) == 21


@pytest.mark.parametrize(("labelled", "pick"), [([6.5, 7.5], 2), ([0.5, 1.5], 6)])
def test_a_diverse_batch_takes_typical_rows_far_from_the_labels(labelled, pick):
    line = np.arange(9.0)[:, None]
    learners = [ActiveLearner(DummyRegressor(strategy="constant", constant=c)) for c in (0, 1)]
    model = modAL.CommitteeRegressor(learners).fit(np.c_[labelled], [0, 1])
    assert qbc.ambiguity_sampling(model, line, diverse=True)[0] == pick
    assert sorted(qbc.ambiguity_sampling(model, line, 99, diverse=True)[0]) == list(range(9))


def test_skewing_a_column_changes_no_diverse_batch():
    members = [DummyRegressor(strategy="constant", constant=c).fit(X, y) for c in (0, 1)]
    plain, skewed, other = (
        qbc.ambiguity_sampling(members, POOL.assign(a=a), 8, diverse=True)[0].tolist()
        for a in (POOL.a, np.exp(20 * POOL.a), np.sin(20 * POOL.a))
    )
    assert plain == skewed != other


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_the_unit_changes_no_pick(unit):
    plain, scaled = ([Ridge(a).fit(X, y * u) for a in (1, 3, 9, 27)] for u in (1, unit))
    picks, scores = qbc.ambiguity_sampling(scaled, POOL, 5)
    assert np.array_equal(picks, qbc.ambiguity_sampling(plain, POOL, 5)[0])
    np.testing.assert_allclose(scores, qbc.ambiguity(plain, POOL)[picks] * unit**2)
    assert [m.alpha for m in prune(scaled, POOL, size=3)] == [
        m.alpha for m in prune(plain, POOL, size=3)
    ]


@given(st.integers(0, 999))
def test_error_is_mean_error_less_ambiguity(seed):
    rng = np.random.default_rng(seed)
    outputs, weights = rng.normal(size=(4, 3)), rng.random(3)
    parts = ambiguity_decomposition(
        outputs, rng.random(4), "square", output="value", weights=weights
    )
    assert parts.error == pytest.approx(parts.mean_error - parts.ambiguity)


def test_the_loss_may_be_spelt_as_in_bias_variance():
    parts = ambiguity_decomposition([[1, 2, 6]], [2], loss="squared", output="value")
    assert (parts.error, parts.ambiguity) == pytest.approx((1, 14 / 3))


def test_worked_bias_and_variance():
    table = bias_variance([[1, 2, 6, None]], [[1, 3]], loss="squared", by="item")
    np.testing.assert_allclose(table.loc["squared", 0], [1, 1, 14 / 3, 20 / 3])
    refits = bias_variance(
        Ridge(), TRUTH, X=POOL, train=(X, y), resamples=4, loss="squared", random_state=0
    )
    assert 0 < refits.loc["squared", "variance"] < refits.loc["squared", "bias"]


@pytest.mark.parametrize("truth", [None, TRUTH])
def test_each_step_takes_the_least_ratio(truth):
    model = forest(12).fit(X, y)
    outputs = qbc.members_of(model).outputs(POOL)[..., 0]
    ordering = prune(model, POOL, truth, size=5, return_ordering=True)[1]
    target = outputs.mean(axis=1) if truth is None else truth

    def ratio(members):
        return ((outputs[:, members].T - target) ** 2).mean() / outputs[:, members].var(1).mean()

    for step in range(1, 5):
        before = ordering.order[:step].tolist()
        ratios = {m: ratio([*before, m]) for m in range(12) if m not in before}
        assert ordering.order[step] == min(ratios, key=ratios.get)
    small, full = prune(model, POOL, size="auto", tolerance=0.05), model.predict(POOL)
    assert len(small.estimators_) < 12
    assert np.mean((small.predict(POOL) - full) ** 2) <= 0.05 * full.var()


def test_what_needs_classes_says_so():
    model = forest().fit(X, y)
    outputs = qbc.members_of(model).outputs(POOL)[..., 0]
    cases = [
        ("use ambiguity_sampling", lambda: qbc.logistic_disagreement_sampling(model, POOL)),
        ("measure=ambiguity", lambda: qbc.StreamStrategy()(model, POOL)),
        ("=ambiguity_sampling", lambda: ActiveLearner(model).query(POOL)),
        ("CommitteeRegressor", lambda: qbc.Committee([ActiveLearner(Ridge())])),
        ('loss="squared"', lambda: bias_variance(model, TRUTH, X=POOL)),
        ('loss="squared"', lambda: bias_variance(outputs, TRUTH)),
        ("needs numbers", lambda: bias_variance([["a", "b"]], ["a"], loss="squared")),
        ("output='value'", lambda: ambiguity_decomposition(outputs, TRUTH, "square")),
        ("loss='square'", lambda: ambiguity_decomposition(outputs, TRUTH, output="value")),
        ("For regressors, method", lambda: prune(model, POOL, TRUTH, method="eap_01")),
        ("weighted=True", lambda: prune(model, POOL, weighted=True)),
        ("finite", lambda: prune(model, POOL, TRUTH * np.nan)),
        ("several outputs", lambda: qbc.ambiguity(forest().fit(X, np.c_[y, y]), POOL)),
    ]
    for message, call in cases:
        with pytest.raises(QbcError, match=message):
            call()
