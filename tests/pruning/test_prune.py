import pickle
import subprocess
import sys

import modAL
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import qbc_plugin
from qbc_labeling import CommitteeClassifier
from qbc_plugin import QbcError, logistic_disagreement_sampling, members_of
from qbc_pruning import order_members, prune

ROWS, CODES = make_classification(300, 8, n_informative=5, n_classes=3, random_state=0)
LABELS = np.array(["ham", "eggs", "spam"])[CODES]
X, y, POOL, POOL_LABELS = ROWS[:150], LABELS[:150], ROWS[150:], LABELS[150:]


def trees():
    options = {"max_features": 2, "max_depth": 5}
    return [DecisionTreeClassifier(**options, random_state=seed).fit(X, y) for seed in range(9)]


def forest(**options):
    return ensemble.RandomForestClassifier(9, random_state=0, **options)


def bagging(member=None, **options):
    return ensemble.BaggingClassifier(member, 9, max_features=0.5, random_state=0, **options)


def voting(**options):
    named = [(f"tree{position}", tree) for position, tree in enumerate(trees())]
    return ensemble.VotingClassifier([("gone", "drop"), *named], **options)


def learners(kind):
    made = [kind(tree, logistic_disagreement_sampling) for tree in trees()]
    for learner in made:
        learner.estimator.fit(X, y)
    return made


KINDS = {
    "forest": lambda: forest().fit(X, y),
    "soft forest": lambda: forest(min_samples_leaf=5).fit(X, y),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(9, random_state=0).fit(X, y),
    "bagging": lambda: bagging().fit(X, y),
    "bagging without probabilities": lambda: bagging(RidgeClassifier()).fit(X, y),
    "boosting": lambda: ensemble.AdaBoostClassifier(n_estimators=9, random_state=0).fit(X, y),
    "hard voting": lambda: voting().fit(X, y),
    "soft voting": lambda: voting(voting="soft", weights=list(range(10))).fit(X, y),
    "pipeline": lambda: make_pipeline(StandardScaler(), make_pipeline(forest())).fit(X, y),
    "search": lambda: GridSearchCV(forest(), {"max_depth": [4]}, cv=2).fit(X, y),
    "frozen": lambda: FrozenEstimator(forest().fit(X, y)),
    "learner": lambda: qbc_plugin.ActiveLearner(forest(), X_training=X, y_training=y),
    "modAL committee": lambda: modAL.Committee(learners(modAL.ActiveLearner)),
    "mended committee": lambda: qbc_plugin.Committee(learners(qbc_plugin.ActiveLearner)),
    "list": trees,
    "default committee": lambda: CommitteeClassifier(random_state=0).fit(X, y),
}


@pytest.fixture(scope="module", params=KINDS)
def committee(request):
    return KINDS[request.param]()


def predictions(committee):
    members = members_of(committee)
    if isinstance(committee, list):
        return members.classes[members.mean(POOL).argmax(axis=1)]
    return committee.predict(POOL)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_result_is_the_same_kind_with_the_chosen_members(committee, weighted):
    full, before = members_of(committee).outputs(POOL), predictions(committee)
    small, ordering = prune(committee, POOL, size=3, weighted=weighted, return_ordering=True)
    small = pickle.loads(pickle.dumps(small))

    assert isinstance(small, type(committee))
    assert weighted or type(small) is type(committee)
    assert members_of(small).outputs(POOL) == pytest.approx(full[:, ordering.order], abs=1e-6)
    assert members_of(small).weights == pytest.approx(ordering.weights)
    assert np.mean(predictions(small) != before) == pytest.approx(ordering.changed[-1])
    assert len(logistic_disagreement_sampling(small, POOL, n_instances=4)[0]) == 4
    assert np.array_equal(members_of(committee).outputs(POOL), full)
    assert np.array_equal(predictions(committee), before)


def test_automatic_size_keeps_the_committees_own_decisions(committee):
    small = prune(committee, POOL, size="auto", tolerance=0.08)
    assert np.mean(predictions(small) != predictions(committee)) <= 0.08


def test_a_size_above_the_count_keeps_all_and_a_lone_member_stays(committee):
    assert np.array_equal(predictions(prune(committee, POOL, size=999)), predictions(committee))
    lone = prune(committee, POOL, size=1)
    assert np.array_equal(predictions(prune(lone, POOL, weighted=True)), predictions(lone))


class Sealed:
    """A member that gives away nothing but its classes and its answers."""

    def __init__(self, tree):
        self.classes_, self.predict = tree.classes_, lambda rows: tree.predict(rows)


class Guarded(modAL.ActiveLearner):
    def __getattribute__(self, name):
        assert name not in ("y_training", "score"), "a label was read"
        return super().__getattribute__(name)


def test_eap_log_reads_no_label():
    members = trees()
    votes = np.column_stack([tree.predict(POOL) for tree in members])
    from_outputs = order_members(votes, size=4, features=POOL).order
    guarded = modAL.Committee([Guarded(Sealed(tree)) for tree in members])
    ordering = prune(guarded, POOL, size=4, return_ordering=True)[1]
    assert np.array_equal(ordering.order, from_outputs)


@pytest.mark.parametrize("method", ["eap_log", "eap_01", "reduce_error"])
def test_text_labels_reach_a_forests_encoded_members(method):
    full = forest().fit(X, y)
    ordering = prune(full, POOL, pd.Series(POOL_LABELS), method=method, return_ordering=True)[1]
    votes = [full.classes_[tree.predict(POOL).astype(int)] for tree in full]
    assert ordering.errors == pytest.approx(np.mean(np.array(votes) != POOL_LABELS, axis=1))


def test_a_committees_own_held_out_errors_are_used():
    full = KINDS["default committee"]()
    assert prune(full, POOL, return_ordering=True)[1].errors == pytest.approx(full.member_errors_)


def test_any_kind_of_pool_gives_the_same_members():
    full = forest().fit(X, y)
    pools = [POOL, POOL.tolist(), sparse.coo_array(POOL), pd.DataFrame(POOL, index=[0] * 150)]
    orders = {tuple(prune(full, pool, size=5, return_ordering=True)[1].order) for pool in pools}
    assert len(orders) == 1


def test_a_pipeline_on_texts():
    texts = [f"{label} number {position % 7}" for position, label in enumerate(y)]
    small = prune(make_pipeline(TfidfVectorizer(), forest()).fit(texts, y), texts, size=3)
    assert (len(small[-1]), small.predict(["spam number 1"])[0]) == (3, "spam")


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB", "ignore:invalid value")
@pytest.mark.parametrize("make", [forest, bagging])
def test_samples_follow_their_members_and_stale_scores_go(make):
    full = make(oob_score=True).fit(X, y)
    small, ordering = prune(full, POOL, size=3, return_ordering=True)
    assert np.array_equal(
        small.estimators_samples_, np.array(full.estimators_samples_)[ordering.order]
    )
    assert (hasattr(small, "oob_score_"), hasattr(full, "oob_score_")) == (False, True)


@pytest.mark.parametrize("make", [forest, bagging])
def test_a_new_fit_drops_the_weights(make):
    small = prune(make().fit(X, y), POOL, size=3, weighted=True).fit(POOL, POOL_LABELS)
    plain = make().set_params(n_estimators=3).fit(POOL, POOL_LABELS)
    assert small.predict_proba(X) == pytest.approx(plain.predict_proba(X))


@pytest.mark.parametrize("labels", [y, y == "ham"])
def test_weighted_bagging_weighs_its_scores(labels):
    small = prune(bagging(LogisticRegression()).fit(X, labels), POOL, size=3, weighted=True)
    parts = zip(small.member_weights_, small.estimators_, small.estimators_features_, strict=True)
    scores = sum(weight * each.decision_function(POOL[:, seen]) for weight, each, seen in parts)
    assert small.decision_function(POOL) == pytest.approx(scores, abs=1e-5)
    assert np.exp(small.predict_log_proba(POOL)) == pytest.approx(small.predict_proba(POOL))


def test_teaching_the_result_leaves_the_original_alone():
    full = KINDS["mended committee"]()
    before = full.vote_proba(POOL)
    prune(full, POOL, size=3).teach(POOL, POOL_LABELS)
    assert np.array_equal(full.vote_proba(POOL), before)


def test_survivors_that_miss_a_class_still_predict():
    common = y != "spam"
    members = [LogisticRegression().fit(X[common], y[common]), LogisticRegression().fit(X, y)]
    full = modAL.Committee([modAL.ActiveLearner(member) for member in members])
    small = prune(full, POOL, size=1, errors=[0.1, 0.2])
    assert np.array_equal(small.predict(POOL), members[0].predict(POOL))


def test_a_subclass_is_pruned_but_not_weighted():
    full = type("Own", (ensemble.RandomForestClassifier,), {})(9, random_state=0).fit(X, y)
    assert type(prune(full, POOL)) is type(full)
    with pytest.raises(QbcError, match="Own cannot weigh"):
        prune(full, POOL, size=4, weighted=True)


def test_what_cannot_be_pruned_is_named():
    with pytest.raises(QbcError, match="no rows"):
        prune(trees(), POOL[:0])
    with pytest.raises(QbcError, match="output must be"):
        prune(trees(), POOL, output="score")
    with pytest.raises(QbcError, match="GradientBoostingClassifier has no members"):
        prune(ensemble.GradientBoostingClassifier(n_estimators=2).fit(X, y), POOL)
    with pytest.raises(NotFittedError):
        prune(forest(), POOL)


def test_ordering_arrays_loads_no_heavy_library():
    code = "import sys; from qbc_pruning import order_members; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "pandas", "modAL", "textual", "sqlalchemy"} & set(loaded)


def test_a_frame_with_names_categories_and_gaps():
    frame = pd.DataFrame(ROWS).add_prefix("x").assign(kind=np.where(CODES == 1, "one", None))
    frame.loc[::7, "x0"] = np.nan
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, forest())
    for full in pipeline, make_pipeline(clone(encoder), CommitteeClassifier(random_state=0)):
        small = prune(full.fit(frame[:150], y), frame[150:], size=4, weighted=True)
        assert small.score(frame[150:], POOL_LABELS) > 0.7
    members = [clone(pipeline).set_params(randomforestclassifier__max_depth=d) for d in (1, 2, 3)]
    assert len(prune([each.fit(frame[:150], y) for each in members], frame[150:], size=2)) == 2


@pytest.mark.parametrize("kind", ["hard", "soft"])
def test_voters_keep_their_own_weights_so_that_tied_votes_fall_as_before(kind):
    full = voting(voting=kind, weights=[7, 1, 2, 3, 4, 5, 6, 7, 8, 10]).fit(X, y)
    small, ordering = prune(full, POOL, size=1.0, return_ordering=True)
    assert small.weights == [full.weights[1 + member] for member in ordering.order]
    assert np.array_equal(small.predict(POOL), full.predict(POOL))


def test_a_size_in_the_place_of_the_labels_is_named():
    with pytest.raises(QbcError, match="Pass a size as size="):
        prune(trees(), POOL, 5)
