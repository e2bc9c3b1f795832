"""How much each word, column and vote counts: the committee is asked again without it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from qbc_labeling.encoders.names import Encoder, listed
from qbc_labeling.kinds import giving
from qbc_labeling.learners.base import Pool
from qbc_labeling.learners.pool_features import fitting_rows
from qbc_labeling.learners.pool_fit import PoolFit
from qbc_labeling.model.embedding import Vectors, encode_names, texts_to_embed
from qbc_labeling.model.views import Views, sample_of
from qbc_labeling.model.vote_table import VoteTable
from qbc_labeling.results.words import Spans, without, words_in
from qbc_plugin.arrays import NO_CLASS, Floats, Ints

_SAMPLE_ROWS = 1000  # that tell a column's usual values, and how rare a word is
_STAND_INS = 6  # the values that take a cell's place, in turn
# Of a longer text, only so many words are tried for each class. An encoder is slow to try them.
_TRIED_WORDS, _TRIED_WORDS_ENCODED = 30, 8
_KEPT_WORDS = 200_000
_CHUNK_ROWS, _CHUNK_CELLS = 2000, 1_000_000
_SUREST = 1e-4  # trees give outputs of 0 and 1, which have no log-odds

Word = tuple[str, str]  # a column, and a word in it
Texts = dict[Any, str]  # a row's, by column


class Removal(NamedTuple):
    place: int  # of its row, among those asked about
    kind: Literal["word", "column", "vote"]
    name: str
    column: str | None
    outputs: Floats  # the committee's, without it


class _Rows(NamedTuple):
    """All that the committee reads of some rows."""

    frame: pd.DataFrame
    vectors: Vectors
    votes: VoteTable | None

    def at(self, places: Ints) -> "_Rows":
        vectors = {key: each[places] for key, each in self.vectors.items()}
        frame = self.frame.take(places).reset_index(drop=True)
        return _Rows(frame, vectors, self.votes and self.votes.of(places))


class _Swap(NamedTuple):
    column: str
    value: Any  # one of its usual ones
    share: float  # of the column, for which that value stands
    places: Ints  # the rows that hold another value


def _log_odds(outputs: Floats) -> Floats:
    return np.asarray(logit(np.clip(outputs, _SUREST, 1 - _SUREST, dtype=float)))


class Remover:
    """What it finds of a row does not depend on the other rows that it is asked about."""

    def __init__(self, fit: PoolFit, pool: Pool) -> None:
        self._fit, self._pool, self._space = fit, pool, fit.served_space()
        self._texts = giving("ngrams", pool.columns)
        keys = listed(pool.embed_model if fit.given.embedded else None)
        encoders = [key for key in keys if not Encoder.parse(key).of_images]
        self._encoders = [*encode_names(encoders, [""])]
        # The vectors of these stay as they are, whatever is done to a text.
        self.unloaded = [Encoder.parse(key).title for key in encoders if key not in self._encoders]
        self._tried = _TRIED_WORDS_ENCODED if self._encoders else _TRIED_WORDS
        rows = fitting_rows(pool, embedded=fit.given.embedded)
        self._sample_rows = rows[sample_of(len(rows), _SAMPLE_ROWS)]
        self._sample = pool.frame(self._sample_rows)
        self._sample_texts = self._sample[self._texts].to_dict("records")
        columns = giving("quantity", pool.columns) + giving("levels", pool.columns)
        self._stand_ins = {name: _stand_ins(self._sample[name]) for name in columns}
        self._alone: dict[Word, Floats] = {}

    def weigh(self, rows: Ints, explained: Sequence[Ints]) -> Iterator[tuple[Removal, Floats]]:
        """Each removal, with the fall in the log-odds of every class.

        ``explained`` holds each row's classes, as columns of the outputs.
        """
        given = self._read(rows)
        views = self._space.transform(given.frame, given.vectors)
        whole = self._fit.outputs_if(views, given.votes)
        removals = [
            *self._words(given, explained),
            *self._columns(given, views, whole),
            *self._votes(given, views),
        ]
        if removals:
            falls = _log_odds(whole)[[r.place for r in removals]]
            falls -= _log_odds(np.array([r.outputs for r in removals]))
            yield from zip(removals, falls, strict=True)

    def _read(self, rows: Ints) -> _Rows:
        pool, fit = self._pool, self._fit
        votes = pool.votes(fit.given.voters, rows) if fit.vote_features else None
        return _Rows(pool.frame(rows), pool.vectors(rows) if fit.given.embedded else {}, votes)

    def _columns(self, given: _Rows, views: Views, whole: Floats) -> Iterator[Removal]:
        """A cell cannot be left out, so the outputs are averaged over its column's usual values."""
        means = {name: whole.astype(float) for name in self._stand_ins}
        for swaps in self._swaps(given.frame):
            places = np.concatenate([swap.places for swap in swaps])
            ends = np.cumsum([len(swap.places) for swap in swaps])[:-1]
            frame, _, votes = given._replace(vectors={}).at(places)
            cells = {swap.column: frame[swap.column].to_numpy(copy=True) for swap in swaps}
            for swap, block in zip(swaps, np.split(np.arange(len(places)), ends), strict=True):
                cells[swap.column][block] = swap.value
            for name, values in cells.items():
                frame[name] = pd.Series(values, dtype=values.dtype)
            table = self._space.table_views(frame)
            unchanged = views.only(name for name in views.matrices if name not in table)[places]
            shifts = self._fit.outputs_if(Views(unchanged.matrices | table), votes) - whole[places]
            for swap, shift in zip(swaps, np.split(shifts, ends), strict=True):
                means[swap.column][swap.places] += swap.share * shift
        for name, by_row in means.items():
            yield from (Removal(n, "column", name, name, mean) for n, mean in enumerate(by_row))

    def _swaps(self, frame: pd.DataFrame) -> Iterator[list[_Swap]]:
        """In batches that are worth a call to the committee, and small enough for the memory."""
        batch: list[_Swap] = []
        rows, most = 0, min(_CHUNK_ROWS, _CHUNK_CELLS // (1 + len(self._stand_ins)))
        for name, stand_ins in self._stand_ins.items():
            for value, share in stand_ins:
                batch.append(_Swap(name, value, share, np.flatnonzero(frame[name].ne(value))))
                if (rows := rows + len(batch[-1].places)) >= most:
                    yield batch
                    batch, rows = [], 0
        if rows:
            yield batch

    def _votes(self, given: _Rows, views: Views) -> Iterator[Removal]:
        """One voter at a time abstains."""
        if given.votes is None or not (cast := given.votes.votes != NO_CLASS).any():
            return
        places, voters = np.nonzero(cast)
        table = given.votes.of(places)
        table.votes[np.arange(len(places)), voters] = NO_CLASS
        outputs = self._fit.outputs_if(views[places], table)
        for place, voter, left in zip(places.tolist(), voters, outputs, strict=True):
            yield Removal(place, "vote", self._fit.given.voters.each[voter].name, None, left)

    def _words(self, given: _Rows, explained: Sequence[Ints]) -> Iterator[Removal]:
        texts = given.frame[self._texts].to_dict("records")
        words = [_words_of(cells) for cells in texts]
        self._try_alone([w for found in words if len(found) > self._tried for w in found])
        tried = [
            (place, word)
            for place, found in enumerate(words)
            for word in self._promising(found, explained[place])
        ]
        versions = [self._without(texts[place], words[place], word) for place, word in tried]
        places = [place for (place, _), each in zip(tried, versions, strict=True) for _ in each]
        outputs = self._with_texts(given, places, [*chain.from_iterable(versions)])
        for (place, (column, word)), each in zip(tried, versions, strict=True):
            mean = np.mean([*islice(outputs, len(each))], axis=0)
            yield Removal(place, "word", word, column, mean)

    def _without(self, texts: Texts, words: dict[Word, Spans], word: Word) -> list[Texts]:
        """A model may say anything of a blank row, so other rows stand in for an only word."""
        if len(words) == 1:
            return self._sample_texts[:: len(self._sample) // _STAND_INS + 1]
        return [texts | {word[0]: without(texts[word[0]], words[word])}]

    def _promising(self, found: dict[Word, Spans], classes: Ints) -> list[Word]:
        """Those that speak most for a class when they stand alone, weighed as in TF-IDF."""
        words = [*found]
        if len(words) <= self._tried:
            return words
        repeats, rows_with = np.array([(len(found[w]), self._rows_with[w]) for w in words]).T
        shares = (1 + np.log(repeats)) * (1 + np.log((1 + len(self._sample)) / (1 + rows_with)))
        alone = np.array([self._alone[word] for word in words])[:, classes]
        promise = (alone - alone.mean(axis=0)) * shares[:, None]
        best = np.argsort(-promise, axis=0, kind="stable")[: self._tried]
        return [words[n] for n in np.unique(best)]

    def _try_alone(self, words: list[Word]) -> None:
        """Each is put in a row without other text, once for all the rows that hold it."""
        if len(self._alone) > _KEPT_WORDS:
            self._alone.clear()
        if not (new := [word for word in dict.fromkeys(words) if word not in self._alone]):
            return
        host, blank = self._read(self._sample_rows[:1]), dict.fromkeys(self._texts, "")
        if host.votes:
            host.votes.votes[:] = NO_CLASS
        texts = [blank | {column: word} for column, word in new]
        alone = _log_odds(np.array([*self._with_texts(host, [0] * len(texts), texts)]))
        self._alone.update(zip(new, alone.astype(np.float32), strict=True))

    def _with_texts(self, given: _Rows, places: list[int], texts: list[Texts]) -> Iterator[Floats]:
        """The outputs on the rows at ``places``, if they held these texts."""
        for start in range(0, len(places), _CHUNK_ROWS):
            part = slice(start, start + _CHUNK_ROWS)
            frame, vectors, votes = given.at(np.array(places[part]))
            frame[self._texts] = pd.DataFrame(texts[part], dtype=object)
            vectors |= encode_names(self._encoders, texts_to_embed(frame, self._pool.columns))
            yield from self._fit.outputs_if(self._space.transform(frame, vectors), votes)

    @cached_property
    def _rows_with(self) -> Counter[Word]:
        return Counter(word for cells in self._sample_texts for word in _words_of(cells))


def _words_of(cells: Texts) -> dict[Word, Spans]:
    return {
        (column, word): spans
        for column, text in cells.items()
        for word, spans in words_in(text).items()
    }


def _stand_ins(cells: "pd.Series[Any]") -> list[tuple[Any, float]]:
    """Values at evenly spaced ranks, each with the share of the rows that it stands for."""
    ordered = cells.sort_values()
    ranks = (np.arange(_STAND_INS) + 0.5) / _STAND_INS * len(ordered)
    shares = ordered.iloc[ranks.astype(int)].value_counts(normalize=True, dropna=False)
    return [*shares.items()]
