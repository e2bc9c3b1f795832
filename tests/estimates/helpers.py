"""Made-up rounds whose truth is known, and small labelled tables."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qbc_labeling.estimates.accuracy import estimate_accuracy
from qbc_labeling.estimates.sample import audited_sample
from qbc_labeling.ledger.round_votes import Votes
from qbc_storage.records import Draw

NONE = np.empty(0, int)


@dataclass(frozen=True)
class World:
    votes: Votes
    audit: list[Draw]
    truth: np.ndarray  # of the pool
    classes: int

    @property
    def sample(self):
        return audited_sample(self.votes, self.audit)

    @property
    def estimate(self):
        return estimate_accuracy(self.sample, self.classes)

    @property
    def accuracy(self):
        right = self.votes.pool_ranking[:, 0] == self.truth
        return np.average(right, weights=self.votes.pool_copies)

    @property
    def audited(self):
        return np.isin(self.votes.items, [draw.item_id for draw in self.audit])

    def with_votes(self, **changes):
        return replace(self, votes=replace(self.votes, **changes))


def world(seed=0, *, audited=30, queried=170, pool=2000, classes=2, ease=4, real=None, slips=0):
    """The least sure items are queried. ``real`` maps confidence to the chance of being right."""
    rng, rows = np.random.default_rng(seed), audited + queried + pool
    margin = rng.beta(ease, 0.7, rows)
    confidence = (1 + margin) / 2
    predicted = rng.integers(classes, size=rows)
    right = rng.random(rows) < (confidence if real is None else real(confidence))
    truth = np.where(right, predicted, (predicted + rng.integers(1, classes, rows)) % classes)
    slipped = rng.random(rows) < slips
    answers = np.where(slipped, (truth + rng.integers(1, classes, rows)) % classes, truth)
    drawn = rng.choice(rows, audited, replace=False)
    hardest = np.argsort(margin)
    items = np.sort(np.concatenate([drawn, hardest[~np.isin(hardest, drawn)][:queried]]))
    rest = np.setdiff1d(np.arange(rows), items)
    votes = Votes(
        items=items,
        labels=answers[items],
        votes=predicted[items, None],
        predicted=predicted[items],
        margin=margin[items],
        confidence=confidence[items],
        support=np.where(answers == predicted, margin, -margin)[items],
        pool=rest,
        pool_copies=np.ones(len(rest), int),
        pool_ranking=predicted[rest, None],
        pool_margin=margin[rest],
        pool_confidence=confidence[rest],
        sample=NONE,
        sample_votes=NONE[:, None],
    )
    audit = [Draw(0, int(i), 1 / rows, rows, rows, 0, answer=int(answers[i])) for i in drawn]
    return World(votes, audit, truth[rest], classes)


def blobs(rows=150, spread=1.0, classes=3, seed=0):
    """A table that is sorted by class, as users' files often are."""
    rng = np.random.default_rng(seed)
    labels = np.sort(np.arange(rows) % classes)
    angles = 2 * np.pi * labels / classes
    points = 2 * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, spread, (rows, 2))
    frame = pd.DataFrame(points.round(4), columns=["across", "up"])
    return frame.assign(label=[f"class {label}" for label in labels])
