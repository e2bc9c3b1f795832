from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling import Session
from qbc_labeling.estimates.accuracy import estimate_baseline
from qbc_labeling.estimates.intervals import wilson
from qbc_labeling.estimates.pool_means import pool_mean, pool_weights
from qbc_plugin.arrays import NO_CLASS
from qbc_storage.records import Draw
from tests.estimates.helpers import blobs, world

worlds = st.builds(
    world,
    st.integers(0, 1000),
    audited=st.integers(1, 40),
    queried=st.integers(0, 60),
    pool=st.integers(1, 200),
    classes=st.integers(2, 6),
    ease=st.floats(0.1, 50),
    slips=st.sampled_from([0, 0.1, 1]),
)


def width(estimate):
    return estimate.high - estimate.low


@given(worlds)
def test_every_figure_is_a_share_inside_its_interval(w):
    estimate, low, high = w.estimate
    assert 0 <= low <= estimate <= high <= 1
    assert 1 / w.classes <= estimate_baseline(w.sample, estimate, w.classes) <= 1


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"classes": 5, "ease": 1},
        {"slips": 0.1},
        {"slips": 0.1, "ease": 40, "classes": 10},
        {"pool": 15},
        {"audited": 3},
        {"audited": 500, "real": lambda claimed: claimed - 0.1},
        {"real": lambda claimed: 0.5, "ease": 40},
    ],
    ids=[
        "plain",
        "hard",
        "slips",
        "slips-on-easy",
        "small-pool",
        "few-draws",
        "overconfident",
        "no-signal",
    ],
)
def test_the_interval_covers_the_truth(conditions):
    found = [world(seed, **conditions) for seed in range(40)]
    assert np.mean([e.low <= w.accuracy <= e.high for w in found for e in [w.estimate]]) >= 0.9


def test_the_estimate_is_of_the_pool_and_not_of_the_hard_labelled_items():
    found = [world(seed) for seed in range(20)]
    assert np.mean([abs(w.estimate.estimate - w.accuracy) for w in found]) < 0.015
    assert all((w.votes.predicted == w.votes.labels).mean() < w.accuracy - 0.1 for w in found)


def test_the_audit_overrules_confidence_learned_from_easy_imported_labels():
    found = [world(seed, ease=100, real=lambda _: 0.6) for seed in range(20)]
    assert np.mean([w.estimate.estimate for w in found]) == pytest.approx(0.6, abs=0.06)


def test_more_audit_items_narrow_the_interval():
    few, some, many = (width(world(audited=count).estimate) for count in (5, 50, 1000))
    assert few > 1.5 * some > 2.25 * many


def test_no_answered_draw_means_no_figure():
    w = world()
    assert replace(w, audit=[]).sample is None
    assert replace(w, audit=[draw._replace(answer=None) for draw in w.audit]).sample is None
    assert w.with_votes(predicted=np.full(200, NO_CLASS)).sample is None


def test_skipped_draws_widen_the_interval_by_their_share():
    w = world()
    skipped = [w.audit[0]._replace(item_id=int(item), answer=None) for item in w.votes.pool[:10]]
    plain, wider = w.estimate, replace(w, audit=w.audit + skipped).estimate
    assert wider.estimate == pytest.approx(plain.estimate)
    assert wider.low == pytest.approx(0.75 * plain.low)
    assert wider.high == pytest.approx(0.75 * plain.high + 0.25)


def test_rows_added_after_the_draws_are_not_vouched_for():
    w = world()
    grown = w.with_votes(pool=np.concatenate([w.votes.pool[:1000], 2200 + np.arange(1000)]))
    assert grown.sample.unknown == pytest.approx(0.5)
    assert grown.estimate.low < 0.5
    # One draw since, which fell on an old row, mends little.
    late = Draw(0, w.audit[0].item_id, 1 / 3000, 3000, 3200, 0, answer=w.audit[0].answer)
    assert replace(grown, audit=[*w.audit[1:], late]).sample.draws < 5
    renewed = [draw._replace(item_count=3200, population=3000) for draw in w.audit]
    assert replace(grown, audit=renewed).sample.draws == pytest.approx(30)


def test_copies_count_as_often_as_they_occur():
    w = world()
    copies = np.where(w.votes.pool_confidence < 0.85, 50, 1)
    heavy = w.with_votes(pool_copies=copies)
    expected = np.average(w.votes.pool_confidence, weights=copies)
    assert heavy.estimate.estimate == pytest.approx(expected, abs=0.02)
    assert expected < w.estimate.estimate - 0.05


def test_the_first_blind_answer_counts():
    w = world(ease=1)
    agreeing = np.where(w.audited, w.votes.predicted, w.votes.labels)
    assert (agreeing != w.votes.labels).sum() >= 3
    rechecked = w.with_votes(labels=agreeing)
    assert np.array_equal(rechecked.sample.labels, w.votes.labels)
    flattered = rechecked.with_votes(
        confidence=w.votes.confidence**0.1, pool_confidence=w.votes.pool_confidence**0.1
    )
    first = (w.votes.predicted == w.votes.labels)[w.audited].mean()
    assert flattered.estimate.estimate == pytest.approx(first, abs=0.06)


def test_a_committee_that_always_says_one_class_only_equals_the_baseline():
    w = world()
    same = w.with_votes(pool_ranking=np.zeros((2000, 1), int))
    assert estimate_baseline(same.sample, 0.9, 2) == pytest.approx(0.9)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_baseline_is_the_commonest_share_of_the_pool(classes):
    w = world(classes=classes)
    baseline = estimate_baseline(w.sample, w.estimate.estimate, classes)
    assert baseline == pytest.approx(np.bincount(w.truth).max() / 2000, abs=0.02)


def test_wilson_agrees_with_a_worked_example():
    assert wilson(0.9, 30) == pytest.approx((0.7438, 0.9654), abs=1e-4)


@given(worlds)
def test_pool_means_add_up(w):
    weights = pool_weights(w.sample)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    part = np.random.default_rng(0).random(len(weights))
    means = [pool_mean(w.sample, values, (-1, 1)) for values in (part, -part / 2, part / 2)]
    assert means[0].estimate + means[1].estimate == pytest.approx(means[2].estimate)
    assert all(low <= mean <= high for mean, low, high in means)


def test_a_pool_mean_corrects_for_which_items_were_queried():
    errors, covered = [], []
    for w in map(world, range(40)):
        mean, low, high = pool_mean(w.sample, 1.0 * (w.votes.predicted == w.votes.labels))
        errors.append(mean - w.accuracy)
        covered.append(low <= w.accuracy <= high)
    assert abs(np.mean(errors)) < 0.025
    assert np.mean(covered) >= 0.9


def test_a_pool_mean_needs_a_value_on_an_audit_item():
    w = world()
    assert pool_mean(w.sample, np.where(w.audited, np.nan, 1.0)) is None
    assert pool_mean(w.sample, np.where(w.audited, 0.3, np.nan)).estimate == pytest.approx(0.3)


@pytest.fixture
def imported(tmp_path):
    """Imported labels from the clear parts of two overlapping classes, and an audit of the rest."""
    frame = blobs(600, spread=3, classes=2)
    clear = frame["across"].where(frame["label"] == "class 0", -frame["across"]) > 4.5
    source = frame.assign(label=frame["label"].where(clear))
    with Session.create(tmp_path / "s.qbc", source, label_column="label") as session:
        session.retrain()
        assert session.accuracy() is None
        session.audit(50)
        for _ in range(50):
            item = session.next()
            session.label(item, frame["label"][item.row])
        session.retrain()
        yield session, frame


def test_easy_imported_labels_do_not_flatter_a_session(imported):
    session, frame = imported
    pool = session.view.snapshot().given.pool
    truth = (session.predict(frame) == frame["label"])[pool].mean()
    estimate, low, high = session.accuracy()
    assert low <= truth <= high
    assert estimate == pytest.approx(truth, abs=0.12)


def test_giving_in_to_the_committee_on_a_second_look_does_not_raise_the_figure(imported):
    session, _ = imported
    before = session.accuracy().estimate
    doubted = session.browse.doubtful(200)
    assert len(doubted) >= 8
    for item in doubted:
        session.label(item, next(name for name in session.classes if name != item.label))
    session.retrain()
    assert session.accuracy().estimate < before + 0.05


@pytest.mark.parametrize("seed", range(4))
def test_rounding_does_not_narrow_the_interval_of_a_perfect_score(seed):
    sample = world(seed).sample
    exact, rounded = (pool_mean(sample, np.full(200, value)) for value in (1, 1 - 1e-12))
    assert rounded.low == pytest.approx(exact.low)
    assert exact.low < 0.95
