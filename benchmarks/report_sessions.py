"""Simulated sessions for the report's benchmark, and what is true of each.

The cause of a session's error is found by intervention, on held-out rows. Mending the wrong
answers removes one part ("noise"). Labeling the whole pool then removes another ("variance").
What stays is the third ("bias"), and the largest of the three is the cause.
"""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
from sklearn.metrics import confusion_matrix

from benchmarks.common import load
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.replay import replaying
from qbc_reporting import bias_variance
from qbc_reporting.analysis.per_class import THRESHOLDS

ROWS = 2250  # a third are held out
ROUNDS = (10, 20, 35, 60, 100, 150, 200, 250, 300)
WRONG_SHARE = 0.1
# By the kind of session: the conditions that it passes through, with their numbers of labels.
SESSIONS = {
    "clean": {60: "few labels", 300: "clean"},
    "noisy": {300: "noisy"},
    "starved": {300: "few features"},
    "coin": {150: "coin tosses"},
}


def runs_of(data, name, seed, committees, kinds, cache):
    """Each run's session file and truth. ``cache`` keeps both, so that they are made once."""
    cases, floors = {}, {}
    for committee in committees:
        for kind in kinds:
            file = cache / f"{name}-{seed}-{committee}-{kind}.json"
            if not file.exists():
                starved = kind == "starved"
                if starved not in cases:
                    cases[starved] = _case(data, name, seed, starved)
                floor = floors.setdefault((committee, starved), [])
                file.write_text(json.dumps([*_run(cases[starved], committee, kind, file, floor)]))
            for run in json.loads(file.read_text()):
                yield run | {"set": name, "seed": seed, "path": cache / run["file"]}


def _case(data, name, seed, starved):
    """A starved table keeps a sixth of its columns, and a starved text its last two words."""
    frame, labels = load(data, name, ROWS, seed)
    if starved and "text" in frame:
        frame["text"] = frame["text"].str.findall(r"\w+").str[-2:].str.join(" ")
    elif starved:
        varied = frame.loc[:, frame.nunique() > min(10, frame.nunique().median() - 1)]
        frame = varied.sample(max(2, frame.shape[1] // 6), axis=1, random_state=seed)
    plan = plan_import(frame.assign(label=labels), ImportOptions(label_column="label"))
    return make_cases(plan, [seed], ROWS)[0]


def _answers(truth, classes, kind, rng):
    if kind == "coin":
        return rng.choice(classes[:2], len(truth))
    other = np.searchsorted(classes, truth) + rng.integers(1, len(classes), len(truth))
    moved = rng.random(len(truth)) < WRONG_SHARE * (kind == "noisy")
    return np.where(moved, classes[other % len(classes)], truth)


def _run(case, committee, kind, file, floor):
    """``floor`` holds the error with every label, once some run has measured it."""
    rng, classes = (
        np.random.default_rng(case.settings.seed),
        np.union1d(case.truth, case.test_truth),
    )
    answers, test_answers = (_answers(t, classes, kind, rng) for t in (case.truth, case.test_truth))
    if kind == "coin":
        case = replace(case, classes=case.classes[:2])
    live = file.with_suffix(".live")
    live.unlink(missing_ok=True)
    with replaying(case, live, committee=committee) as replay:
        replay.answers = answers
        for labels in (0, *(n for n in ROUNDS if n <= max(SESSIONS[kind]))):
            replay.label_up_to(labels)
            replay.session.retrain()
            if condition := SESSIONS[kind].get(labels):
                saved = file.with_suffix(f".{labels}.qbc")
                with closing(sqlite3.connect(live)) as old, closing(sqlite3.connect(saved)) as new:
                    old.backup(new)
                run = {"file": saved.name, "condition": condition, "committee": committee}
                if kind != "coin":
                    run["parts"] = _parts(replay, case, test_answers, floor)
                yield run | _on_the_pool(replay, case)
    live.unlink()


def _parts(replay, case, test_answers, floor):
    result = replay.session.rounds.last
    given = result.fit.given
    learner = CommitteeLearner.like(result.fit.recipe, result.snapshot.pool)
    test = result.fit.features.space.transform(case.test_frame, case.test_vectors)

    def error_with(items, pool):
        drawn, copies = np.isin(items, given.items[given.audited]), np.ones(len(pool), int)
        mended = replace(given, items=items, labels=case.truth[items], audited=drawn)
        fit = learner.fit(replace(mended, pool=pool, pool_copies=copies, carried=pool[:0]))
        said = fit.classes[fit.outputs_on(test).argmax(axis=1)]
        return float(np.mean(said != case.test_truth))

    mended = seen = float(np.mean(replay.predict_held_out() != test_answers))
    if np.any(replay.answers != case.truth):
        mended = error_with(given.items, given.pool)
    if not floor:
        floor.append(error_with(np.unique(case.originals), given.pool[:0]))
    return {"noise": seen - mended, "variance": mended - floor[0], "bias": floor[0]}


def _on_the_pool(replay, case):
    """What the report estimates, worked out from the answers that the session lacks."""
    fit = replay.session.rounds.last.fit
    rows = np.flatnonzero(~np.isin(case.originals, fit.given.items))
    X, y = fit.features.of(case.originals[rows]), replay.answers[rows]
    predicted, confidence = fit.predict(case.originals[rows])
    labels = replay.answers[case.originals]  # a copy takes its original's label
    labels[rows], as_predicted = y, labels.copy()
    as_predicted[rows] = predicted
    ids = [stored.id for stored in replay.classes.active]
    return {
        "terms": bias_variance(fit.committee, y, X=X, ties="share").to_dict("index"),
        "totals": [int(np.sum(labels == k)) for k in ids],
        "predicted": [int(np.sum(as_predicted == k)) for k in ids],
        "confusion": confusion_matrix(y, predicted, labels=ids).tolist(),
        "right_above": {
            str(least): float(np.mean((predicted == y)[confidence >= least]))
            for least in (0.0, *THRESHOLDS)
            if np.any(confidence >= least)
        },
    }
