"""From a labelled file to each seed's pool and held-out rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from qbc_labeling.intake.importing import create_session
from qbc_labeling.intake.planning import ImportPlan
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.stored_vectors import EncoderError
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.voters import read_voters
from qbc_labeling.model.embedding import Vectors
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.model.voter import Voter
from qbc_labeling.settings import Settings
from qbc_plugin.arrays import Ints
from qbc_plugin.errors import QbcError
from qbc_storage.store import Store

HELD_OUT_SHARE = 1 / 3
_FEWEST_ITEMS = 6


@dataclass(frozen=True)
class Case:
    """All that a run needs, so that it can go to another machine. Answers are codes."""

    settings: Settings
    classes: list[tuple[str, str]]  # names and descriptions
    rows: Ints  # (n,) the pool, by position in the source
    cells: list[list[Any]]
    originals: Ints  # (n,) each row's first copy, by position in the pool
    truth: Ints
    vectors: Vectors | None
    test_rows: Ints  # (t,) held out, by position in the source
    test_frame: pd.DataFrame
    test_truth: Ints
    test_vectors: Vectors | None
    rules: Sequence[Voter] = ()
    test_votes: VoteTable | None = None

    @property
    def item_count(self) -> int:
        return len(np.unique(self.originals))


def make_cases(
    plan: ImportPlan, seeds: Sequence[int], most_rows: int, held_out: float = HELD_OUT_SHARE
) -> list[Case]:
    """Import the file as a session would, and split it once for each seed."""
    if plan.position_of("label") is None:
        raise QbcError("A simulation needs known labels; name their column with --label-column.")
    with TemporaryDirectory(prefix="qbc-") as folder:
        path = Path(folder) / "whole.qbc"
        for warning in create_session(path, plan, first_round=False).warnings:
            warnings.warn(str(warning), stacklevel=3)
        with Store(path, durable=False) as store:
            known = _KnownRows(store)
            return [known.case(seed, most_rows, held_out) for seed in seeds]


def split(
    originals: Ints, most_rows: int, seed: int, share: float = HELD_OUT_SHARE
) -> tuple[Ints, Ints]:
    """Positions of the pool and of the held-out rows. Copies stay on one side."""
    rng = np.random.default_rng(seed)
    sample = np.sort(rng.permutation(len(originals))[:most_rows])
    items = rng.permutation(np.unique(originals[sample]))
    if len(items) < _FEWEST_ITEMS:
        raise QbcError(
            f"A simulation needs at least {_FEWEST_ITEMS} different labelled rows, and has "
            f"{len(items)}; give it more."
        )
    held_out = np.isin(originals[sample], items[: round(share * len(items))])
    return sample[~held_out], sample[held_out]


class _KnownRows:
    """The labelled rows of a session that holds the whole file."""

    def __init__(self, store: Store) -> None:
        self._store, self._pool = store, StoredPool(store)
        self._settings = self._pool.settings
        with store.read() as tx:
            classes = ClassSet(tx)
            self._classes = [(c.name, c.description) for c in classes.active]
            self._voters = read_voters(tx, self._settings.columns)
            known = sorted(
                (s.item_id, s.original, classes.code(s.answer)) for s in tx.states.labelled()
            )
        self._rows, self._originals = np.array([k[:2] for k in known], np.int64).reshape(-1, 2).T
        self._truth = classes.answer_type.codes(code or 0 for *_, code in known)
        if (found := len(np.unique(self._truth))) < 2:
            raise QbcError(
                f"The label column holds {'one class' if found else 'no label'}, and a simulation "
                "needs two classes or more; check --label-column."
            )
        if blank := len(self._pool) - len(known):
            remedy = " If a blank means no tags, pass --blank-is-no-tags."
            remedy *= classes.answer_type.several
            warnings.warn(f"Rows with no label are left out: {blank:,}.{remedy}", stacklevel=4)

    def case(self, seed: int, most_rows: int, held_out: float) -> Case:
        pool, test = split(self._originals, most_rows, seed, held_out)
        rows, test_rows = self._rows[pool], self._rows[test]
        _, firsts, which = np.unique(self._originals[pool], return_index=True, return_inverse=True)
        vectors = self._vectors(np.concatenate([rows, test_rows]))
        with self._store.read() as tx:
            stored = tx.items.get(rows.tolist())
        return Case(
            settings=replace(self._settings, seed=seed),
            classes=self._classes,
            rows=rows,
            cells=[stored[row].cells for row in rows.tolist()],
            originals=firsts[which],
            truth=self._truth[pool],
            vectors=vectors and {key: each[: len(rows)] for key, each in vectors.items()},
            test_rows=test_rows,
            test_frame=self._pool.frame(test_rows),
            test_truth=self._truth[test],
            test_vectors=vectors and {key: each[len(rows) :] for key, each in vectors.items()},
            rules=[voter for voter in self._voters.each if voter.kind == "rule"],
            test_votes=self._pool.votes(self._voters, test_rows) if self._voters else None,
        )

    def _vectors(self, rows: Ints) -> Vectors | None:
        try:
            return self._pool.vectors(rows) or None
        except EncoderError as error:
            if error.encoder.of_images:  # a figure without them would be of another task
                raise
            warnings.warn(f"{error} Going on without embeddings.", stacklevel=5)
            self._settings = replace(self._settings, embed_model=None)
            self._pool.encoders = self._settings.encoders
            return self._vectors(rows)
