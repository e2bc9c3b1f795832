"""What a later scikit-learn adds to an estimator must not be misread by a fast path.

Most tests play such a release: they give a real estimator a new way to predict, and compare
qbc's answer with the estimator's own.
"""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.recfunctions import append_fields
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.tree import DecisionTreeClassifier

import qbc_plugin as qbc
from qbc_plugin.estimators import SharedInputMembers
from qbc_pruning import prune

POOL = np.random.default_rng(0).normal(size=(9000, 6)).astype(np.float32)  # enough for bitsets
FORESTS = [RandomForestClassifier, ExtraTreesClassifier]


def assert_read_as_it_predicts(committee, model, pool=POOL):
    np.testing.assert_allclose(
        qbc.members_of(committee).mean(pool, "proba"), model.predict_proba(pool), atol=1e-6
    )


def assert_weighted_as_its_trees_predict(forest, pool):
    small, ordering = prune(forest, pool[:500], size=4, weighted=True, return_ordering=True)
    assert np.ptp(ordering.weights) > 0
    leaves = forest.apply(pool)
    shares = [forest.estimators_[i].tree_.value[leaves[:, i], 0] for i in ordering.order]
    np.testing.assert_allclose(small.predict_proba(pool), np.tensordot(ordering.weights, shares, 1))


@pytest.mark.parametrize(
    "model",
    [
        *(kind(20, oob_score=True, bootstrap=True, random_state=0) for kind in FORESTS),
        BaggingClassifier(random_state=0),
        DecisionTreeClassifier(),
        LogisticRegression(),
        SGDClassifier(average=True, early_stopping=True, random_state=0),
    ],
)
def test_this_release_s_plain_models_take_a_fast_path(data, model):
    """When a release fails this, check its new names and list them in ``qbc_plugin.familiar``."""
    model.fit(pd.DataFrame(data[0], columns=[*"abcdef"]), data[1])
    assert isinstance(qbc.members_of(model), SharedInputMembers)


@pytest.mark.parametrize("name", ["mirrored", "mirrored_", "is_categorical_"])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, LogisticRegression])
def test_a_member_with_a_new_parameter_is_asked_itself(data, monkeypatch, kind, name):
    model, plain = kind().fit(*data[:2]), kind.predict_proba
    before = model.predict_proba(POOL)

    def predict_proba(self, X):
        without = kind.__new__(kind)
        vars(without).update(vars(self), **{name: None})
        return plain(without, -X if getattr(self, name) else X)

    monkeypatch.setattr(kind, "predict_proba", predict_proba)
    setattr(model, name, True)
    assert not np.allclose(model.predict_proba(POOL), before)
    assert_read_as_it_predicts([model] * 5, model)


class MirroredNodes:
    """A ``tree_`` whose nodes have one more field, which sends rows the other way."""

    def __init__(self, tree):
        self.tree = tree

    def __getattr__(self, name):
        return getattr(self.tree, name)

    def __getstate__(self):
        state = self.tree.__getstate__()
        nodes = state["nodes"][["feature", "threshold"]]
        return state | {"nodes": append_fields(nodes, "mirrored", np.ones(len(nodes), bool))}

    def apply(self, X):
        return self.tree.apply(-X)

    def predict(self, X):
        return self.tree.predict(-X)


def test_a_tree_with_a_new_layout_is_asked_itself(data):
    tree = DecisionTreeClassifier(random_state=0).fit(*data[:2])
    tree.tree_ = MirroredNodes(tree.tree_)
    assert_read_as_it_predicts([tree] * 5, tree)


@pytest.mark.parametrize("kind", FORESTS)
def test_a_forest_with_a_new_parameter_prepares_its_own_rows(data, monkeypatch, kind):
    forest, check = kind(15, random_state=0).fit(-data[0], data[1]), kind._validate_X_predict
    monkeypatch.setattr(kind, "_validate_X_predict", lambda self, X: self.sign * check(self, X))
    forest.sign = -1
    assert forest.score(*data[:2]) > 0.9
    assert_read_as_it_predicts(forest, forest)
    assert_weighted_as_its_trees_predict(forest, POOL)


@pytest.mark.skipif(
    "categorical_features" not in RandomForestClassifier().get_params(),
    reason="categorical trees came with scikit-learn 1.10",
)
@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("kind", FORESTS)
def test_categorical_trees_and_forests(kind, as_text):
    rng = np.random.default_rng(0)
    codes = rng.integers(12, size=len(POOL))
    y = (codes % 2 == 0) ^ (POOL[:, 0] > 1) ^ (rng.random(len(POOL)) < 0.1)
    X = np.column_stack([codes * 10 + 5, POOL[:, :2]])
    if as_text:
        X = pd.DataFrame(X, columns=[*"abc"]).astype({"a": str}).astype({"a": "category"})
    options = {"categorical_features": "from_dtype" if as_text else [0], "random_state": 0}
    forest = kind(15, **options).fit(X[:300], y[:300])
    tree = DecisionTreeClassifier(**options).fit(X[:300], y[:300])
    assert_read_as_it_predicts(forest, forest, X)
    assert_read_as_it_predicts([tree] * 5, tree, X)
    assert_weighted_as_its_trees_predict(forest, X)
    assert len(qbc.logistic_disagreement_sampling(forest, X, 5, diverse=True)[0]) == 5
    if not as_text:
        bagging = BaggingClassifier(tree, 5, random_state=0).fit(X[:300], y[:300])
        assert_read_as_it_predicts(bagging, bagging, X)
