import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin import Members, QbcError, logistic_disagreement_sampling, members_of

VOTERS = [("a", GaussianNB()), ("b", "drop"), ("c", DecisionTreeClassifier(random_state=0))]
MODELS = [
    (ensemble.RandomForestClassifier(4, random_state=0), 4),
    (ensemble.ExtraTreesClassifier(4, min_samples_leaf=3, random_state=0), 4),
    (ensemble.BaggingClassifier(n_estimators=4, max_features=3, random_state=0), 4),
    (
        ensemble.BaggingClassifier(
            LogisticRegression(), 3, bootstrap_features=True, random_state=0
        ),
        3,
    ),
    (ensemble.BaggingClassifier(KNeighborsClassifier(1), 6, max_samples=3, random_state=0), 6),
    (ensemble.VotingClassifier(VOTERS, voting="soft", weights=[3, 9, 1]), 2),
    (make_pipeline(StandardScaler(), "passthrough", ensemble.RandomForestClassifier(3)), 3),
    (GridSearchCV(ensemble.RandomForestClassifier(), {"n_estimators": [2]}, cv=2), 2),
    (ensemble.HistGradientBoostingClassifier(max_iter=2), 1),
]


@pytest.mark.filterwarnings("error:.*feature names")
@pytest.mark.parametrize(("model", "count"), MODELS)
def test_members_average_to_their_ensemble(data, model, count):
    X, pool = (pd.DataFrame(rows, columns=list("abcdef")) for rows in (data[0], data[2]))
    members = members_of(model.fit(X, np.array(["z", "x", "y"])[data[1]]))
    assert (len(members), members.classes.tolist()) == (count, ["x", "y", "z"])
    np.testing.assert_allclose(members.mean(pool), model.predict_proba(pool))
    np.testing.assert_allclose(members.weights @ members.outputs(pool), members.mean(pool))
    assert np.array_equal(members.votes(pool), members.outputs(pool).argmax(axis=2))
    with pytest.raises(ValueError, match="feature names"):
        members.mean(pool[list("fedcba")])


def test_boosting_is_a_weighted_vote(data):
    X, y, pool = data
    model = ensemble.AdaBoostClassifier(n_estimators=7, random_state=0).fit(X, y + 5)
    members = members_of(model)
    assert np.array_equal(members.classes[members.mean(pool).argmax(1)], model.predict(pool))


def test_member_weights_are_read(data):
    forest = ensemble.RandomForestClassifier(2).fit(*data[:2])
    forest.member_weights_ = [3, 1]
    assert members_of(forest).weights.tolist() == [0.75, 0.25]
    assert len(members_of(np.array(forest.estimators_))) == 2
    assert members_of(forest, weights=[0, 2]).weights.tolist() == [0, 1]


def test_a_class_that_a_member_never_saw_scores_lowest(data):
    X, y, pool = data
    members = members_of([LogisticRegression().fit(X[y != k], y[y != k]) for k in (2, 1)])
    assert (members.outputs(pool, "score").argmin(axis=2) == [2, 1]).all()


def test_scores_for_pairs_of_classes_are_not_taken_for_classes(data):
    model = SVC(decision_function_shape="ovo").fit(*data[:2])
    assert members_of(model).offers == ("label",)


def test_a_transformer_that_members_share_runs_once(data, bag):
    seen = []
    shared = FunctionTransformer(lambda X: seen.append(len(X)) or X)
    members_of([make_pipeline(shared, tree) for tree in bag(*data[:2])]).votes(data[2])
    assert seen == [200]


class Thresholds(Members):
    def each(self, features, output):
        return ((features[:, 0] > cut).astype(int) for cut in (1, 2, 3))


class Offering:
    def fit(self, X, y):
        return self

    def qbc_members(self):
        return Thresholds(["low", "high"], [1, 1, 2], offers=["label"])


def test_a_class_can_offer_its_members():
    model = make_pipeline(FunctionTransformer(lambda X: X / 10), Offering())
    pool = np.array([[5.0], [15], [25], [35]])
    assert members_of(model).mean(pool)[:, 1].tolist() == [0, 0.25, 0.5, 1]
    assert logistic_disagreement_sampling(model, pool, 2)[0].tolist() == [2, 1]


def test_what_is_no_committee(data):
    X, y, _ = data
    cases = {
        "no members": [],
        "not a classifier": LinearRegression().fit(X, y),
        "not ndarray": X,
        "several outputs": DecisionTreeClassifier().fit(X, np.c_[y, y]),
        "text and some are numbers": [GaussianNB().fit(X, y), GaussianNB().fit(X, y.astype(str))],
    }
    for message, committee in cases.items():
        with pytest.raises(QbcError, match=message):
            members_of(committee)
    with pytest.raises(NotFittedError):
        members_of(ensemble.RandomForestClassifier())
    with pytest.raises(QbcError, match="not str"):
        members_of(GaussianNB().fit(X, y)).mean("one text")


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, qbc_plugin.errors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "sklearn", "pandas", "modAL"} & set(loaded)
