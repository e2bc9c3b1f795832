"""The report's figures on simulated sessions, against their values on the unlabelled rows."""

import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import TUNING_TABLES, cases_of, mean_interval, parser, print_table
from qbc_labeling.simulation.replay import replaying
from qbc_reporting import bias_variance, build_report

CHECKS = (150, 300)  # a report is made at each, and judged on twice as many labels
ROUNDS = (*range(10, 60, 10), *range(60, 150, 15), *range(150, 300, 30), *range(300, 601, 50))
TERMS = [
    ("general", "bias"), ("general", "variance"), ("domingos", "variance"),
    ("kohavi_wolpert", "bias"), ("kohavi_wolpert", "variance"), ("breiman_1", "bias"),
    ("breiman_1", "variance"), ("breiman_2", "bias"), ("breiman_2", "variance"),
]  # fmt: skip


def truth(replay, case):
    """What the report estimates, worked out from the labels that the session lacks."""
    fit = replay.session.view.current_round().fit
    committee, given = fit.committee, fit.given
    X, y = fit.features.of(given.pool), case.truth[given.pool]
    pool = bias_variance(committee, y, X=X, sample_weight=given.pool_copies, ties="share")
    seen = committee.evidence_
    held_out = np.ma.masked_array(committee.classes_[seen.votes], seen.votes < 0)
    plain = bias_variance(held_out, given.labels, member_weights=seen.weights, ties="share")
    predicted = committee.predict(X)
    sure, right = committee.predict_proba(X).max(axis=1) >= 0.9, predicted == y
    classes = len(case.classes)
    known = np.bincount(given.labels, np.bincount(case.originals)[given.items], classes)
    return {
        "pool": pool.to_dict("index"),
        "uncorrected": plain.to_dict("index"),
        "totals": np.bincount(case.truth, minlength=classes).tolist(),
        "predicted": (known + np.bincount(predicted, given.pool_copies, classes)).tolist(),
        "sure": np.average(right[sure], weights=given.pool_copies[sure]) if sure.any() else None,
    }


def run(case, path):
    accuracy, checks = {}, {}
    with replaying(case, path) as replay:
        replay.session.retrain()
        for labels in ROUNDS:
            replay.label_up_to(labels)
            replay.session.retrain()
            accuracy[labels] = float((replay.predict_held_out() == case.test_truth).mean())
            if labels in CHECKS:
                (report,) = build_report(path).to_dict()["sessions"]
                checks[labels] = {"report": report, **truth(replay, case)}
    # Two small tables run out of rows a little short of 600 labels.
    return [
        {"labels": labels, "gain": accuracy[2 * labels] - accuracy[labels], **check}
        for labels, check in checks.items()
    ]


def noisy_run(case, path):
    """The diagnosis where a tenth of the answers are wrong."""
    rng, classes = np.random.default_rng(case.settings.seed), len(case.classes)
    wrong = (case.truth + rng.integers(1, classes, len(case.truth))) % classes
    with replaying(case, path) as replay:
        replay.answers = np.where(rng.random(len(wrong)) < 0.1, wrong, case.truth)
        for labels in (0, *ROUNDS[: ROUNDS.index(CHECKS[-1]) + 1]):
            replay.label_up_to(labels)
            replay.session.retrain()
    return [{"report": build_report(path).to_dict()["sessions"][0]}]


def all_runs(run, data, names, seeds, cache):
    """Each table's runs are kept in ``cache``, so that a stopped benchmark goes on from there."""
    for name in names:
        files = {seed: cache / f"{run.__name__}-{name}-{seed}.json" for seed in seeds}
        if missing := [seed for seed, file in files.items() if not file.exists()]:
            for seed, case in zip(missing, cases_of(data, name, missing), strict=True):
                with TemporaryDirectory() as folder:
                    files[seed].write_text(json.dumps(run(case, Path(folder) / "run.qbc")))
        for file in files.values():
            yield from ({"table": name, **check} for check in json.loads(file.read_text()))


def covers(figure, value):
    return figure["low"] - 1e-9 <= value <= figure["high"] + 1e-9


def show_terms(runs):
    rows = []
    for name, term in TERMS:
        true, plain = (np.array([r[k][name][term] for r in runs]) for k in ("pool", "uncorrected"))
        said = [r["report"]["latest"]["decompositions"]["definitions"][name][term] for r in runs]
        # The median is the best constant there is, chosen knowing the answers.
        guesses = [figure["estimate"] for figure in said], np.median(true), plain
        misses = [f"{100 * np.abs(guess - true).mean():.1f}" for guess in guesses]
        covered = np.mean([*map(covers, said, true)])
        rows.append([f"{name} {term}", f"{100 * true.mean():.1f}", *misses, f"{covered:.0%}"])
    header = ["term", "true mean", "report", "best constant", "uncorrected", "interval covers"]
    print_table(header, rows)


def show_classes(runs):
    totals = pd.DataFrame(
        (abs(c["total"]["estimate"] - true), abs(plain - true), covers(c["total"], true))
        for r in runs
        for c, true, plain in zip(r["report"]["classes"], r["totals"], r["predicted"], strict=True)
    ).mean()
    sure = pd.DataFrame(
        (abs(level["accuracy"]["estimate"] - r["sure"]), covers(level["accuracy"], r["sure"]))
        for r in runs
        for level in r["report"]["latest"]["thresholds"]
        if level["confidence"] == 0.9 and level["accuracy"] and r["sure"] is not None
    ).mean()
    rows = [
        ["class totals (rows)", f"{totals[0]:.1f}", f"{totals[1]:.1f}", f"{totals[2]:.0%}"],
        ["accuracy at confidence 0.9 (points)", f"{100 * sure[0]:.1f}", "", f"{sure[1]:.0%}"],
    ]
    print_table(["figure", "report", "counting predictions", "interval covers"], rows)


def show_gains(runs):
    rows = []
    for labels in CHECKS:
        for helps, words in ((True, "will help"), (False, "won't"), (None, "can't tell")):
            gains = [
                100 * r["gain"]
                for r in runs
                if r["labels"] == labels and r["report"]["diagnosis"]["more_labels_help"] is helps
            ]
            if gains:
                mean, reach = mean_interval(gains)
                rows.append([labels, words, len(gains), f"{mean:.1f} ± {reach:.1f}"])
    print_table(["labels", "more labels", "runs", "gain from doubling (points)"], rows)


def show_actions(groups):
    actions = ["label", "fix_labels", "better_features", "export"]
    rows = [
        [name, *(sum(r["report"]["diagnosis"]["action"] == a for r in runs) for a in actions)]
        for name, runs in groups.items()
    ]
    print_table(["answers", *actions], rows)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options.add_argument("--cache", type=Path, help="a folder that keeps finished runs")
    options.add_argument("--sets", nargs="+", default=TUNING_TABLES)
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(exist_ok=True)
        runs = list(all_runs(run, arguments.data, arguments.sets, arguments.seeds, cache))
        noisy = list(
            all_runs(noisy_run, arguments.data, arguments.sets, arguments.seeds[:1], cache)
        )
    last = [r for r in runs if r["labels"] == CHECKS[-1]]
    show_terms(last)
    show_classes(last)
    show_gains(runs)
    show_actions({"right": last, "10% wrong": noisy})
