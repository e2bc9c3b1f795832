"""How few labels the default committee needs, beside an expert's set-up in two libraries."""

import json
import warnings
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import (
    IMAGES,
    OTHER_TABLES,
    TABLES,
    TEXTS,
    TUNING_TABLES,
    cases_of,
    mean_interval,
    parser,
    print_table,
    read,
)
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.simulation.replay import replaying

BATCH, LATER_BATCH = 10, 25  # labels between rounds, up to 200 and from there


class WithoutClassNames(CommitteeLearner):
    def fit(self, given):
        return super().fit(replace(given, class_texts=()))


def session(frame, case, checkpoints, learner=CommitteeLearner, **options):
    """A real session, as a method like the peers. It reads the rows as qbc imported them."""
    with TemporaryDirectory() as folder, replaying(case, Path(folder) / "run.qbc") as replay:
        replay.session.make_learner = partial(learner, **options)
        replay.session.retrain()
        for labels in checkpoints:
            replay.label_up_to(labels)
            replay.session.retrain()
            yield replay.asked, replay.predict_held_out()


METHODS = {
    "modAL, random order": partial(peers.modal, at_random=True),
    "modAL": peers.modal,
    "scikit-activeml": peers.skactiveml,
    "random order": partial(session, strategy="random"),
    "qbc": session,
    "unpruned": partial(session, prune=False),
    "no names": partial(session, learner=WithoutClassNames),
}
PEERS = ["modAL", "scikit-activeml"]
COMPARED = ["modAL, random order", "modAL", "random order", "qbc"]
NOISY = ["adult", "credit-a", "phoneme", "pima", "spambase", "vote", "breast-w"]
# Each part's data sets, methods and budget.
PARTS = {
    "tables": (TABLES, [*COMPARED, "scikit-activeml", "unpruned"], 200),
    "text": (TEXTS, [*COMPARED, "no names"], 200),
    "long": (["banking77"], ["modAL", "qbc"], 1500),
}


def curve(method, frame, labels, case, budget):
    """One run's figures at each checkpoint."""
    names = np.array([name for name, _ in case.classes])
    # The peers read the file themselves, so check that a row's number means the same to both.
    assert (names[case.test_truth] == labels[case.test_rows]).all()
    counts = [*range(BATCH, 200, BATCH), *range(200, budget + 1, LATER_BATCH)]
    checkpoints = [count for count in counts if count <= min(budget, case.item_count)]
    for asked, predicted in METHODS[method](frame, case, checkpoints):
        yield {
            "labels": len(asked),
            "accuracy": 100 * float(np.mean(predicted == case.test_truth)),
            "classes_found": len(np.unique(case.truth[asked])),
        }


def run(options, part):
    """Every checkpoint of every run, as rows. Runs already in ``--keep`` are not repeated."""
    names, methods, budget = PARTS[part]
    seeds, rows = range(options.seeds), []
    for name in (name for name in names if name in (options.sets or names)):
        frame, labels = read(options.data, name)
        cases = cache(partial(cases_of, options.data, name, seeds))
        for method, seed in product([m for m in methods if m in options.methods], seeds):
            saved = options.keep and options.keep / f"{method}-{name}-{budget}-{seed}.json"
            if saved and saved.exists():
                points = json.loads(saved.read_text())
            else:
                points = [*curve(method, frame, labels, cases()[seed], budget)]
                if saved:
                    saved.write_text(json.dumps(points))
            run_of = {"method": method, "data": name, "seed": seed}
            rows += [run_of | {"step": step} | point for step, point in enumerate(points)]
    return pd.DataFrame(rows)


def curve_scores(runs):
    return runs.pivot_table("accuracy", ["data", "seed"], "method", sort=False)


def gain(scores, method, over):
    """The mean paired difference, with its 95% interval over the seeds."""
    mean, half = mean_interval((scores[method] - scores[over]).groupby("seed").mean())
    return f"{mean:+.1f} ± {half:.1f}"


def print_scores(runs, groups):
    scores = curve_scores(runs)
    rows = []
    for title, names in ({name: [name] for name in runs["data"].unique()} | groups).items():
        if len(some := scores[scores.index.isin(names, level="data")]):
            rows.append([title, *some.mean().round(1), gain(some, "qbc", "modAL")])
    print_table(["data", *scores, "qbc − modAL"], rows)


def labels_to_reach(runs, peer):
    """Where our mean accuracy, joined by straight lines, first is the peer's at the last."""
    curves = runs.pivot_table("accuracy", "step", "method")
    ours, wanted = curves["qbc"].to_numpy(), curves[peer].iloc[-1]
    if ours.max() < wanted:
        return "not by 200"
    end = np.argmax(ours >= wanted)
    steps = np.arange(max(end - 1, 0), end + 1)
    return round(np.interp(wanted, ours[steps], BATCH * (steps + 1)))


def report_tables(runs):
    print_scores(runs, {"the 14": TUNING_TABLES, "the other 6": OTHER_TABLES, "noisy": NOISY})
    tuning = runs[runs["data"].isin(TUNING_TABLES)]
    scores = curve_scores(tuning)
    rows = []
    for peer in (peer for peer in PEERS if peer in scores):
        gains = (scores["qbc"] - scores[peer]).groupby("data").mean()
        worst = f"{gains.min():+.1f} ({gains.idxmin()})"
        reach = labels_to_reach(tuning, peer)
        rows.append([peer, gain(scores, "qbc", peer), f"{gains.median():+.1f}", worst, reach])
    print_table(["over the 14", "mean", "median", "worst", "labels to match its 200"], rows)
    if "unpruned" in scores:
        print("Pruned less unpruned:", gain(scores, "qbc", "unpruned"))
    print("At 200 labels:", tuning[tuning["step"] == 19].groupby("method")["accuracy"].mean())
    plot(tuning, "14 tables", COMPARED, "curves-tables.png")


def report_text(runs):
    print_scores(runs, {"mean": TEXTS})
    scores = curve_scores(runs)
    ours = [method for method in scores if method in ("qbc", "no names")]
    rows = [[p, *(gain(scores, m, p) for m in ours)] for p in PEERS if p in scores]
    print_table(["over", *ours], rows)
    plot(runs, "4 text sets", [*COMPARED, "no names"], "curves-text.png")


def report_long(runs):
    some = runs[runs["labels"].isin([100, 200, 500, 1000, 1500])]
    for figure in ("accuracy", "classes_found"):
        means = some.pivot_table(figure, "method", "labels", sort=False).round(1)
        print_table([figure, *means], means.itertuples())


def plot(runs, title, methods, name):
    from matplotlib.figure import Figure

    curves = runs.pivot_table("accuracy", "step", "method")
    methods = [method for method in methods if method in curves]
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="labels", ylabel="mean held-out accuracy, %")
    axes.plot(BATCH * (np.array(curves.index) + 1), curves[methods], label=methods)
    axes.legend(frameon=False)
    IMAGES.mkdir(parents=True, exist_ok=True)
    figure.savefig(IMAGES / name, dpi=100)


REPORTS = {
    "tables": report_tables,
    "text": report_text,
    "long": report_long,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--seeds", type=int, default=5)
    arguments.add_argument("--keep", type=Path, help="a folder for finished runs, to resume from")
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments.add_argument("--sets", nargs="+", help="only these, with no summary and no picture")
    options = arguments.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")  # 77 classes, few labels
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        runs = run(options, part)
        if len(runs) and {"qbc", "modAL"} <= set(options.methods):
            print_scores(runs, {}) if options.sets else REPORTS[part](runs)


if __name__ == "__main__":
    main()
