"""The member that goes by the one n-gram that speaks most for a tag.

A tag is often announced by a single word, which a ridge regression would drown in the others.
"""

import numpy as np
import scipy.sparse as sp

from qbc_labeling.model.training_set import TrainingSet
from qbc_labeling.model.views import Array, Views

_POWER = 6  # a sum of such powers is nearly the largest term, and is one sparse product
_UNSEEN_ROWS = 3  # each n-gram starts with so many rows that have the tag as often as usual
_LEAST_LIFT = 0.15


class Keywords:
    """An n-gram's lift is the share of its rows that have the tag, less the share of all rows."""

    def reads(self) -> list[str]:
        return ["ngrams"]

    def fit(self, training: TrainingSet) -> Array:
        holds, targets = _holds(training.views), training.targets
        together = (holds.T @ sp.csr_array(targets)).tocoo()
        rows, usual = holds.sum(axis=0)[together.row], targets.mean(axis=0)[together.col]

        def powers(with_tag: Array, with_ngram: Array) -> sp.csr_array:
            lift = (with_tag - usual * with_ngram) / (with_ngram + _UNSEEN_ROWS)
            kept = lift > _LEAST_LIFT
            places = together.row[kept], together.col[kept]
            return sp.csr_array((lift[kept] ** _POWER, places), together.shape)

        self.powers = powers(together.data, rows)
        # Each row's scores without its own part in the counts.
        if_present, if_absent = (holds @ powers(together.data - own, rows - 1) for own in (1, 0))
        held_out: Array = np.where(targets > 0, if_present.toarray(), if_absent.toarray())
        return held_out ** (1 / _POWER)

    def scores(self, views: Views) -> Array:
        return np.asarray((_holds(views) @ self.powers).toarray() ** (1 / _POWER))


def _holds(views: Views) -> sp.csr_array:
    ngrams = views.matrices["ngrams"]
    return sp.csr_array((np.ones_like(ngrams.data), ngrams.indices, ngrams.indptr), ngrams.shape)
