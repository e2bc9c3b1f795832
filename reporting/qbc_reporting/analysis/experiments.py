"""Rozmus's two experiments, on a session's labels and by cross-validation."""

from collections.abc import Callable, Collection

import numpy as np

from qbc_plugin.arrays import NO_CLASS, Floats, Ints, shuffled_by_class
from qbc_reporting.analysis.error_terms import estimate_terms
from qbc_reporting.analysis.round_sample import RoundSample
from qbc_reporting.findings import ExperimentResult
from qbc_reporting.subspaces import MEMBER_COUNTS, MEMBERS, subspace_votes
from qbc_reporting.terms import summarise

FEWEST_TO_EXPERIMENT = 30
_FOLDS = 4
_FEATURE_COUNTS = 8
_MOST_FEATURES = 64  # trees on hundreds of text features take long, and show nothing new


def experiments(
    sample: RoundSample, features: Floats, names: Collection[str], progress: Callable[[float], None]
) -> dict[str, list[ExperimentResult]]:
    """``features`` has a row for each labelled item. ``names``: "features", "members" or both."""
    width = min(features.shape[1], _MOST_FEATURES)
    spread = np.unique(np.geomspace(1, width, _FEATURE_COUNTS).round().astype(int)).tolist()
    half = max(width // 2, 1)
    settings = {
        "features": [(count, MEMBERS) for count in spread],
        "members": [(half, members) for members in MEMBER_COUNTS],
    }
    wanted = {name: pairs for name, pairs in settings.items() if name in names}
    counts = sorted({count for pairs in wanted.values() for count, _ in pairs})
    votes = {}
    for count in counts:
        votes[count] = _held_out_votes(features, sample.labels, count)
        progress(len(votes) / len(counts))
    return {
        name: [_result(sample, votes[count][:, :members], count) for count, members in pairs]
        for name, pairs in wanted.items()
    }


def _held_out_votes(features: Floats, labels: Ints, count: int) -> Ints:
    known = np.flatnonzero(labels != NO_CLASS)
    by_class = known[shuffled_by_class(labels[known], np.random.default_rng(0))]
    votes = np.full((len(labels), MEMBERS), NO_CLASS)
    for fold in range(_FOLDS):
        out = by_class[fold::_FOLDS]
        rest = np.setdiff1d(known, out)
        rng = np.random.default_rng([count, fold])
        votes[out] = subspace_votes(features[rest], labels[rest], features[out], count, rng)
    return votes


def _result(sample: RoundSample, votes: Ints, features: int) -> ExperimentResult:
    definitions = estimate_terms(summarise(votes, sample.labels[:, None]), sample.mean)
    assert definitions is not None
    return ExperimentResult(features, votes.shape[1], sample.basis, definitions)
