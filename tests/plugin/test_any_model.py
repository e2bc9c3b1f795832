"""Any classifier goes from no label through query, teach, prune and pickle, on any frame."""

import pickle

import modAL
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from modAL.uncertainty import classifier_uncertainty
from scipy.special import softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC
from xgboost import XGBClassifier, XGBRFClassifier

import qbc_plugin as qbc
from qbc_labeling.learners.modal import teach_if_possible
from qbc_labeling.own_learner import learner_session
from qbc_plugin import ActiveLearner, Committee, QbcError, logistic_disagreement_sampling
from qbc_plugin.rows import take_rows
from qbc_pruning import prune

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]

CLASSES = np.arange(90) // 30  # sorted, as files often are
ROWS = np.random.default_rng(0).normal(size=(90, 3)) + 6 * np.eye(3)[CLASSES]
NAMES = np.array(["ant", "bee", "cat"])[CLASSES]
LIGHT = {
    "n_estimators": 4,
    "min_child_samples": 1,
    "min_data_in_bin": 1,
    "n_jobs": 1,
    "verbose": -1,
}
BY_NAME = make_column_transformer((StandardScaler(), ["a", "b", "c"]))
MODELS = {
    "xgboost": XGBClassifier(n_estimators=3, min_child_weight=0, n_jobs=1),
    "lightgbm": LGBMClassifier(**LIGHT, learning_rate=0.5),
    "boosting": HistGradientBoostingClassifier(max_iter=2, learning_rate=0.5, min_samples_leaf=1),
    "network": MLPClassifier((8,), solver="lbfgs", max_iter=20, random_state=0),
    "svc": SVC(),
    "neighbours": KNeighborsClassifier(3),
    "search": GridSearchCV(make_pipeline(BY_NAME, SVC()), {"svc__C": [1]}, cv=2),
    "calibrated": make_pipeline(BY_NAME, CalibratedClassifierCV(LinearSVC(), cv=2)),
}


def frame(library, X=ROWS):
    return library.DataFrame(dict(zip("abc", X.T, strict=True)))


def needs_columns_by_name(library):
    try:
        clone(BY_NAME).fit(frame(library))
    except AttributeError:
        pytest.skip(f"this scikit-learn cannot name the columns of this {library.__name__}")


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("name", MODELS)
def test_from_no_label_to_a_pruned_pickle(name, library):
    if name in ("search", "calibrated"):
        needs_columns_by_name(library)
    pool, left = frame(library), np.arange(90)
    learners = [ActiveLearner(MODELS[name], bootstrap_init=True, random_state=i) for i in range(2)]
    committee = Committee(learners, logistic_disagreement_sampling)
    for count in (1, 1, 40):
        picks, rows = committee.query(take_rows(pool, left), count)
        assert type(rows) is type(pool)
        committee.teach(rows, NAMES[left[picks]])
        left = np.delete(left, picks)
    committee.teach(take_rows(pool, left[::4]), NAMES[left[::4]])
    assert len(committee.query(pool, 3, diverse=True)[0]) == 3
    small = pickle.loads(pickle.dumps(prune(committee, pool, size=1)))
    assert len(small) == 1
    assert small.score(pool, NAMES) > 0.85


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("svc", "search")])
def test_modals_default_strategy_picks_at_random_after_one_label(name):
    learner = ActiveLearner(MODELS[name])
    learner.teach(frame(pd)[:1], NAMES[:1])
    assert learner.waiting_
    assert len(set(NAMES[learner.query(frame(pd), n_instances=20)[0]])) == 3


@pytest.mark.parametrize("kind", [ActiveLearner, modAL.ActiveLearner])
@pytest.mark.parametrize("library", [pd, pl])
def test_a_session_with_too_few_labels_for_its_model_ends_well(tmp_path, kind, library):
    needs_columns_by_name(library)
    learner, where = kind(MODELS["search"]), tmp_path / "s.qbc"
    with learner_session(learner, frame(library), classes=["ant", "bee"], session=where) as session:
        session.label(0, "ant")
        session.label(40, "bee")
        session.retrain()
    assert list(learner.y_training) == ["ant", "bee"]


@pytest.mark.parametrize("wrap", [lambda learner: learner, lambda learner: Committee([learner])])
def test_a_loop_can_score_after_its_first_label(wrap):
    model = wrap(ActiveLearner(LogisticRegression()))
    with pytest.raises(NotFittedError):
        model.score(ROWS, NAMES)
    model.teach(ROWS[:1], NAMES[:1])
    assert model.waiting_
    with pytest.warns(UserWarning, match="too few"):
        assert np.isnan(model.score(ROWS, NAMES))
    with pytest.raises(NotFittedError, match="too few"):
        model.predict(ROWS)
    model.teach(ROWS[30:60], NAMES[30:60])
    assert not model.waiting_
    assert model.score(ROWS, NAMES, sample_weight=CLASSES == 1) == 1


def test_pruning_names_the_model_behind_encoded_labels():
    learner = ActiveLearner(XGBRFClassifier(n_estimators=2, n_jobs=1)).fit(ROWS, NAMES)
    with pytest.raises(QbcError, match="XGBRFClassifier has no members that can be dropped"):
        prune(learner, ROWS, size=1)


def test_classes_with_a_gap_are_encoded():
    rows = CLASSES != 1
    learner = ActiveLearner(MODELS["xgboost"], X_training=ROWS[rows], y_training=CLASSES[rows])
    assert (
        learner.predict(ROWS[[0, -1]]).tolist()
        == qbc.members_of(learner).classes.tolist()
        == [0, 2]
    )
    with pytest.raises(ValueError, match="continuous"):
        ActiveLearner(LogisticRegression()).fit(ROWS, ROWS[:, 0])


def test_a_class_too_rare_for_the_folds_is_kept_and_waits():
    learner = ActiveLearner(CalibratedClassifierCV(GaussianNB(), cv=3))
    with pytest.warns(UserWarning, match=r"leaves out \['cat'\]"):
        learner.teach(ROWS[:61], NAMES[:61])
    assert learner.classes_.tolist() == ["ant", "bee"]
    learner.teach(ROWS[61:63], NAMES[61:63])
    assert learner.classes_.tolist() == ["ant", "bee", "cat"]


@pytest.mark.parametrize("known", [0, 90])
def test_a_refused_batch_changes_nothing(known):
    scaled = make_pipeline(StandardScaler(), LogisticRegression())
    committee = Committee([ActiveLearner(MODELS["boosting"]), ActiveLearner(scaled)])
    committee.teach(ROWS[:known], NAMES[:known])
    for model in (committee, committee.learner_list[1]):
        with pytest.raises(ValueError, match="NaN"):
            model.teach([[1e6, 0, 0], [np.nan, 0, 0]], ["dog", "dog"])
    for learner in committee:
        assert len(learner.y_training) == known
        assert not known or learner.score(ROWS, NAMES) > 0.95
        assert "dog" not in getattr(learner.estimator, "classes_", [])


@pytest.mark.parametrize("measure", [qbc.logistic_disagreement, qbc.vote_entropy, qbc.ambiguity])
def test_every_row_is_most_unsure_until_two_classes_are_known(measure):
    lone = [GaussianNB().fit(ROWS[:3], NAMES[:3])] * 2
    split = [GaussianNB().fit(ROWS[:60], labels) for labels in (NAMES[:60], NAMES[59::-1])]
    assert measure(lone, ROWS[:1]) == pytest.approx(measure(split, ROWS[:1]))


def test_classes_given_in_advance():
    learner = ActiveLearner(GaussianNB(), classes=["cat", "bee", "ant"])
    learner.teach(ROWS[:2], NAMES[:2])
    assert classifier_uncertainty(learner, ROWS[:1]) == pytest.approx(2 / 3)
    learner.teach(ROWS[60:], NAMES[60:])
    np.testing.assert_allclose(learner.predict_proba(ROWS[-1:]), [[0, 0, 1]], atol=1e-3)
    with pytest.raises(QbcError, match="'dog' is not in classes"):
        learner.teach(ROWS[:1], ["dog"])


def test_incremental_learning_sees_each_row_once():
    model, every = SGDClassifier(random_state=0), [0, 1, 2]
    learner = ActiveLearner(model, classes=every, incremental=True)
    for row in (0, 40, 80):
        learner.teach(ROWS[[row]], CLASSES[[row]], sample_weight=[2])
        model.partial_fit(ROWS[[row]], CLASSES[[row]], classes=every, sample_weight=[2])
        assert (qbc.logistic_disagreement(learner, ROWS).std() < 1e-9) == (row == 0)
    assert np.array_equal(learner.estimator.coef_, model.coef_)
    for estimator, message in (model, "classes="), (SVC(), "no partial_fit"):
        with pytest.raises(QbcError, match=message):
            ActiveLearner(estimator, incremental=True).teach(ROWS, CLASSES)


@pytest.mark.parametrize(("first", "then"), [(pl, pl), (pl, pd), (pd, pl)])
def test_frames_keep_their_kind_and_are_matched_by_name(first, then):
    learner = ActiveLearner(
        GaussianNB(), X_training=frame(first, ROWS.astype(int)), y_training=NAMES
    )
    learner.teach(frame(then, ROWS[:1])[["c", "b", "a"]], NAMES[:1])
    assert isinstance(learner.X_training, first.DataFrame)
    assert np.array_equal(learner.X_training.to_numpy()[-1], ROWS[0])


def test_a_dict_of_arrays():
    class Joining(FunctionTransformer):
        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return np.column_stack([X["a"], X["rest"]])

    learner = ActiveLearner(make_pipeline(Joining(), GaussianNB()), logistic_disagreement_sampling)
    pool = {"a": ROWS[:, 0], "rest": ROWS[:, 1:]}
    for _ in range(2):
        picks, rows = learner.query(pool, 10, diverse=True)
        learner.teach(rows, NAMES[picks])
    assert learner.X_training["rest"].shape == (20, 2)


@pytest.mark.parametrize("bootstrap", [False, True])
def test_weights_stay_with_their_rows(bootstrap):
    learner = ActiveLearner(GaussianNB(), bootstrap_init=bootstrap, random_state=0)
    learner.teach(ROWS[:30], NAMES[:30])
    learner.teach(ROWS[30:60], NAMES[30:60], sample_weight=np.full(30, 1000))
    learner.teach(ROWS[60:], NAMES[60:])
    counts = learner.estimator.class_count_ / [1, 1000, 1]
    assert counts.sum() == pytest.approx(90)
    with pytest.raises(QbcError, match="one weight for each row: 5 rows"):
        learner.teach(ROWS[:5], NAMES[:5], sample_weight=np.ones(178))
    learner.teach(ROWS[:5], NAMES[:5], sample_weight=np.ones(95))
    assert learner.estimator.class_count_.sum() == 95


def test_tags_are_not_rival_classes():
    tags = np.column_stack([ROWS[:, 0] > 3, ROWS[:, 0] > 2, ROWS[:, 1] > 0]).astype(int)
    models = [OneVsRestClassifier(LogisticRegression(C=C)) for C in (1, 100)]
    committee = Committee(map(ActiveLearner, models), logistic_disagreement_sampling).fit(
        ROWS, tags
    )
    proba = np.stack([learner.predict_proba(ROWS) for learner in committee], axis=1)
    np.testing.assert_allclose(committee.vote_proba(ROWS), proba)
    assert np.array_equal(committee.vote(ROWS), proba > 0.5)
    assert np.array_equal(committee.predict(ROWS), proba.mean(axis=1) > 0.5)
    closest = np.abs(proba.mean(axis=1) - 0.5).min(axis=1).argsort()[:5]
    assert np.array_equal(committee.query(ROWS, 5)[0], closest)


def test_pairwise_scores_are_seen_inside_a_search():
    search = GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2).fit(ROWS, NAMES)
    other = make_pipeline(StandardScaler(), LinearSVC()).fit(ROWS, NAMES)
    assert qbc.members_of([search, other]).offers == ("label",)


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.15),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.15, pos_label=0),
        FixedThresholdClassifier(LinearSVC(), threshold=0.4),
        FixedThresholdClassifier(LinearSVC(), threshold=0.4, pos_label=0),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2),
    ],
)
def test_a_model_is_queried_at_its_own_threshold(model):
    line = np.linspace(-5, 10, 500)[:, None]
    model.fit(ROWS[:, :1], (CLASSES == 0).astype(int))
    (flip,) = np.flatnonzero(np.diff(model.predict(line)))
    assert logistic_disagreement_sampling(model, line)[0][0] in (flip, flip + 1)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        XGBRFClassifier(n_estimators=4, n_jobs=1),
        LGBMClassifier(boosting_type="rf", subsample=0.5, subsample_freq=1, **LIGHT),
        CalibratedClassifierCV(LinearSVC(), cv=4),
        StackingClassifier(
            [("a", LinearSVC()), ("b", GaussianNB()), ("c", SVC()), ("d", KNeighborsClassifier())],
            cv=2,
        ),
    ],
)
def test_other_ensembles_offer_members_that_add_up_to_the_model(data, model, n_classes):
    X, y, pool = data
    members = qbc.members_of(model.fit(X, y % n_classes))
    mean = softmax(members.mean(pool), axis=1) if "score" in members.offers else members.mean(pool)
    np.testing.assert_allclose(mean, model.predict_proba(pool), atol=1e-5)
    assert members.votes(pool).shape == (200, 4)
    assert qbc.vote_entropy(model, pool).max() > 0
    assert (members.votes(pool) == model.predict(pool)[:, None]).mean() > 0.6


def test_each_xgboost_member_is_one_tree(data):
    X, y, pool = data
    model = XGBRFClassifier(n_estimators=4, n_jobs=1).fit(X, y)
    scores, leaves = qbc.members_of(model).outputs(pool), model.apply(pool).reshape(200, 3, 4)
    for member, column in np.ndindex(4, 3):
        by_leaf = pd.Series(scores[:, member, column]).groupby(leaves[:, column, member])
        assert (by_leaf.max() - by_leaf.min()).max() < 1e-5
    linear = XGBClassifier(n_estimators=1, booster="gblinear", n_jobs=1).fit(X, y)
    assert len(qbc.members_of(linear)) == 1


def test_a_session_does_not_wait_for_a_model_that_can_never_take_its_labels():
    qbc.patch_modal()
    with pytest.raises(QbcError, match="takes no text labels"):
        teach_if_possible(modAL.ActiveLearner(MODELS["xgboost"]), ROWS[:35], NAMES[:35], {})
