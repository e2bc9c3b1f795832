"""Rounds' votes in a session: NumPy arrays without pickle, kept at geometric checkpoints."""

import io
import zipfile
import zlib
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbc_labeling.ledger.classes import ClassSet
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.store import Transaction

CHECKPOINT_GROWTH = 1.25
_CLASS_ARRAYS = ("labels", "votes", "predicted", "pool_ranking", "sample_votes")


@dataclass(frozen=True)
class Votes:
    """What a round's committee said, saved with the round. M counts members before pruning."""

    items: Ints  # (n,)
    labels: Ints  # (n,) as they were in that round
    votes: Ints  # (n, M) each member's held-out vote, or NO_CLASS
    predicted: Ints  # (n,) the committee's held-out vote, or NO_CLASS
    margin: Floats  # (n,) held-out: the top class's output less the runner-up's
    confidence: Floats  # (n,) held-out, calibrated
    support: Floats  # (n,) held-out: the label's output less the best other class's
    pool: Ints  # (p,)
    pool_copies: Ints  # (p,)
    pool_ranking: Ints  # (p, up to 5) likeliest classes first
    pool_margin: Floats  # (p,)
    pool_confidence: Floats  # (p,)
    sample: Ints  # (s,) positions in ``pool``: the uniform sample that pruning saw
    sample_votes: Ints  # (s, M)


def pack_votes(votes: Votes) -> bytes:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {f.name: _narrow(getattr(votes, f.name)) for f in fields(votes)}
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def load_votes(tx: Transaction, round_id: int | None = None) -> Votes | None:
    """A round's votes (the latest kept by default), in today's classes. None if not kept."""
    if round_id is None:
        kept = tx.rounds.with_votes()
        round_id = kept[-1][0] if kept else 0
    data = tx.rounds.arrays(round_id)
    if data is None:
        return None
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            votes = Votes(**{f.name: _widen(arrays[f.name]) for f in fields(Votes)})
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise QbcError(f"Round {round_id} of the session is damaged; restore a copy.") from None
    classes = ClassSet(tx)
    codes = range(1 + max(getattr(votes, name).max(initial=0) for name in _CLASS_ARRAYS))
    today = [classes.code(classes.answer_type.answer(code)) for code in codes]
    lookup: Ints = np.array([NO_CLASS if code is None else code for code in [*today, None]])
    renamed: dict[str, Any] = {name: lookup[getattr(votes, name)] for name in _CLASS_ARRAYS}
    return replace(votes, **renamed)


def thin_votes(tx: Transaction) -> None:
    """Drop the votes of the round before the latest, unless it is a checkpoint."""
    kept = tx.rounds.with_votes()[-3:]
    if len(kept) == 3 and kept[1][1] < CHECKPOINT_GROWTH * kept[0][1]:
        tx.rounds.drop_votes(kept[1][0])


def _narrow(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind == "f":
        return values.astype(np.float32)
    return values.astype(np.int16 if values.max(initial=0) < 2**15 else np.int32)


def _widen(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)
