import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from qbc_labeling import CommitteeClassifier
from qbc_labeling.model import training_set
from qbc_plugin import ActiveLearner, QbcError, logistic_disagreement_sampling, members_of
from qbc_pruning import prune

DIGITS, DIGIT = load_digits(return_X_y=True)


@parametrize_with_checks([CommitteeClassifier(), CommitteeClassifier("trees")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_beats_a_forest_on_few_labels():
    X, y, rest = DIGITS[:60], DIGIT[:60], slice(60, 900)
    ours = CommitteeClassifier().fit(X, y, DIGITS[rest]).score(DIGITS[rest], DIGIT[rest])
    forest = RandomForestClassifier(random_state=0).fit(X, y).score(DIGITS[rest], DIGIT[rest])
    assert ours > forest + 0.05


def test_the_pool_teaches_the_shape_of_the_classes():
    X, y = make_moons(500, noise=0.05, random_state=0)
    alone = CommitteeClassifier().fit(X[:16], y[:16]).score(X, y)
    assert CommitteeClassifier().fit(X[:16], y[:16], X[16:]).score(X, y) > alone + 0.02


def test_finds_the_few_columns_that_matter_only_together():
    X = np.random.default_rng(0).integers(2, size=(700, 12))
    y = X[:, 0] ^ X[:, 1]
    assert CommitteeClassifier().fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.95


def test_held_out_errors_are_honest_about_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 150)), np.arange(120) % 2
    seen = CommitteeClassifier().fit(X, y).evidence_
    assert seen.errors.min() > 0.38
    assert np.mean(seen.held_out.argmax(axis=1) != y) > 0.38


@pytest.mark.parametrize(("kind", "most", "grown"), [("mixed", 4, 5), ("trees", 5, 25)])
def test_pruning_keeps_a_few_members(kind, most, grown):
    pruned = CommitteeClassifier(kind).fit(DIGITS[:50], DIGIT[:50])
    whole = CommitteeClassifier(kind, prune=False).fit(DIGITS[:50], DIGIT[:50])
    assert 1 <= len(members_of(pruned)) <= most
    assert len(members_of(whole)) == grown
    assert set(pruned.member_names_) < set(whole.member_names_)
    assert pruned.member_weights_.sum() == pytest.approx(1)


def test_prune_gives_a_smaller_copy():
    whole = CommitteeClassifier(prune=False).fit(DIGITS[:80], DIGIT[:80])
    small = prune(whole, DIGITS[80:200], size=3, errors=whole.member_errors_)
    assert type(small) is CommitteeClassifier
    assert (len(small.member_names_), len(whole.member_names_)) == (3, 5)
    assert small.score(DIGITS[200:400], DIGIT[200:400]) > 0.7


def test_learns_in_a_modal_loop_from_no_labels():
    X, y = make_blobs(200, centers=3, cluster_std=0.7, random_state=0)
    y = np.array(["a", "b", "c"])[y]
    learner = ActiveLearner(CommitteeClassifier(), logistic_disagreement_sampling)
    rest = np.arange(len(y))
    for size in (1, 1, 5, 5, 5):
        picks, _ = learner.query(X[rest], n_instances=size, random_state=0)
        learner.teach(X[rest[picks]], y[rest[picks]])
        rest = np.delete(rest, picks)
    assert learner.score(X[rest], y[rest]) > 0.9


@pytest.mark.parametrize("wide", [False, True])
def test_the_container_makes_no_difference(wide):
    X = np.hstack([DIGITS[:90], np.zeros((90, 600 * wide))])
    forms = [np.asarray, np.ndarray.tolist, sp.csr_matrix, sp.coo_array, pd.DataFrame]
    outputs = [
        CommitteeClassifier().fit(form(X[:30]), DIGIT[:30], form(X[30:])).predict_proba(form(X))
        for form in forms
    ]
    for other in outputs[1:]:
        np.testing.assert_allclose(other, outputs[0], atol=1e-4)


@pytest.mark.parametrize("kind", ["mixed", "trees"])
@pytest.mark.parametrize("counts", [(1,), (5,), (1, 1), (20, 20, 1), (1,) * 200])
def test_any_class_counts(kind, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(0).normal(size=(len(y), 3)) + 5 * y[:, None]
    probabilities = CommitteeClassifier(kind).fit(X, y).predict_proba(X)
    assert probabilities.shape == (len(y), len(counts))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_gaps_constants_and_extreme_values_do_no_harm():
    X, y = make_blobs(60, centers=2, cluster_std=0.5, random_state=0)
    awkward = np.zeros((60, 4))
    awkward[:, 0], awkward[::3, 1], awkward[:2, 2] = np.nan, np.nan, (1e308, -1e308)
    X = np.hstack([X, awkward])
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert CommitteeClassifier().fit(X[:30], y[:30], X[30:]).score(X[30:], y[30:]) > 0.95


def test_identical_rows_give_the_commoner_class():
    committee = CommitteeClassifier().fit(np.ones((9, 2)), [0] * 7 + [1] * 2, np.ones((60, 2)))
    assert committee.predict([[1, 1]]) == [0]


def test_many_labels_use_landmarks(monkeypatch):
    monkeypatch.setattr(training_set, "TABLE_LANDMARKS", 100)
    X, y = make_moons(1200, noise=0.15, random_state=0)
    committee = CommitteeClassifier(prune=False).fit(X[:900], y[:900])
    assert len(committee.members_[-1].model.landmarks) <= 102
    assert committee.score(X[900:], y[900:]) > 0.96


@pytest.mark.parametrize("options", [{"committee": "forest"}, {"size": 0}, {"size": 1.5}])
def test_bad_parameters_are_named(options):
    with pytest.raises(QbcError, match=next(iter(options))):
        CommitteeClassifier(**options).fit([[0], [1]], [0, 1])


def test_an_unfitted_committee_has_no_members():
    with pytest.raises(NotFittedError):
        members_of(CommitteeClassifier())
