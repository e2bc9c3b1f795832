"""Rounds' votes in a session: NumPy arrays without pickle, kept at geometric checkpoints."""

import zipfile
import zlib
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.ledger.arrays import pack_arrays, unpack_arrays
from qbc_labeling.ledger.classes import ClassSet
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.store import Transaction

CHECKPOINT_GROWTH = 1.25
_CLASS_ARRAYS = ("labels", "votes", "predicted", "pool_ranking", "sample_votes")
_BY_TAG = "by_tag."


class TagVotes(NamedTuple):
    """What a round said of each of T tags, as the tags were then."""

    tags: Ints  # (T,) their ids
    present: Ints  # (n, T) 1, 0, or NO_CLASS where the tag was added after the answer
    held_out: Floats  # (n, T) probabilities
    pool: Floats  # (p, T)
    cuts: Floats  # (T,) a tag is predicted above this probability


@dataclass(frozen=True)
class Votes:
    """What a round's committee said, saved with the round. M counts members before pruning.

    Labels and votes are answers' codes.
    """

    items: Ints  # (n,)
    labels: Ints  # (n,) as they were in that round
    votes: Ints  # (n, M) each member's held-out vote, or NO_CLASS
    predicted: Ints  # (n,) the committee's held-out vote, or NO_CLASS
    margin: Floats  # (n,) held-out: the top class's output less the runner-up's
    confidence: Floats  # (n,) held-out, calibrated
    support: Floats  # (n,) held-out: the label's output less the best other class's
    pool: Ints  # (p,)
    pool_copies: Ints  # (p,)
    pool_ranking: Ints  # (p, up to 5) likeliest answers first
    pool_margin: Floats  # (p,)
    pool_confidence: Floats  # (p,)
    sample: Ints  # (s,) positions in ``pool``: the uniform sample that pruning saw
    sample_votes: Ints  # (s, M)
    by_tag: TagVotes | None = None


def pack_votes(votes: Votes) -> bytes:
    arrays = {name: array for name, array in vars(votes).items() if name != "by_tag"}
    if votes.by_tag:
        arrays |= {_BY_TAG + name: array for name, array in votes.by_tag._asdict().items()}
    return pack_arrays({name: _narrow(array) for name, array in arrays.items()})


def load_votes(tx: Transaction, round_id: int | None = None) -> Votes | None:
    """A round's votes (the latest kept by default), in today's classes. None if not kept."""
    if round_id is None:
        kept = tx.rounds.with_votes()
        round_id = kept[-1][0] if kept else 0
    data = tx.rounds.arrays(round_id)
    if data is None:
        return None
    try:
        saved = {name: _widen(array) for name, array in unpack_arrays(data).items()}
        arrays: dict[str, Any] = {f.name: saved[f.name] for f in fields(Votes)[:-1]}
        if f"{_BY_TAG}tags" in saved:
            arrays["by_tag"] = TagVotes(*(saved[_BY_TAG + name] for name in TagVotes._fields))
        votes = Votes(**arrays)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise QbcError(f"Round {round_id} of the session is damaged; restore a copy.") from None
    classes = ClassSet(tx)
    if len(classes.active) == len(classes.by_id):
        return votes
    renamed: dict[str, Any] = {n: _today(getattr(votes, n), classes) for n in _CLASS_ARRAYS}
    return replace(votes, **renamed)


def _today(codes: Ints, classes: ClassSet) -> Ints:
    distinct, places = np.unique(codes, return_inverse=True)
    answers = classes.answer_type
    now = (None if c == NO_CLASS else classes.code(answers.answer(c)) for c in distinct.tolist())
    return answers.codes(NO_CLASS if code is None else code for code in now)[places]


def thin_votes(tx: Transaction) -> None:
    """Drop the votes of the round before the latest, unless it is a checkpoint."""
    kept = tx.rounds.with_votes()[-3:]
    if len(kept) == 3 and kept[1][1] < CHECKPOINT_GROWTH * kept[0][1]:
        tx.rounds.drop_votes(kept[1][0])


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f":
        return values.astype(np.float32)
    if values.dtype == object:
        return values
    return values.astype(np.int16 if values.max(initial=0) < 2**15 else np.int32)


def _widen(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype({"f": np.float64, "O": object}.get(values.dtype.kind, np.int64))
