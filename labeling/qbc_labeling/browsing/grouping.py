"""Dividing rows into groups of like ones, without labels.

Each row is averaged with its nearest neighbours a few times, and k-means divides the results.
Averaging keeps what a neighbourhood shares, and drops what is peculiar to one row.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.model.space import FIT_ROWS
from qbc_labeling.model.views import DENSE_SHARE, Array, Views, sample_of, unit_rows
from qbc_plugin.arrays import Ints

Progress = Callable[[float], None]  # is told the share done, and may raise to stop the work

USUAL_MOST_GROUPS = 12  # a screenful
_NEIGHBOURS = 12
_AVERAGINGS = 4
_TEXT_AS_COLUMNS = 20  # beside a table, the text counts as much as so many of its columns
_TRIAL_ROWS = 1000
_CHUNK_ROWS = 1000


def divide(features: PoolFeatures, rows: Ints, count: int | None, progress: Progress) -> Ints:
    """A group's number for each row. Without ``count``, the rows decide how many there are.

    The groups are fitted on a sample, and any other row joins the one with the nearest centre.
    """
    sample = sample_of(len(rows), FIT_ROWS)
    others = np.setdiff1d(np.arange(len(rows)), sample)
    fitting = 2 * len(sample) / (2 * len(sample) + len(others))  # roughly its share of the time
    views = features.of(rows[sample])
    compared = coordinates(features, views)
    graph = _neighbour_graph(compared, lambda done: progress(done * fitting))
    points = _averaged(features, views, graph)
    found = _k_means(points, count or _clearest_count(points), starts=5)
    members = np.eye(found.max() + 1, dtype=np.float32)[found]
    centres = compared.T @ (members / members.sum(axis=0))
    groups = np.empty(len(rows), np.int64)
    groups[sample] = found
    for start in range(0, len(others), _CHUNK_ROWS):
        progress(fitting + (1 - fitting) * start / len(others))
        chunk = others[start : start + _CHUNK_ROWS]
        products = coordinates(features, features.of(rows[chunk])) @ centres
        groups[chunk] = np.argmax(products - (centres**2).sum(axis=0) / 2, axis=1)
    return groups


def coordinates(features: PoolFeatures, views: Views) -> sp.csr_array:
    """Those in which rows are compared: TF-IDF, embeddings and scaled columns, side by side."""
    parts = [*views.only(["ngrams", "meaning"]).matrices.values(), *_table(features, views)]
    return sp.hstack([sp.csr_array(part, dtype=np.float32) for part in parts], format="csr")


def _table(features: PoolFeatures, views: Views) -> list[Array]:
    space = features.space
    if not space.table:
        return []
    # At full weight, one stray yes-or-no column would decide the groups of a file of texts.
    columns = len(space.numeric) + len(space.levels)
    share = columns / (columns + _TEXT_AS_COLUMNS) if space.text else 1
    return [views.matrices["blend"] * share**0.5]


def _neighbour_graph(rows: sp.csr_array, progress: Progress) -> sp.csr_array:
    """The operator that averages over a row's nearest rows, and those to which it is nearest."""
    size = rows.shape[0]
    count = min(_NEIGHBOURS, int(size**0.5))
    is_dense = np.bincount(rows.indices, minlength=rows.shape[1]) > DENSE_SHARE * size
    dense, sparse = rows[:, is_dense].toarray(), rows[:, ~is_dense]
    halves = rows.power(2).sum(axis=1) / 2
    nearest = np.empty((size, count), np.int64)
    for start in range(0, size, _CHUNK_ROWS):
        progress(start / size)
        chunk = slice(start, start + _CHUNK_ROWS)
        products = dense[chunk] @ dense.T + (sparse[chunk] @ sparse.T).toarray()
        nearest[chunk] = np.argpartition(halves - products, count - 1, axis=1)[:, :count]
    ends = np.arange(0, nearest.size + 1, count)
    links = sp.csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), ends), (size, size))
    links = links + links.T
    return sp.csr_array(sp.diags_array(1 / links.sum(axis=1)) @ links)


def _averaged(features: PoolFeatures, views: Views, graph: sp.csr_array) -> Array:
    def average(points: Array) -> Array:
        mean = points
        for _ in range(_AVERAGINGS):
            mean = graph @ mean
        return np.asarray(mean + 0.01 * points)  # so that close neighbours can still be split

    # Latent topics stand in for the n-grams here, whose averages would fill the memory.
    texts = [unit_rows(average(m)) for m in views.only(["topics", "meaning"]).matrices.values()]
    return np.hstack([*texts, *map(average, _table(features, views))])


def _clearest_count(points: Array) -> int:
    """The most groups with nearly the best silhouette: merging is easier than splitting."""
    points = points[sample_of(len(points), _TRIAL_ROWS)]
    most = min(USUAL_MOST_GROUPS, int(len(points) ** 0.5))
    trials = {count: _k_means(points, count, starts=2) for count in range(2, most + 1)}
    scores = {n: silhouette_score(points, found) for n, found in trials.items() if found.any()}
    enough = 0.9 * max(scores.values(), default=0)
    return max((count for count, score in scores.items() if score >= enough), default=1)


def _k_means(points: Array, count: int, starts: int) -> Any:
    """Groups numbered from 0 without gaps. Rows that cannot be told apart make fewer."""
    count = min(count, len(np.unique(points.round(4), axis=0)))
    found = KMeans(count, n_init=starts, random_state=0).fit_predict(points.astype(float))
    return np.unique(found, return_inverse=True)[1]
