import json
from dataclasses import replace

import numpy as np
import pytest

from qbc_labeling import Session
from qbc_labeling.estimates.advice import advise, halfway_votes
from qbc_labeling.estimates.figures import round_figures
from qbc_labeling.estimates.sample import audited_sample
from qbc_storage.records import Round
from tests.estimates.helpers import blobs, world


def figures(w, earlier=(), changed=0.0, classes=2):
    """``changed`` is the share of predictions that differed at half the labels, or None."""
    halfway = None
    if changed is not None:
        ranking = w.votes.pool_ranking.copy()
        ranking[: int(changed * len(ranking))] += 1
        halfway = replace(w.votes, pool_ranking=ranking)
    return round_figures(np.arange(max(classes, w.classes)), w.votes, w.audit, earlier, halfway)


def state(*args, **kwargs):
    return figures(*args, **kwargs)["advice"]["state"]


def past(labels, saved):
    return Round(1, 0, 0, 0, labels, 2200, saved, {})


def test_figures_are_plain_json():
    found = figures(world())
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    assert set(found["accuracy"]) == {"estimate", "low", "high"}


def test_without_an_audit_item_there_is_neither_accuracy_nor_advice():
    assert set(figures(replace(world(), audit=[]))) == {"disagreement"}


def test_it_says_stop_once_predictions_settle_even_if_errors_remain():
    assert state(world(ease=1), changed=0.2) == "go_on"
    assert state(world(ease=1), changed=0.002) == "stop"


@pytest.mark.parametrize(("baseline", "promised"), [(0.5, False), (0.25, True)])
def test_more_labels_are_said_to_help_only_if_it_beats_guessing(baseline, promised):
    w = world()
    found = {"accuracy": {"estimate": 0.53}, "baseline": baseline, "gain": 0.1}
    advice = advise(2, 10, lambda: False, audited_sample(w.votes, w.audit), found, [])
    assert (advice.state, "should still help" in advice.text) == ("go_on", promised)


def test_a_single_round_says_stop_only_when_few_errors_are_left():
    assert state(world(), changed=None) == "go_on"
    assert state(world(ease=100), changed=None) == "stop"


def test_it_never_says_stop_while_a_declared_class_has_no_example():
    w = world(ease=100, queried=1000)
    assert state(w) == "stop"
    assert state(w, classes=3) == "go_on"


@pytest.mark.parametrize(("queried", "expected"), [(100, "go_on"), (400, "stop")])
def test_it_waits_for_a_few_examples_of_a_rare_class_but_not_for_ever(queried, expected):
    w = world(ease=100, queried=queried)
    w = w.with_votes(labels=np.append(w.votes.labels[1:], 2))
    assert state(w, classes=3) == expected


def test_it_does_not_judge_early_or_past_many_skips():
    assert state(world(ease=100, audited=5, queried=15)) == "unknown"
    assert state(world(ease=100, audited=1)) == "unknown"
    w = world(ease=100)
    skipped = [draw._replace(answer=None) for draw in w.audit[:15]]
    assert state(replace(w, audit=skipped + w.audit[15:])) == "unknown"


def test_one_quiet_round_does_not_stop_it_and_one_lively_round_does_not_restart_it():
    w = world(ease=1)
    quiet, lively = figures(w, changed=0.005), figures(w, changed=0.1)
    assert state(w, [past(n, lively) for n in (190, 195)], changed=0.005) == "go_on"
    assert state(w, [past(n, quiet) for n in range(170, 200, 6)], changed=0.1) == "stop"
    assert state(w, [past(100, lively)], changed=0.005) == "stop"


def test_a_stop_says_why_a_high_or_low_figure_may_mislead():
    w = world(ease=100)
    assert "you can stop" in figures(w)["advice"]["text"]
    few_draws = w.with_votes(pool_ranking=np.zeros((2000, 1), int))
    assert "may be mostly missed" in figures(few_draws)["advice"]["text"]
    lopsided = world(ease=100, audited=100).with_votes(pool_ranking=np.zeros((2000, 1), int))
    assert "rare classes" in figures(lopsided)["advice"]["text"]
    guessing = world(ease=0.001, audited=500)
    assert "better than guessing" in figures(guessing)["advice"]["text"]


def test_a_session_on_separate_classes_goes_from_too_early_to_stop(tmp_path):
    frame, states = blobs(400, spread=0.4), []
    classes = sorted(set(frame["label"]))
    with Session.create(tmp_path / "s.qbc", frame[["across", "up"]], classes=classes) as session:
        for _ in range(6):
            for _ in range(10):
                item = session.next()
                session.label(item, frame["label"][item.row])
            session.retrain()
            states.append(session.status().advice.state)
        with session.store.read() as tx:
            assert len(halfway_votes(tx, 60).items) == 30
            assert halfway_votes(tx, 10) is None
    assert (states[1], states[-1]) == ("unknown", "stop")


def test_a_second_look_finds_flipped_labels(tmp_path):
    frame = blobs(200, spread=0.7)
    flipped = np.arange(5, 200, 10)
    frame.loc[flipped, "label"] = np.roll(frame["label"], 67)[flipped]
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        session.retrain()
        assert np.isin([item.row for item in session.browse.doubtful(20)], flipped).mean() >= 0.8


@pytest.mark.parametrize(("queried", "expected"), [(30, "go_on"), (600, "stop")])
def test_the_same_small_gain_stops_a_long_session_and_not_a_short_one(queried, expected):
    w = world(ease=1, queried=queried)
    found = {"gain": 0.011, "baseline": 0.5, "accuracy": {"estimate": 0.9}}
    advice = advise(2, 20, lambda: False, audited_sample(w.votes, w.audit), found, [])
    assert advice.state == expected
