"""Rozmus's two experiments on satimage: features per tree, and the number of trees."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.common import IMAGES, load, parser, print_table
from qbc_reporting import bias_variance
from qbc_reporting.subspaces import MEMBER_COUNTS, subspace_votes

FEATURES = range(5, 35)
HALF = 18  # the paper does not say how many features its second experiment used
# With one label per item, Kong and Dietterich's and Tibshirani's terms equal Domingos's.
LINES = {
    "general": ("General", "-o"),
    "domingos": ("Domingos = Tibshirani = Kong and Dietterich", "--x"),
    "kohavi_wolpert": ("Kohavi and Wolpert", "-s"),
    "breiman_1": ("Breiman I", "-^"),
    "breiman_2": ("Breiman II", "-v"),
}


def run(data, seed):
    (train, y), (test, truth) = load(data, "satimage-train"), load(data, "satimage-test")
    rng = np.random.default_rng(seed)
    votes = {n: subspace_votes(train, y.astype(int), test, n, rng) for n in FEATURES}
    truth = truth.astype(int)
    by_features = {n: bias_variance(cast, truth) for n, cast in votes.items()}
    by_members = {n: bias_variance(votes[HALF][:, :n], truth) for n in MEMBER_COUNTS}
    return pd.concat(by_features), pd.concat(by_members)


def plot(table, x_label, name):
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for axes, term in zip(figure.subplots(1, 2, sharey=True), ("bias", "variance"), strict=True):
        axes.plot(table.xs("general", level=1)["error"], ":k", label="Members' error")
        for definition, (label, style) in LINES.items():
            axes.plot(table.xs(definition, level=1)[term], style, label=label, ms=3, lw=1)
        axes.set(title=term.capitalize(), xlabel=x_label)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(IMAGES / name, dpi=80)


def show(table, heading, sizes):
    rows = []
    for size in sizes:
        terms = 100 * table.loc[size]
        pairs = (f"{terms.bias[name]:.1f}, {terms.variance[name]:.1f}" for name in LINES)
        rows.append([size, f"{terms.error['general']:.1f}", *pairs])
    print_table([heading, "error", *LINES], rows)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    by_features, by_members = run(arguments.data, arguments.seed)
    show(by_features, "features", FEATURES)
    show(by_members, "trees", MEMBER_COUNTS)
    IMAGES.mkdir(parents=True, exist_ok=True)
    plot(by_features, "features per tree (100 trees)", "satimage-features.png")
    plot(by_members, f"trees ({HALF} features each)", "satimage-members.png")
