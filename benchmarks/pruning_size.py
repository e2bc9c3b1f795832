"""How many members size="auto" keeps with no label, and what that changes on new rows."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.bagged_trees import splits
from benchmarks.common import TABLES, parser, print_table
from qbc_pruning import order_members


def decisions(votes):
    return np.argmax([(votes == vote).sum(axis=1) for vote in range(votes.max() + 1)], axis=0)


def main():
    options = parser(__doc__)
    options.add_argument("--cache", type=Path, help="a folder that keeps the fitted trees")
    args = options.parse_args()
    results = defaultdict(list)
    for table in TABLES:
        for split in splits(args.data, table, range(30), args.cache):
            votes, test, y = split.votes(split.X[1]), split.votes(split.X[2]), split.y[2]
            full = decisions(test)
            for method in "eap_log", "bagging":
                kept = order_members(votes, size="auto", method=method).order
                small = decisions(test[:, kept])
                lost = np.mean(small != y) - np.mean(full != y)
                results[method].append([len(kept), 100 * np.mean(small != full), 100 * lost])
    print_table(
        ["method", "members kept", "test rows changed, %", "error added, points"],
        [[method, *np.mean(rows, axis=0).round(2)] for method, rows in results.items()],
    )


if __name__ == "__main__":
    main()
