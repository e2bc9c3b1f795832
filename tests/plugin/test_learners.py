import pickle

import modAL
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from modAL.disagreement import max_disagreement_sampling, vote_entropy_sampling
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin import ActiveLearner, Committee, QbcError, logistic_disagreement_sampling
from qbc_plugin.rows import count_rows, take_rows

CONTAINERS = [
    np.asarray,
    np.ndarray.tolist,
    sp.csr_matrix,
    sp.coo_matrix,
    lambda X: pd.DataFrame(X, index=[7] * len(X)),
    lambda X: pd.DataFrame(X, columns=list("abcdef")),
]


def bagged(X, y, model=None, count=3):
    model = model or DecisionTreeClassifier(random_state=0)
    learners = [
        ActiveLearner(model, X_training=X, y_training=y, bootstrap_init=True, random_state=seed)
        for seed in range(count)
    ]
    return Committee(learners, logistic_disagreement_sampling)


def differ(committee, pool):
    votes = committee.vote(pool)
    return (votes != votes[:, :1]).any()


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("labels", [list, np.array, pd.Series, pd.Categorical])
def test_a_loop_on_any_pool_with_text_labels(data, container, labels):
    X, y, pool = data
    committee = bagged(container(X), labels([str(label) for label in y]))
    picks, rows = committee.query(container(pool), 2)
    assert type(rows) is type(container(pool))
    committee.teach(rows, labels(["a longer name", "0"]))
    assert committee.classes_.tolist() == ["0", "1", "2", "a longer name"]
    assert committee.predict_proba(container(pool)).shape == (200, 4)
    assert committee.predict(rows)[0] == "a longer name"
    taught = committee.learner_list[0].X_training
    assert count_rows(taught) == 62
    assert np.array_equal(sp.csr_matrix(take_rows(taught, [60, 61])).toarray(), pool[picks])


@pytest.mark.parametrize("container", [list, pd.Series])
def test_text_from_a_cold_start_with_modals_default_strategy(container):
    learner = ActiveLearner(make_pipeline(CountVectorizer(), MultinomialNB()))
    pool = container(["win cash", "see you", "win you"])
    assert len(learner.query(pool, n_instances=2)[1]) == 2
    learner.teach(pool[:1], ["spam"])
    learner.teach("see you", "ham")
    assert list(learner.query(pool)[1]) == ["win you"]


@pytest.mark.parametrize("strategy", [vote_entropy_sampling, max_disagreement_sampling])
def test_modals_own_strategies_work_on_text_labels(data, strategy):
    X, y, pool = data
    committee = Committee(bagged(X, y.astype(str)).learner_list, strategy)
    assert (committee.query(pool.tolist(), 3, return_metrics=True)[2] > 0).all()


def test_query_runs_a_strategy_once_and_keeps_two_bare_indices(data):
    calls = []

    def failing(learner, X):
        calls.append(1)
        raise KeyError

    with pytest.raises(KeyError):
        ActiveLearner(GaussianNB(), failing).query(data[2])
    assert calls == [1]
    bare = ActiveLearner(GaussianNB(), lambda learner, X: np.array([4, 2]))
    assert bare.query(data[2])[0].tolist() == [4, 2]
    assert len(bagged(*data[:2]).query(data[2], True)) == 3


def test_bagging_survives_teach_until_it_is_turned_off(data):
    X, y, pool = data
    committee = bagged(X[:50], y[:50])
    committee.teach(X[50:55], y[50:55])
    assert differ(committee, pool)
    modAL.Committee(committee.learner_list).teach(X[55:57], y[55:57])
    assert differ(committee, pool)
    committee.teach(X[57:58], y[57:58], bootstrap=False)
    assert not differ(committee, pool)
    committee.rebag()
    committee.teach(X[58:], y[58:])
    assert differ(committee, pool)


def test_every_bootstrap_keeps_every_class_and_is_seeded(data):
    X, y = data[0][:6], [0, 0, 0, 0, 0, 1]
    committee = bagged(X, y, count=30)
    assert all(learner.classes_.tolist() == [0, 1] for learner in committee)
    assert np.array_equal(committee.vote(data[2]), bagged(X, y, count=30).vote(data[2]))


def test_a_bootstrap_resamples_item_weights_and_regression_rows(data):
    X, y, _ = data
    learner = ActiveLearner(DecisionTreeClassifier(), random_state=0)
    assert set(learner.fit(X, y, bootstrap=True, sample_weight=y == 1).predict(X)) == {1}
    line = ActiveLearner(LinearRegression(), random_state=0)
    slopes = [line.fit(X[:, 1:2], X[:, 0], bootstrap=True).estimator.coef_[0] for _ in range(2)]
    assert slopes[0] != pytest.approx(slopes[1])


def test_learners_do_not_share_an_estimator(data):
    X, y, _ = data
    model = GaussianNB()
    first, _ = (ActiveLearner(model, X_training=X, y_training=y + shift) for shift in (0, 5))
    assert first.classes_.tolist() == [0, 1, 2]
    assert not hasattr(model, "classes_")


def test_repr_clone_pickle_and_cross_validation(data):
    X, y, pool = data
    committee = bagged(X, y)
    for model in (committee, committee.learner_list[0]):
        assert "DecisionTreeClassifier" in repr(model)
        with pytest.raises(NotFittedError):
            clone(model).predict(pool)
        assert np.array_equal(clone(model).fit(X, y).predict(pool), model.predict(pool))
        assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(pool), model.predict(pool))
        assert cross_val_score(model, X, y, cv=2, error_score="raise").mean() > 1 / 3


def test_a_lone_class_waits_for_a_second(data):
    X, _, pool = data
    committee = bagged(X[:2], ["a", "a"], LogisticRegression())
    assert len(committee.query(pool, 3)[0]) == 3
    committee.teach(X[2:3], ["b"])
    assert committee.classes_.tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="class"):  # waiting here would throw the model away
        committee.teach(X[3:4], ["b"], only_new=True)


def test_stock_learners_weights_and_members_without_probabilities(data):
    X, y, pool = data
    models = [LinearSVC(), GaussianNB()]
    committee = Committee(
        [modAL.ActiveLearner(m, X_training=X[:50], y_training=y[:50]) for m in models]
    )
    committee.teach(X[50:], y[50:])
    committee.member_weights_ = [1, 2]
    assert np.array_equal(committee.predict(pool), GaussianNB().fit(X, y).predict(pool))


def test_only_new_fits_on_the_new_rows(data):
    X, y, _ = data
    committee = bagged(X, y)
    committee.teach(X[:2], [8, 9], only_new=True)
    assert committee.classes_.tolist() == [8, 9]
    committee.rebag()
    assert committee.classes_.tolist() == [0, 1, 2, 8, 9]


def test_refused_labels_are_not_kept(data):
    X, y, _ = data
    frame = pd.DataFrame(X, columns=list("abcdef"))
    models = [DecisionTreeClassifier(), GaussianNB()]
    committee = Committee([ActiveLearner(model) for model in models]).fit(frame, y)
    refusals = {
        "2 rows, 1 labels": (frame[:2], [0]),
        "missing": (frame[:2], [0, None]),
        "same kind": (frame[:1], ["0"]),
        "same columns": (X[:1, :3], [0]),
        "differ in the columns": (frame[:1].rename(columns={"a": "z"}), [0]),
        "NaN": (frame[:1] * np.nan, [0]),
    }
    for message, batch in refusals.items():
        with pytest.raises(ValueError, match=message):
            committee.teach(*batch)
    committee.teach(X[:1], [0])
    assert [len(learner.y_training) for learner in committee] == [61, 61]
    with pytest.raises(QbcError, match="Wrap it"):
        Committee(models)


@pytest.mark.parametrize("scoring", [None, "roc_auc_ovr"])
def test_a_learner_cross_validates_as_its_estimator_does_on_sorted_labels(data, scoring):
    X, y = data[0][data[1].argsort()], np.sort(data[1])
    expected = cross_val_score(GaussianNB(), X, y, cv=3, scoring=scoring)
    found = cross_val_score(ActiveLearner(GaussianNB()), X, y, cv=3, scoring=scoring)
    assert np.array_equal(found, expected)
    assert is_regressor(ActiveLearner(LinearRegression()))


def test_a_learner_can_end_a_pipeline(data):
    X, y, pool = data
    ours, bare = (
        make_pipeline(StandardScaler(), last).fit(X, y)
        for last in (ActiveLearner(GaussianNB()), GaussianNB())
    )
    assert np.array_equal(ours.predict(pool), bare.predict(pool))


def test_repr_counts_the_labels_and_prints_no_rows(data):
    committee = bagged(*data[:2], GaussianNB())
    assert repr(committee).count("<ActiveLearner of GaussianNB(), 60 labels>") == 3


@pytest.mark.parametrize(("first", "then"), [((-1,), (-1, 1)), ((-1, 1), (-1,))])
def test_labels_may_come_flat_or_as_a_column(data, first, then):
    X, y, _ = data
    learner = ActiveLearner(LinearRegression(), X_training=X[:9], y_training=y[:9].reshape(first))
    learner.teach(X[9:], y[9:].reshape(then))
    assert np.array_equal(learner.y_training, y.reshape(first))
    with pytest.raises(QbcError, match="new labels have shape"):
        learner.teach(X[:2], np.eye(2))
