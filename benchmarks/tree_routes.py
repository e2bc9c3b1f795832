"""Where bitsets find trees' leaves more quickly than scikit-learn's walk, in CPU time."""

from functools import partial

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from benchmarks import common
from qbc_plugin.bitsets import BitForest

LABELS, POOLS, CHUNK = (50, 200, 1000, 2000, 4000), (1024, 4096, 16_384, 65_536), 16_384


def gain(trees, pool):
    chunks = np.array_split(pool, -(-len(pool) // CHUNK))
    times = common.cpu_seconds({way: partial(way, trees, chunks) for way in (walk, bitsets)}, 3)
    return times[walk] / times[bitsets]


def walk(trees, chunks):
    return [tree.apply(chunk) for chunk in chunks for tree in trees]


def bitsets(trees, chunks):
    votes = [tree.value[:, 0].argmax(axis=1) for tree in trees]
    return [*map(BitForest(trees, [tree.feature for tree in trees], votes), chunks)]


def compare(features, labels):
    X, y = make_classification(70_000, features, n_informative=10, n_classes=5, random_state=0)
    forest = RandomForestClassifier(25, random_state=0).fit(X[-labels:], y[-labels:])
    trees = [each.tree_ for each in forest.estimators_]
    pools = (X[:rows].astype(np.float32) for rows in POOLS)
    nodes = np.mean([tree.node_count for tree in trees])
    return [features, f"{nodes:.0f}", *(f"{gain(trees, pool):.1f}×" for pool in pools)]


def main():
    common.parser(__doc__, data=False).parse_args()
    rows = [compare(features, labels) for features in (20, 200) for labels in LABELS]
    common.print_table(["features", "nodes in a tree", *(f"{n:,} rows" for n in POOLS)], rows)


if __name__ == "__main__":
    main()
