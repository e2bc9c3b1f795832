"""Each member's 0-1 error rate: given, measured on labels, or estimated from no label at all.

Dissent from the committee's own vote is a weak estimate, as it cannot see the mistakes that most
members share. Those mistakes tend to be isolated, so two smooth second opinions are drawn from the
committee's outputs on the *other* rows: the nearest neighbours', and a linear fit's.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from qbc_plugin.arrays import Floats
from qbc_plugin.errors import QbcError
from qbc_plugin.rows import as_batch, count_rows, pandas_if_frame
from qbc_plugin.tags.labels import checked_tags
from qbc_pruning.outputs import Outputs, has_gaps

_NEIGHBOURS = 7
_RIDGE = 0.05  # for each row, on standardised features
_OWN_SAY, _NEIGHBOURS_SAY, _LINEAR_SAY = 0.2, 0.45, 0.35
_SHARPNESS = 6  # a 60:40 blend counts as 92:8
_FEWEST_ROWS = 30
_BLOCK_ROWS = 1250  # opinions are formed within blocks, which keeps the cost linear in the rows
_WIDEST = 1000  # the linear fit is cubic in the columns
_MOST_CATEGORIES = 50  # a column with more values is taken for an id or for free text


def checked_errors(errors: ArrayLike, n_members: int) -> Floats:
    rates = np.array(errors, dtype=float)
    if rates.shape != (n_members,):
        raise QbcError(f"Give one error for each member: {n_members}, not shape {rates.shape}.")
    if len(unsound := rates[~((rates >= 0) & (rates <= 1))]):
        raise QbcError(f"Errors must be 0-1 error rates, between 0 and 1, not {unsound[0]}.")
    return rates


def read_truth(y: ArrayLike, outputs: Outputs) -> Floats:
    """Labels as one-hot columns, shape (classes, rows). No member is right on an unknown class."""
    n_rows, n_tags = outputs.shape[1], outputs.n_tags
    labels = np.asarray(y) if n_tags == 1 else checked_tags(y, n_rows // n_tags, n_tags).ravel()
    if not labels.ndim:
        raise QbcError(f"y must hold a label for each row, not {y!r}. Pass a size as size=.")
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise QbcError(f"Give one label for each row: {n_rows}, not shape {labels.shape}.")
    if has_gaps(labels):
        raise QbcError("Some labels are missing. Pass only the labelled rows, or leave out y.")
    truth = outputs.classes[:, None] == labels.ravel()
    if not truth.any():
        raise QbcError(
            f"No label, such as {labels.ravel()[:1].tolist()[0]!r}, is among the committee's "
            f"classes, such as {outputs.classes[:5].tolist()}. Write them as in training."
        )
    return np.asarray(truth, float)


def errors_against(outputs: Outputs, truth: Floats) -> Floats:
    """Each member's expected error, where ``truth`` gives each class's chance on each row."""
    return np.clip(outputs.mean_at_votes(1 - truth), 0, 1)


def estimated_errors(outputs: Outputs, consensus: Floats, rows: Any) -> Floats:
    """With no label. ``rows`` are the items, or None; each tag gets its own second opinions."""
    n_tags, truth = outputs.n_tags, np.empty(outputs.shape)
    features = numeric_features(rows, outputs.shape[1] // n_tags)
    for tag in range(n_tags):
        truth[:, tag::n_tags] = likely_truth(consensus[:, tag::n_tags], features)
    return errors_against(outputs, truth)


def likely_truth(consensus: Floats, features: Any) -> Floats:
    """Each class's chance on each row, from the committee's mean output, shape (classes, rows)."""
    blend, n_rows = consensus.T.astype(np.float32, order="C"), consensus.shape[1]
    if features is not None and n_rows >= _FEWEST_ROWS:
        shuffled = np.random.default_rng(0).permutation(n_rows)  # files are often sorted by class
        for rows in np.array_split(shuffled, -(-n_rows // _BLOCK_ROWS)):
            blend[rows] = _with_second_opinions(blend[rows], _standardised(features[rows]))
    sharp = np.ascontiguousarray(blend.T, float) ** _SHARPNESS
    return np.asarray(sharp / sharp.sum(axis=0))


def _with_second_opinions(own: Floats, features: Floats) -> Floats:
    opinions = (_NEIGHBOURS_SAY, _neighbours(own, features)), (_LINEAR_SAY, _linear(own, features))
    blend = _OWN_SAY * own + sum(say * _trust(view, own) * view for say, view in opinions)
    return np.asarray(blend)


def _trust(opinion: Floats, own: Floats) -> float:
    """Cohen's kappa with the committee, so that an opinion no better than chance has no say."""
    theirs, ours = opinion.argmax(axis=1), own.argmax(axis=1)
    chance = np.bincount(theirs, minlength=own.shape[1])[ours].mean() / len(own)
    return float(max((theirs == ours).mean() - chance, 0) / max(1 - chance, 1e-9))


def _standardised(features: Any) -> Floats:
    """Columns with mean 0 and variance 1. A gap takes the mean."""
    features = features.toarray() if sparse.issparse(features) else features
    known = np.isfinite(features)
    values = np.where(known, features, 0).astype(float)
    values -= values.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    values *= known
    spread = values.std(axis=0)
    return np.asarray(values / np.where(spread > 0, spread, np.inf), np.float32)


def _neighbours(own: Floats, features: Floats) -> Floats:
    """The mean output on each row's nearest other rows.

    On a block this takes a third to a half of the time of scikit-learn's ``NearestNeighbors``.
    """
    nearness = features @ np.ascontiguousarray(features.T)
    nearness -= nearness.diagonal() / 2
    rows, total = np.arange(len(own)), np.zeros_like(own)
    nearest = rows
    for _ in range(_NEIGHBOURS):  # a few passes of argmax are far quicker than a partition
        nearness[rows, nearest] = -np.inf
        nearest = nearness.argmax(axis=1)
        total += own[nearest]
    return total / _NEIGHBOURS


def _linear(own: Floats, features: Floats) -> Floats:
    """Leave-one-out ridge regression of the outputs on the features, made into probabilities."""
    gram = features.T @ features
    gram[np.diag_indices_from(gram)] += _RIDGE * len(own)
    solved = features @ np.linalg.inv(gram)
    leverage = np.vecdot(solved, features)[:, None]
    centred = own - own.mean(axis=0)
    fitted = (solved @ (features.T @ centred) - leverage * centred) / (1 - leverage)
    shares = np.maximum(own.mean(axis=0) + fitted, 1e-3) ** 2
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def numeric_features(X: Any, n_rows: int) -> Any:
    """An array or CSR matrix, with gaps as NaN. None for texts, and for very wide rows."""
    if X is None:
        return None
    if count_rows(X) != n_rows:
        raise QbcError(f"Give the features of each row: {n_rows} rows, not {count_rows(X)}.")
    X = pandas_if_frame(X)
    if hasattr(X, "select_dtypes"):
        X = _encoded(X)
    elif isinstance(X, list | tuple) or hasattr(X, "__array__"):
        X = np.asarray(as_batch(X))
    if not (isinstance(X, np.ndarray) or sparse.issparse(X)) or X.dtype.kind not in "biuf":
        return None
    if not 0 < np.prod(X.shape[1:]) <= _WIDEST:
        return None
    return X.tocsr() if sparse.issparse(X) else X.reshape(n_rows, -1)


def _encoded(frame: Any) -> Any:
    """A DataFrame's numbers, and its categories one-hot."""
    import pandas as pd

    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    blocks = [numbers.to_numpy(dtype=float, na_value=np.nan)]
    for _, column in frame.select_dtypes(exclude=["number", "bool"]).items():
        codes, values = pd.factorize(column.astype(str))
        if len(values) <= _MOST_CATEGORIES:
            blocks.append(sparse.csr_array(codes[:, None] == np.arange(len(values))))
    return sparse.hstack(blocks) if len(blocks) > 1 else blocks[0]
