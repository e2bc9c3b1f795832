"""What each tuned part of the committee, the queue and the accuracy estimate is worth.

A part is switched off by giving its constant the value at which it does nothing. The committee's
and the estimate's parts are compared on the same labels, those that a real session chose, since
two sessions that ask for different items differ by more than most parts do. The queue's parts
need sessions of their own.
"""

import warnings
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import curves
from benchmarks.common import TABLES, TEXTS, cases_of, mean_interval, parser, print_table
from benchmarks.estimates import IMPORTED, import_skewed, slip
from qbc_labeling.estimates.accuracy import estimate_accuracy
from qbc_labeling.estimates.sample import audited_sample
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.model import default_members
from qbc_labeling.parallel import parallel_map
from qbc_labeling.simulation.replay import replaying

COMPARED = [30, 60, 120, 200]


def setting(name, value):
    return partial(patch, f"qbc_labeling.{name}", value)


def without_member(name, mixed=default_members.mixed):
    def others(views):
        return {each: model for each, model in mixed(views).items() if each != name}

    return setting("model.default_members.mixed", others)


ON_BOTH = {
    "weights pulled towards equal": setting("model.weighting._EVENNESS", 1e-3),
    "each member's own sharpness": setting("model.member._SHARPNESS", (7.0,)),
}
ON_TABLES = ON_BOTH | {
    "outliers clipped": setting("model.table_views._CLIP", np.inf),
    "metrics refitted without each fold": setting("model.kernel_models.FOLDS", 0),
}
TABLE_MEMBERS = [
    "extra trees", "additive", "linear", "gradient kernel", "within-class kernel", "clusters",
    "neighbours",
]  # fmt: skip
TEXT_MEMBERS = ["n-grams", "topics", "topic kernel", "n-grams and neighbours"]
QUEUE = {
    "varied batches": setting(
        "learners.batches.informative_order",
        lambda points, known, doubt, count: list(range(min(count, len(points)))),
    ),
}
ESTIMATE = ON_BOTH | {
    "chosen items count at all": setting("model.calibration._OTHERS_WORTH", 0),
    "a guess, if nothing was learned": setting("model.calibration._LUCKY_GAIN", -100),
    "chosen items are harder": setting("model.calibration._HARDNESS", 0),
    "the audit checks confidence": setting("estimates.accuracy._ESTIMATE_DOUBT", 1e-3),
    "an interval as wide as the audit's": setting("estimates.accuracy.TRUST", 1e6),
    "room for wrong answers": setting("estimates.accuracy._MOST_LABEL_NOISE", 0),
}


def committee(name, case):
    """Held-out accuracy, as a mean over a few numbers of labels."""
    parts, members = (ON_BOTH, TEXT_MEMBERS) if name in TEXTS else (ON_TABLES, TABLE_MEMBERS)
    parts = parts | {f"the member “{member}”": without_member(member) for member in members}
    with TemporaryDirectory() as folder, replaying(case, Path(folder) / "run.qbc") as replay:
        snapshots = []
        for labels in range(0, COMPARED[-1] + 1, 10):
            replay.label_up_to(labels)
            replay.session.retrain()
            if labels in COMPARED and labels < case.item_count:
                snapshots.append(replay.session.view.snapshot())
        shared = CommitteeLearner(snapshots[0].pool)
        for part, switched_off in ({None: nullcontext} | parts).items():
            # Clipping shapes the features, which a learner keeps from fit to fit.
            learner = CommitteeLearner(shared.pool) if part == "outliers clipped" else shared
            with switched_off():
                views = learner.features(False).space.transform(case.test_frame, None)
                fits = [learner.fit(snapshot.given) for snapshot in snapshots]
            right = [f.committee.predict(views) == case.test_truth for f in fits if f.votes]
            yield part, {"accuracy on text" if name in TEXTS else "accuracy": np.mean(right)}


def queue(name, case):
    checkpoints = range(10, min(200, case.item_count) + 1, 10)
    for part, switched_off in ({None: nullcontext} | QUEUE).items():
        with switched_off():
            right = [said == case.test_truth for _, said in curves.session(None, case, checkpoints)]
        yield part, {"curve score": np.mean(right)}


def estimate(name, case):
    most = min(200, 3 * case.item_count // 4)
    for condition in ("clean", "imported", "wrong"):
        rng = np.random.default_rng(case.settings.seed)
        with TemporaryDirectory() as folder, replaying(case, Path(folder) / "run.qbc") as replay:
            session, replay.answers, imported = replay.session, case.truth.copy(), 0
            if condition == "imported":
                imported = import_skewed(session, case, most * IMPORTED // 200, rng)
            for labels in [*range(imported, most, 20), most]:
                if condition == "wrong":
                    slip(replay, case, labels, rng)
                replay.label_up_to(labels - imported)
                session.retrain()
            snapshot, draws = session.view.snapshot(), session.view.draws()
            learner = CommitteeLearner(snapshot.pool)
            for part, switched_off in ({None: nullcontext} | ESTIMATE).items():
                with switched_off():
                    votes = learner.fit(snapshot.given).votes
                    found = estimate_accuracy(audited_sample(votes, draws), len(case.classes))
                right = votes.pool_ranking[:, 0] == case.truth[votes.pool]
                truth = np.average(right, weights=votes.pool_copies)
                figures = {
                    f"error, {condition}": abs(found.estimate - truth),
                    f"covered, {condition}": found.low <= truth <= found.high,
                }
                yield part, figures


PARTS = {"committee": committee, "queue": queue, "estimate": estimate}


def run(task):
    kind, name, case = task
    return [
        {"run": f"{name} {case.settings.seed}", "part": part or "", "measure": measure, "value": v}
        for part, figures in PARTS[kind](name, case)
        for measure, v in figures.items()
    ]


def show(results):
    """What switching each part off changes, in points, with a 95% interval over the runs."""
    frame = pd.DataFrame(results).astype({"value": float})
    values = 100 * frame.pivot_table("value", ["measure", "run"], "part", sort=False)
    measures = frame["measure"].unique()
    rows = [["(with every part)", *(f"{values.loc[m, ''].mean():.1f}" for m in measures)]]
    for part in values.columns.drop(""):
        changes = [(values.loc[m, part] - values.loc[m, ""]).dropna() for m in measures]
        cells = ["{:+.2f} ± {:.2f}".format(*mean_interval(c)) if len(c) else "" for c in changes]
        rows.append([part, *cells])
    print_table(["without", *measures], rows)


def main():
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--sets", nargs="+", default=TABLES + TEXTS)
    options.add_argument("--seeds", type=int, default=3)
    options.add_argument("--jobs", type=int, default=1)
    options = options.parse_args()
    warnings.simplefilter("ignore")
    # Not the seeds of the other benchmarks, whose figures must not be chosen for.
    seeds = range(100, 100 + options.seeds)
    for kind in options.parts:
        tasks = (
            (kind, name, case)
            for name in options.sets
            for case in cases_of(options.data, name, seeds)
        )
        show([row for rows in parallel_map(run, tasks, jobs=options.jobs) for row in rows])


if __name__ == "__main__":
    main()
