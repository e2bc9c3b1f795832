"""How few labels the default committee needs, beside an expert's set-up in two libraries."""

import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import replay
from benchmarks.common import (
    IMAGES,
    OTHER_TABLES,
    TABLES,
    TEXTS,
    TUNING_TABLES,
    mean_interval,
    parser,
    print_table,
)

METHODS = {
    "modAL": replay.replay_modal,
    "scikit-activeml": replay.replay_skactiveml,
    "qbc": replay.replay_ours,
    "unpruned": partial(replay.replay_ours, prune=False),
    "random order": partial(replay.replay_ours, strategy="random"),
    "trees": partial(replay.replay_ours, committee="trees"),
    "no names": partial(replay.replay_ours, names=False),
    "embed": partial(replay.replay_ours, embed=True),
    "embed, no names": partial(replay.replay_ours, embed=True, names=False),
}
PEERS = ["modAL", "scikit-activeml"]
TEXT_METHODS = [*PEERS, "qbc", "random order", "no names", "embed", "embed, no names"]
# Each part's data sets, methods and budget.
PARTS = {
    "tables": (TABLES, [*PEERS, "qbc", "unpruned", "random order", "trees"], 200),
    "text": (TEXTS, [*TEXT_METHODS, "unpruned"], 200),
    "screening": (["screening-kitchenham2010"], ["modAL", "qbc", "random order", "embed"], 200),
    "long": (["banking77"], ["modAL", "qbc", "embed"], 1500),
}


def run(options, part):
    """Every checkpoint of every run, as rows. Runs already in ``--keep`` are not repeated."""
    names, methods, budget = PARTS[part]
    rows = []
    for method in (m for m in methods if m in options.methods):
        for name in names:
            for seed in range(options.seeds):
                saved = options.keep and options.keep / f"{method}-{name}-{budget}-{seed}.json"
                if saved and saved.exists():
                    curve = json.loads(saved.read_text())
                else:
                    curve = METHODS[method](replay.split(options.data, name, seed), budget)
                if saved:
                    saved.write_text(json.dumps(curve))
                run_of = {"method": method, "data": name, "seed": seed}
                rows += [run_of | {"step": step} | point for step, point in enumerate(curve)]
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
        some = scores.loc[names]
        rows.append([title, *some.mean().round(1), gain(some, "qbc", "modAL")])
    print_table(["data", *scores, "qbc − modAL"], rows)


def labels_to_reach(runs, peer):
    """The first checkpoint at which our mean accuracy is the peer's at the last."""
    curves = runs.pivot_table("accuracy", "step", "method")
    reached = curves.index[curves["qbc"] >= curves[peer].iloc[-1]]
    return replay.BATCH * (reached[0] + 1) if len(reached) else "not by 200"


def report_tables(runs):
    print_scores(runs, {"the 14": TUNING_TABLES, "the other 6": OTHER_TABLES})
    tuning = runs[runs["data"].isin(TUNING_TABLES)]
    scores = curve_scores(tuning)
    rows = []
    for peer in PEERS:
        gains = (scores["qbc"] - scores[peer]).groupby("data").mean()
        worst = f"{gains.min():+.1f} ({gains.idxmin()})"
        reach = labels_to_reach(tuning, peer)
        rows.append([peer, gain(scores, "qbc", peer), f"{gains.median():+.1f}", worst, reach])
    print_table(["over the 14", "mean", "median", "worst", "labels to match its 200"], rows)
    print("Pruned less unpruned:", gain(scores, "qbc", "unpruned"))
    print("At 200 labels:", tuning[tuning["step"] == 19].groupby("method")["accuracy"].mean())
    plot(tuning, "14 tables", [*PEERS, "qbc", "random order", "trees"], "curves-tables.png")


def report_text(runs):
    print_scores(runs, {"mean": TEXTS})
    scores = curve_scores(runs)
    ours = [method for method in scores if method not in PEERS]
    print_table(["over", *ours], [[p, *(gain(scores, m, p) for m in ours)] for p in PEERS])
    plot(runs, "4 text sets", ["modAL", "qbc", "no names", "embed"], "curves-text.png")


def report_screening(runs):
    last = runs[runs["step"] == 19].groupby("method", sort=False)[["rarest_found", "balanced"]]
    cells = last.agg(lambda values: "{:.1f} ± {:.1f}".format(*mean_interval(values)))
    print_table(["at 200 labels", "positives found", "balanced accuracy"], cells.itertuples())


def report_long(runs):
    some = runs[runs["labels"].isin([100, 200, 500, 1000, 1500])]
    for figure in ("accuracy", "classes_found"):
        means = some.pivot_table(figure, "method", "labels", sort=False).round(1)
        print_table([figure, *means], means.itertuples())


def plot(runs, title, methods, name):
    from matplotlib.figure import Figure

    curves = runs.pivot_table("accuracy", "step", "method")
    figure = Figure(figsize=(5.5, 3.4), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="labels", ylabel="mean held-out accuracy, %")
    axes.plot(replay.BATCH * (np.array(curves.index) + 1), curves[methods], label=methods)
    axes.legend(frameon=False)
    IMAGES.mkdir(parents=True, exist_ok=True)
    figure.savefig(IMAGES / name, dpi=100)


REPORTS = {
    "tables": report_tables,
    "text": report_text,
    "screening": report_screening,
    "long": report_long,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--seeds", type=int, default=5)
    arguments.add_argument("--keep", type=Path, help="a folder for finished runs, to resume from")
    arguments.add_argument(
        "--methods", nargs="+", choices=METHODS, default=METHODS, help="fill --keep with only these"
    )
    options = arguments.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")  # 77 classes, few labels
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        runs = run(options, part)
        if set(options.methods) == set(METHODS):
            REPORTS[part](runs)


if __name__ == "__main__":
    main()
