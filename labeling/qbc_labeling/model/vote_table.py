"""What each voter says of some rows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.columns import ADDED_PREFIX, Column
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.cells import as_text
from qbc_labeling.kinds.label_cells import unwrapped
from qbc_labeling.model.rules import Cells, Rule
from qbc_labeling.model.views import Array
from qbc_labeling.model.voter import Voter, Voters
from qbc_labeling.spelling import class_key, vote_key
from qbc_plugin.arrays import NO_CLASS
from qbc_plugin.errors import QbcError

_PREFIX = f"{ADDED_PREFIX}vote "
_FEWEST_EXPECTED = 20  # votes; with fewer, half may be missing by chance

Saved = Callable[[Voter], Array]  # a saved voter's votes on the same rows


class VoteTable(NamedTuple):
    votes: Array  # (rows, voters) codes, or NO_CLASS where a voter abstains
    confidence: Array  # (rows, voters) as the voter states it, or NaN

    def of(self, rows: Array) -> "VoteTable":
        return VoteTable(self.votes[rows], self.confidence[rows])

    def as_columns(self) -> dict[str, Array]:
        """For the frame that goes from one step of a model to the next."""
        return {f"{_PREFIX}{n}": column for n, column in enumerate(np.hstack(self).T)}

    @classmethod
    def split_from(cls, frame: pd.DataFrame) -> tuple[pd.DataFrame, "VoteTable"]:
        own = frame.columns.str.startswith(_PREFIX)
        votes, confidence = np.hsplit(frame.loc[:, own].to_numpy(), 2)
        votes = votes if votes.dtype == object else votes.astype(int)
        return frame.loc[:, ~own], cls(votes, confidence.astype(np.float32))


def read_votes(voters: Voters, cells: Cells, saved: Saved | None = None) -> VoteTable:
    """Without ``saved``, the voters that only a session holds abstain."""
    answers = voters.answers
    votes: Array = np.full((len(cells), len(voters)), NO_CLASS, answers.code_type)
    confidence = np.full(votes.shape, np.nan, np.float32)
    for place, voter in enumerate(voters.each):
        if voter.kind == "column":
            votes[:, place] = codes_in(cells.of(voter.name), voters.spellings, answers)
            if stated := confidence_column(voter, voters.columns):
                confidence[:, place] = KINDS["number"].parse(cells.of(stated.name), stated)
        elif voter.kind == "rule" and voter.class_id is not None:
            with suppress(QbcError):  # its column has been given another kind since
                hits = Rule(voter.pattern, voters.columns).hits(cells)
                votes[hits, place] = answers.code((voter.class_id,))
        elif saved:
            votes[:, place] = saved(voter)
    return VoteTable(votes, confidence)


def columns_read(voters: Voters) -> list[str]:
    names = [column.name for column in voters.columns if column.role in ("vote", "confidence")]
    for voter in voters.each:
        with suppress(QbcError):
            names += Rule(voter.pattern, voters.columns).reads if voter.pattern else []
    return list(dict.fromkeys(names))


def absence_warnings(voters: Voters, coverage: Sequence[float], frame: pd.DataFrame) -> list[str]:
    """For new rows that lack votes which a model leans on. ``coverage`` is each voter's usual."""
    silent = []
    for voter, usual in zip(voters.each, coverage, strict=True):
        stated = confidence_column(voter, voters.columns)
        if voter.kind == "model" or (voter.kind == "column" and voter.name not in frame):
            silent.append(f"no votes from {voter.name!r}")
        elif voter.kind == "column" and usual * len(frame) >= _FEWEST_EXPECTED:
            votes = codes_in(Cells(frame).of(voter.name), voters.spellings, voters.answers)
            if (share := np.mean(votes != NO_CLASS)) < usual / 2:
                silent.append(f"a vote from {voter.name!r} that names a class in just {share:.0%}")
        if stated and voter.name in frame and stated.name not in frame:
            silent.append(f"no column {stated.name!r}")
    if not silent:
        return []
    return [
        f"These rows have {' and '.join(silent[:3])}, so the model goes by what it has learned of "
        "the other columns. The session's accuracy does not hold for that, and the confidence may "
        "be off."
    ]


def confidence_column(voter: Voter, columns: Sequence[Column]) -> Column | None:
    return next((c for c in columns if c.role == "confidence" and c.voter == voter.name), None)


def codes_in(
    cells: Sequence[Any] | Array, spellings: Mapping[str, int], answers: AnswerType
) -> Array:
    # An empty list reads as a blank does, but is an answer.
    keys = ["[]" if isinstance(cell, list) and not cell else as_text(cell) for cell in cells]
    distinct = dict(zip(keys, cells, strict=True))
    known = {key: code_in(cell, spellings, answers) for key, cell in distinct.items()}
    return answers.codes(known[key] for key in keys)


def code_in(cell: Any, spellings: Mapping[str, int], answers: AnswerType) -> int:
    """NO_CLASS for a blank, and for whatever holds no spelling of a class."""
    if (exact := class_key(as_text(cell))) in spellings:
        return answers.code((spellings[exact],))
    try:
        names = answers.names_in_cell(unwrapped(cell, answers.several), spellings)
    except QbcError:
        return NO_CLASS
    ids = [spellings.get(class_key(name), spellings.get(vote_key(name))) for name in names]
    answer = answers.remaining(ids)
    return NO_CLASS if answer is None or (names and not answer) else answers.code(answer)


def borne_out(voters: Voters, votes: Array, codes: Array) -> Array:
    """Which votes are right, if ``codes`` are. A voter for one class says nothing of the others."""
    right = votes == codes[:, None]
    for place, voter in enumerate(voters.each):
        if voter.class_id is not None:
            right[:, place] = voters.answers.holds(codes, voter.class_id)
    return np.asarray(right & (votes != NO_CLASS))


def commonest(votes: Array) -> list[int]:
    """For each row, the first voter that gives its commonest vote; 0 where all abstain."""
    tallies = ((row, Counter(v for v in row if v != NO_CLASS)) for row in votes.tolist())
    return [row.index(cast.most_common(1)[0][0]) if cast else 0 for row, cast in tallies]
