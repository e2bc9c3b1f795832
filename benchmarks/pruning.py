"""Test error against committee size for every pruning method, by the paper's protocol."""

from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

from benchmarks.bagged_trees import MEMBERS, splits
from benchmarks.common import IMAGES, TABLES, mean_interval, parser, print_table
from qbc_pruning import order_members

KEPT = 21
SIZES = [5, 11, KEPT, 41]
FULL, BAGGING, REDUCE = "all 101", "bagging order", "Reduce-Error"
BLIND, INFORMED = "EAP_Log, no label", "EAP_Log, validation errors"
SUPERVISED = {
    "EAP_01": "eap_01",
    REDUCE: "reduce_error",
    "Complementarity": "complementarity",
    "Margin Distance": "margin_distance",
}


def error_curve(votes, y, order, weights=None):
    """Test error in % after each member. A tie costs what settling it by lot would."""
    totals, rows, errors = np.zeros((max(votes.max(), y.max()) + 1, len(y))), np.arange(len(y)), []
    for step, member in enumerate(order):
        totals[votes[:, member], rows] += 1 if weights is None else weights[step]
        leaders = totals == totals.max(axis=0)
        errors.append(100 - 100 * np.mean(leaders[y, rows] / leaders.sum(axis=0)))
    return np.array(errors)


def run_split(split):
    """The error curve of each method and variant."""
    (_, X, X_test), (_, y, y_test) = split.X, split.y
    votes, test = split.votes(X), split.votes(X_test)
    blind, informed = order_members(votes, features=X), order_members(votes, y)
    orders = {BAGGING: range(MEMBERS), BLIND: blind.order, INFORMED: informed.order}
    orders |= {name: order_members(votes, y, method=way).order for name, way in SUPERVISED.items()}
    curves = {name: error_curve(test, y_test, order) for name, order in orders.items()}

    variants = {
        f"{BLIND}, from the votes alone": {},
        f"{INFORMED}, Theorem 2": {"y": y, "ambiguity": "theorem_2"},
    }
    for name, options in variants.items():
        order = order_members(votes, size=max(SIZES), **options).order
        curves[name] = error_curve(test, y_test, order)
    for name, ordering in (BLIND, blind), (INFORMED, informed):
        curve = curves[f"{name}, weighted"] = np.full(max(SIZES), np.nan)
        for size in SIZES:
            kept = ordering.order[:size]
            again = order_members(votes[:, kept], errors=ordering.errors[kept], weighted=True)
            curve[size - 1] = error_curve(test, y_test, kept[again.order], again.weights)[-1]
    curves[FULL] = np.full(MEMBERS, curves[BAGGING][-1])
    return curves


def paired(ours, theirs):
    """The mean difference with its 95% intervals, and wins/ties/losses. Shape (tables, splits)."""
    differences = ours - theirs
    mean, by_split = mean_interval(differences.mean(axis=0))
    by_table = mean_interval(differences.mean(axis=1))[1]
    clear = stats.ttest_1samp(differences, 0, axis=1).pvalue < 0.05
    wins, losses = (np.sum(clear & (side * differences.mean(axis=1) > 0)) for side in (-1, 1))
    record = f"{wins}/{len(differences) - wins - losses}/{losses}"
    return f"{mean:+.2f} ± {by_split:.2f} (± {by_table:.2f})", record


def report(curves, tables):
    means = {name: values.mean(axis=(0, 1)) for name, values in curves.items()}
    rows = [[name, *(f"{mean[size - 1]:.2f}" for size in SIZES)] for name, mean in means.items()]
    print_table(["members kept", *SIZES], rows)

    at = {name: values[:, :, KEPT - 1] for name, values in curves.items()}
    rivals = [FULL, BAGGING, *SUPERVISED]
    rows = [
        [rival, *paired(at[INFORMED], at[rival]), *paired(at[BLIND], at[rival])] for rival in rivals
    ]
    print_table(["against", INFORMED, "W/T/L", BLIND, "W/T/L"], rows)

    shown = [FULL, BAGGING, BLIND, INFORMED, *SUPERVISED]
    rows = [
        [table, *(f"{at[name][position].mean():.1f}" for name in shown)]
        for position, table in enumerate(tables)
    ]
    print_table(["table", *shown], rows)
    return {name: means[name] for name in shown}


def plot(means, path):
    figure, axes = plt.subplots(figsize=(7, 4), layout="constrained")
    sizes = np.arange(3, MEMBERS + 1, 2)
    for name, mean in means.items():
        style = {"color": "black", "linestyle": ":"} if name == FULL else {}
        width = 2.2 if name in (BLIND, INFORMED) else 1.1
        axes.plot(sizes, mean[sizes - 1], label=name, linewidth=width, **style)
    axes.set(xlabel="members kept", ylabel="test error, % (mean over tables)", xlim=(1, MEMBERS))
    axes.set_ylim(top=means[FULL][0] + 2)
    axes.legend(frameon=False, ncols=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def main():
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", default=TABLES)
    options.add_argument("--splits", type=int, default=30)
    options.add_argument("--first-seed", type=int, default=0, help="tuning used 100 to 109")
    options.add_argument("--cache", type=Path, help="a folder that keeps the fitted trees")
    options.add_argument("--plot", type=Path, default=IMAGES / "pruning.png")
    args = options.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.splits)
    results = defaultdict(list)
    for table in args.tables:
        for curves in map(run_split, splits(args.data, table, seeds, args.cache)):
            for name, curve in curves.items():
                results[name].append(curve)
    shape = (len(args.tables), args.splits, -1)
    curves = {name: np.reshape(values, shape) for name, values in results.items()}
    plot(report(curves, args.tables), args.plot)


if __name__ == "__main__":
    main()
