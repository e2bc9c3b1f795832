"""Committees that predict tags, each of which is a two-class problem."""

import pickle

import modAL.disagreement
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import qbc_plugin as qbc
from qbc_plugin import ActiveLearner, Committee, QbcError, logistic_disagreement_sampling
from qbc_pruning import PrunedStrategy, prune

pytestmark = pytest.mark.filterwarnings("ignore:Label .* is present in all", "ignore:.*converge")

ROWS = np.random.default_rng(0).normal(size=(140, 4))
TAGS = (ROWS[:, :3] + ROWS[:, 3:] / 2 > [0, 0.5, -0.5]).astype(int)
X, Y, POOL = ROWS[:40], TAGS[:40], ROWS[40:]
CONSTANT = np.column_stack([np.zeros(40, int), np.ones(40, int), Y[:, 2]])
NAMES = ["logistic_disagreement", "ambiguity", "vote_entropy", "kl_divergence", "js_divergence"]
MEASURES = [getattr(qbc, name) for name in NAMES]

TREE = DecisionTreeClassifier(min_samples_leaf=3, random_state=0)
MODELS = {
    "forest": RandomForestClassifier(3, random_state=0),
    "one-vs-rest": OneVsRestClassifier(GaussianNB()),
    "multi-output": make_pipeline(StandardScaler(), MultiOutputClassifier(LogisticRegression())),
    "chain": ClassifierChain(TREE, order=[2, 0, 1]),
    "network": MLPClassifier(4, solver="lbfgs", max_iter=10, random_state=0),
    "neighbours": KNeighborsClassifier(3),
}


class Table:
    """Predicts the chances that it was given, for rows that hold their own position."""

    def __init__(self, chances):
        self.chances = np.asarray(chances, float)
        self.classes_ = [np.arange(2)] * self.chances.shape[1] if self.chances.ndim > 1 else [0, 1]

    def predict_proba(self, X):
        both = np.stack([1 - self.chances[X[:, 0]], self.chances[X[:, 0]]], axis=-1)
        return [*both.swapaxes(0, 1)] if both.ndim > 2 else both

    def predict(self, X):
        return (self.chances[X[:, 0]] > 0.5).astype(int)


def kind_name(model):
    return type(model).__name__


def chances(model, rows):
    proba = model.predict_proba(rows)
    return np.column_stack([table[:, 1] for table in proba]) if isinstance(proba, list) else proba


def equation_9(signed):
    return -np.logaddexp(signed / 2, -signed / 2)


def test_a_worked_example():
    # Five votes on two tags. The first item splits 3:2 and 5:0, and the second 5:0 and 0:5.
    members = [Table([[vote, 1], [1, 0]]) for vote in (1, 1, 1, 0, 0)]
    rows = np.array([[0], [1]])
    assert qbc.logistic_disagreement(members, rows) == pytest.approx([-0.698139, -0.813262], 1e-5)
    assert qbc.ambiguity(members, rows) == pytest.approx([0.115123, 0], abs=1e-6)
    assert qbc.vote_entropy(members, rows) == pytest.approx([0.673012, 0], abs=1e-6)
    assert qbc.kl_divergence(members, rows) == pytest.approx([-np.log(0.4), 0])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    arrays(float, st.tuples(*[st.integers(1, 4)] * 3), elements=st.sampled_from([0, 0.2, 0.7, 1])),
    st.sampled_from(MEASURES),
)
def test_an_item_scores_as_its_most_disputed_two_class_problem(table, measure):
    rows, weights = np.arange(table.shape[1])[:, None], np.arange(len(table)) + 1
    apart = [measure([*map(Table, tag)], rows, weights=weights) for tag in table.transpose(2, 0, 1)]
    together = measure([*map(Table, table)], rows, weights=weights)
    assert together == pytest.approx(np.max(apart, axis=0), abs=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_scores_and_picks_follow_the_members_own_predictions(name):
    members = [clone(MODELS[name]).fit(X[start::2], Y[start::2]) for start in range(2)]
    mean = np.mean([chances(member, POOL) for member in members], axis=0)
    votes = np.mean([member.predict(POOL) for member in members], axis=0)
    for output, share in ("proba", mean), ("label", votes):
        scores = qbc.logistic_disagreement(members, POOL, output)
        assert scores == pytest.approx(equation_9(2 * share - 1).max(axis=1))
    for measure in MEASURES:
        picks, best = getattr(qbc, f"{measure.__name__}_sampling")(members, POOL, 4)
        scores = measure(members, POOL)
        assert best == pytest.approx(np.sort(scores)[:-5:-1]) == scores[picks]


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("tags", [Y, Y > 0, CONSTANT], ids=["numbers", "booleans", "constant"])
def test_a_forests_trees_are_its_members(kind, tags):
    frame = pd.DataFrame(ROWS, columns=[*"abcd"])
    forest = kind(7, random_state=0).fit(frame[:40], tags)
    closest = np.min([np.abs(2 * t.max(axis=1) - 1) for t in forest.predict_proba(frame)], axis=0)
    assert qbc.logistic_disagreement(forest, frame) == pytest.approx(equation_9(closest))
    assert np.array_equal(qbc.vote_entropy(forest, frame) > 0, closest < 1 - 1e-9)


def test_large_sparse_and_text_pools():
    forest = RandomForestClassifier(4, random_state=0).fit(X, Y)
    pool = np.tile(POOL, (200, 1))
    scores = qbc.logistic_disagreement(forest, sp.csr_array(pool))
    assert np.array_equal(scores, np.tile(qbc.logistic_disagreement(forest, POOL), 200))
    picks, best = logistic_disagreement_sampling(forest, pool, 5, diverse=True)
    assert len(np.unique(pool[picks], axis=0)) == 5
    assert (best == scores.max()).all()

    texts = ["red big", "red", "big", "none", "red car", "big car"]
    tags = [[1, 1], [1, 0], [0, 1], [0, 0], [1, 0], [0, 1]]
    chain = make_pipeline(CountVectorizer(), ClassifierChain(LogisticRegression()))
    members = [clone(chain).fit(texts[start:][:5], tags[start:][:5]) for start in range(2)]
    mean = np.mean([member.predict_proba(texts) for member in members], axis=0)
    assert qbc.logistic_disagreement(members, texts) == pytest.approx(
        equation_9(2 * mean - 1).max(1)
    )
    assert len(set(logistic_disagreement_sampling(members, texts, 3, diverse=True)[0])) == 3


@pytest.mark.parametrize("base", [LinearSVC(C=100), TREE, LogisticRegression()], ids=kind_name)
@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, MultiOutputClassifier, ClassifierChain])
def test_a_constant_tag_is_never_in_doubt(wrapper, base):
    learner = ActiveLearner(wrapper(base), X_training=X, y_training=CONSTANT)
    assert not learner.waiting_
    assert type(learner.estimator.estimator) is type(base)
    assert (learner.predict(POOL)[:, :2] == [0, 1]).all()
    # A chain's last classifier also reads the two constant tags.
    more = [0, 1] if wrapper is ClassifierChain else []
    rows = np.hstack([ROWS, np.tile(more, (len(ROWS), 1))])
    alone = qbc.logistic_disagreement(clone(base).fit(rows[:40], Y[:, 2]), rows[40:])
    assert qbc.logistic_disagreement(learner, POOL) == pytest.approx(alone)


@pytest.mark.parametrize(
    "model", [OneVsRestClassifier(TREE), ClassifierChain(TREE), TREE], ids=kind_name
)
def test_a_tag_that_only_one_member_has_seen(model):
    members = [clone(model).fit(X, tags) for tags in (CONSTANT, Y)]
    committee = Committee(map(ActiveLearner, members))
    assert committee.classes_.tolist() == [0, 1, 2]
    proba = committee.vote_proba(POOL)
    assert (proba[:, 0, :2] == [0, 1]).all()
    assert proba[:, 1] == pytest.approx(chances(members[1], POOL))
    assert np.array_equal(committee.vote(POOL)[:, 1], members[1].predict(POOL))


def test_ridge_xgboost_and_thresholds_are_read_by_tag():
    ridge = RidgeClassifier().fit(X, Y)
    expected = equation_9(ridge.decision_function(POOL)).max(axis=1)
    assert qbc.logistic_disagreement(ridge, POOL) == pytest.approx(expected)

    shifted = FixedThresholdClassifier(GaussianNB(), threshold=0.2)
    apart = [qbc.logistic_disagreement(clone(shifted).fit(X, tag), POOL) for tag in Y.T]
    together = qbc.logistic_disagreement(MultiOutputClassifier(shifted).fit(X, Y), POOL)
    assert together == pytest.approx(np.max(apart, axis=0))

    boosted = pytest.importorskip("xgboost").XGBClassifier(n_estimators=3, n_jobs=1).fit(X, Y)
    expected = equation_9(2 * boosted.predict_proba(POOL) - 1).max(axis=1)
    assert qbc.logistic_disagreement(boosted, POOL) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:The committee's members are identical")
@pytest.mark.parametrize("name", MODELS)
def test_a_loop_from_no_label(name):
    learners = [ActiveLearner(MODELS[name], bootstrap_init=True, random_state=n) for n in range(3)]
    committee = Committee(learners, PrunedStrategy(size=2))
    left = np.arange(len(ROWS))
    # Each batch of labels comes in another form.
    forms = [np.asarray, sp.csr_array, lambda y: pd.DataFrame(y).astype("Int64"), np.ndarray.tolist]
    for count, form in zip([1, 1, 18, 20], forms, strict=True):
        if len(left) >= len(ROWS) - 1:
            assert qbc.logistic_disagreement(committee, POOL) == pytest.approx(-np.log(2))
        picks, rows = committee.query(ROWS[left], count, diverse=True)
        committee.teach(rows, form(TAGS[left[picks]]))
        left = np.delete(left, picks)
    assert not committee.waiting_
    small = pickle.loads(pickle.dumps(prune(committee, ROWS[left], size=2, weighted=True)))
    assert len(small) == 2
    assert (small.predict(ROWS[left]) == TAGS[left]).mean() > 0.7
    assert small.score(ROWS, TAGS) == (small.predict(ROWS) == TAGS).all(axis=1).mean()


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_named_tags_are_matched_by_name(library):
    def frame(rows, names):
        columns = {name: Y[rows, "abc".find(name)] for name in names}
        return pytest.importorskip(library).DataFrame(columns)

    learner = ActiveLearner(TREE, X_training=X[:20], y_training=frame(slice(20), "abc"))
    learner.teach(X[20:], frame(slice(20, 40), "cab"))
    with pytest.raises(QbcError, match=r"differ in the columns \['c', 'd'\]"):
        learner.teach(X[:2], frame(slice(2), "abd"))
    assert np.array_equal(learner.y_training, Y)
    assert np.array_equal(learner.fit(X, frame(slice(40), "cba")).y_training, Y[:, ::-1])


def test_a_committee_waits_for_its_slowest_member():
    committee = Committee(map(ActiveLearner, [TREE, KNeighborsClassifier(5)])).fit(X[:3], Y[:3])
    assert committee.waiting_
    assert len(committee.query(POOL, 3)[0]) == 3
    with pytest.raises(NotFittedError, match="too few"):
        committee.predict(POOL)


@pytest.mark.filterwarnings("ignore")
def test_a_search_waits_for_both_values_of_each_tag_but_not_for_a_bad_row():
    search = GridSearchCV(MultiOutputClassifier(LinearSVC()), {"estimator__C": [1]}, cv=2)
    learner = ActiveLearner(search, X_training=X, y_training=CONSTANT)
    assert learner.waiting_
    with pytest.raises(ValueError, match="NaN"):
        learner.teach(X[:2] * np.nan, Y[:2])
    assert not learner.fit(X, Y).waiting_


@pytest.mark.parametrize(
    "model",
    [
        MultiOutputClassifier(SGDClassifier(random_state=0)),
        MLPClassifier(8, learning_rate_init=0.1, random_state=0),
    ],
    ids=kind_name,
)
def test_a_stream_with_partial_fit(model):
    strategy = qbc.StreamStrategy(budget=0.3)
    learner = ActiveLearner(model, strategy, incremental=True)
    for row in range(100):
        picks, rows = learner.query(ROWS[[row]])
        if len(picks):
            learner.teach(rows, TAGS[[row]])
    assert 20 <= strategy.asked <= 30
    assert (learner.predict(ROWS) == TAGS).mean() > 0.75


def test_what_makes_no_sense_is_refused():
    tagger, learner = clone(TREE).fit(X, Y), ActiveLearner(TREE)
    cases = {
        "Some members predict tags": lambda: qbc.ambiguity(
            [GaussianNB().fit(X, Y[:, 0]), tagger], X
        ),
        "numbers of tags": lambda: qbc.ambiguity([tagger, clone(TREE).fit(X, Y[:, :2])], X),
        "outputs that are not tags": lambda: qbc.ambiguity(clone(TREE).fit(X, Y + 1), X),
        "The members predict tags": lambda: qbc.members_of(tagger),
        "Leave out classes=": lambda: ActiveLearner(TREE, classes=["a", "b", "c"]).teach(X, Y),
        "differ in length": lambda: learner.teach(X[:2], [["a"], ["a", "b"]]),
        "lists or sets": lambda: learner.teach(X[:2], pd.Series([["a"], ["a", "b"]])),
        "missing": lambda: learner.teach(X[:1], pd.DataFrame([[1, None]], dtype="Int64")),
        "uncertainty strategies": lambda: ActiveLearner(tagger).query(POOL),
        "rival classes": lambda: Committee(
            [ActiveLearner(tagger)], modAL.disagreement.vote_entropy_sampling
        ).query(POOL),
    }
    for message, call in cases.items():
        with pytest.raises(QbcError, match=message):
            call()
