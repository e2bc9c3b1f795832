"""All seven decompositions against mlxtend's one, on the same ready predictions."""

import numpy as np
from mlxtend.evaluate import bias_variance_decomp

from benchmarks.common import median_seconds, parser, print_table
from qbc_reporting import bias_variance

ITEMS, MEMBERS = 100_000, 100


class Replay:
    """An estimator that learns nothing, and hands mlxtend one member's votes after another."""

    def __init__(self, votes_by_member):
        self.votes = iter(votes_by_member)

    def fit(self, X, y):
        return self

    def predict(self, X):
        return next(self.votes)


def mlxtend_terms(votes_by_member, y):
    """Error, bias and variance. One training row, so that its resampling costs nothing."""
    one_row = np.zeros((1, 1)), np.zeros(1)
    replay = Replay(votes_by_member)
    return bias_variance_decomp(replay, *one_row, y, y, num_rounds=len(votes_by_member))


def measure(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=ITEMS)
    right = rng.random((ITEMS, MEMBERS)) < rng.random((ITEMS, 1))
    votes = np.where(right, y[:, None], rng.integers(classes, size=(ITEMS, MEMBERS)))
    by_member = np.ascontiguousarray(votes.T)  # each side gets the layout that it wants
    general = bias_variance(votes, y).loc["general", ["error", "bias", "variance"]]
    gap = np.abs(general.to_numpy() - mlxtend_terms(by_member, y)).max()
    ours = median_seconds(lambda: bias_variance(votes, y), 3)
    theirs = median_seconds(lambda: mlxtend_terms(by_member, y), 3)
    return classes, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", f"{gap:.0e}"


if __name__ == "__main__":
    parser(__doc__, data=False).parse_args()
    header = ["classes", "qbc, all seven (s)", "mlxtend, one (s)", "ratio", "largest difference"]
    print_table(header, [measure(classes) for classes in (2, 10, 77, 1000)])
