"""The active-learning experiment of Jiang, Liu, Fu and Wu (2017).

Five bagged trees start from 10 random labels, and each step labels the best of 200 random
candidates. A run's split, first labels and seeds are the same for all six strategies.
"""

import json
import warnings
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sklearn
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

import qbc_plugin as qbc
from benchmarks import common

STRATEGIES = {
    "Random": None,
    "Entropy-Label": qbc.vote_entropy_sampling,
    "Logistic-Label": partial(qbc.logistic_disagreement_sampling, output="label"),
    "KLDiv-Prob": qbc.kl_divergence_sampling,
    "JSDiv-Prob": qbc.js_divergence_sampling,
    "Logistic-Prob": partial(qbc.logistic_disagreement_sampling, output="proba"),
}
CLAIMS = [
    *((name, "Random") for name in list(STRATEGIES)[1:]),
    ("Logistic-Label", "Entropy-Label"),
    ("Logistic-Prob", "KLDiv-Prob"),
    ("Logistic-Prob", "JSDiv-Prob"),
]
MEMBERS, FIRST_LABELS, CANDIDATES, EVERY, MOST_TEST_ROWS = 5, 10, 200, 10, 2000


def bag(trees, X, y, rng):
    """Refit in place: BaggingClassifier's checks would take several times as long as the fits."""
    for tree, rows in zip(trees, rng.integers(len(y), size=(MEMBERS, len(y))), strict=True):
        tree.fit(X[rows], y[rows], check_input=False)


def curve(X, y, strategy, labels, leaf, seed):
    """Test accuracy, in percent, at every tenth label."""
    rng = np.random.default_rng(seed)
    test, pool = np.split(rng.permutation(len(y)), [min(len(y) // 3, MOST_TEST_ROWS)])
    known, pool = pool[:FIRST_LABELS], pool[FIRST_LABELS:]
    splits = np.random.RandomState(seed)
    trees = [
        DecisionTreeClassifier(min_samples_leaf=leaf, random_state=splits) for _ in range(MEMBERS)
    ]
    accuracies = []
    while len(known) <= labels:
        checkpoint = len(known) % EVERY == 0
        if strategy or checkpoint:
            bag(trees, X[known], y[known], np.random.default_rng([seed, len(known)]))
        if checkpoint:
            members = qbc.members_of(trees)
            predicted = members.classes[members.mean(X[test]).argmax(axis=1)]
            accuracies.append(100 * np.mean(predicted == y[test]))
        candidates = rng.choice(len(pool), min(CANDIDATES, len(pool)), replace=False)
        pick = candidates[strategy(trees, X[pool[candidates]])[0][0] if strategy else 0]
        known, pool = np.append(known, pool[pick]), np.delete(pool, pick)
    return accuracies


def run(X, y, labels, leaf, seed):
    with (
        # There are over a million tiny fits, and checking their input would triple the time.
        sklearn.config_context(skip_parameter_validation=True),
        patch("sklearn.tree._classes.check_classification_targets", lambda y: None),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "The committee's members")  # ten labels can give stumps
        return [curve(X, y, strategy, labels, leaf, seed) for strategy in STRATEGIES.values()]


def curves(options, name, runs, labels, leaf):
    """Shape (runs, strategies, checkpoints). Finished runs are kept, so a restart resumes."""
    path = options.cache / f"{name}-{labels}-labels-leaf-{leaf}.json"
    done = json.loads(path.read_text()) if path.exists() else []
    frame, classes = common.load(options.data, name)
    X, y = common.encode(frame), np.unique(classes, return_inverse=True)[1]
    jobs = (delayed(run)(X, y, labels, leaf, seed) for seed in range(len(done), runs))
    for result in Parallel(options.jobs, return_as="generator")(jobs):
        done.append(result)
        path.write_text(json.dumps(done))
    return np.array(done[:runs])


def interval(values, sign=""):
    mean, half = common.mean_interval(values)
    return f"{mean:{sign}.1f} ± {half:.1f}"


def gap(scores, first, second):
    names = list(STRATEGIES)
    return scores[..., names.index(first)] - scores[..., names.index(second)]


def tally(gaps):
    """Tables won, tied and lost, by the paired 95% interval on each."""
    verdicts = [
        np.sign(mean) * (abs(mean) > half) for mean, half in map(common.mean_interval, gaps)
    ]
    return "/".join(str(verdicts.count(verdict)) for verdict in (1, 0, -1))


def report(pendigits, tables, binary):
    rows = [
        [f"pendigits, leaf {leaf}", *map(interval, runs.mean(axis=2).T)]
        for leaf, runs in pendigits.items()
    ]
    rows += [
        [name, *map(interval, scores.T)] for name, scores in zip(common.TABLES, tables, strict=True)
    ]
    rows.append(["mean of the tables", *(f"{mean:.1f}" for mean in tables.mean(axis=(0, 1)))])
    common.print_table(["mean accuracy, %", *STRATEGIES], rows)
    header = ["difference, points", *(f"pendigits, leaf {leaf}" for leaf in pendigits)]
    header += [
        f"{binary.sum()} two-class tables",
        "won/tied/lost",
        f"{(~binary).sum()} many-class tables",
        "won/tied/lost",
    ]
    rows = []
    for pair in CLAIMS:
        row = [
            " − ".join(pair),
            *(interval(gap(runs.mean(axis=2), *pair), "+") for runs in pendigits.values()),
        ]
        for gaps in (gap(tables[binary], *pair), gap(tables[~binary], *pair)):
            row += [interval(gaps.mean(axis=1), "+"), tally(gaps)]
        rows.append(row)
    common.print_table(header, rows)


def plot(pendigits):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, len(pendigits), sharey=True)
    for axes, (leaf, runs) in zip(panels, pendigits.items(), strict=True):
        labels = EVERY * np.arange(1, runs.shape[2] + 1)
        for name, accuracies in zip(STRATEGIES, runs.transpose(1, 2, 0), strict=True):
            mean, half = np.transpose([common.mean_interval(values) for values in accuracies])
            axes.plot(labels, mean, "--" if name.endswith("Label") else "-", label=name)
            axes.fill_between(labels, mean - half, mean + half, alpha=0.15)
        axes.set(xlabel="labels", title=f"pendigits, leaf size {leaf}, {len(runs)} runs")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("test accuracy, %")
    panels[0].legend(frameon=False)
    common.IMAGES.mkdir(parents=True, exist_ok=True)
    figure.savefig(common.IMAGES / "paper-active-learning.png", dpi=90)


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--cache", type=Path, default=Path("build/paper-active-learning"))
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    pendigits = {3: curves(options, "pendigits", runs=100, labels=150, leaf=3)}
    tables = np.array([curves(options, name, 10, labels=100, leaf=3) for name in common.TABLES])
    pendigits[1] = curves(options, "pendigits", runs=30, labels=150, leaf=1)
    binary = np.array([len(set(common.load(options.data, name)[1])) == 2 for name in common.TABLES])
    report(pendigits, tables.mean(axis=3), binary)
    plot(pendigits)


if __name__ == "__main__":
    main()
