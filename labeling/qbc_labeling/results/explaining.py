"""Explanations of the model whose predictions an export holds."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import cosine_distances, euclidean_distances

from qbc_labeling.kinds import giving, need_vectors
from qbc_labeling.learners.base import Fit, ModelFit, Pool
from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.learners.pool_fit import PoolFit
from qbc_labeling.ledger.freezes import Frozen
from qbc_labeling.ledger.items import check_row, make_items
from qbc_labeling.model.ridge import one_thread
from qbc_labeling.model.views import Views
from qbc_labeling.results.explanation import (
    NO_FEATURE,
    NO_TAG,
    Explanation,
    Feature,
    MemberVote,
    Neighbour,
    Share,
)
from qbc_labeling.results.fitted import current_round
from qbc_labeling.results.removals import Removal, Remover
from qbc_labeling.view import SessionView
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_plugin.errors import QbcError
from qbc_storage.phrases import counted, short_list
from qbc_storage.records import Ask

_FEATURES, _NEIGHBOURS = 5, 3
# A feature is named if it has this weight, and this share of the weightiest one's.
_LEAST_WEIGHT, _LEAST_SHARE = 0.05, 0.25
_LEAST_SHOWN = 0.1  # of the output, for a class that no member chose
_COMPARED_ROWS = 200
_BY_ANGLE = ("ngrams", "topics", "meaning")
_BLIND = "It awaits an answer that must be given blind, so it is explained only after that."


def explain_row(
    view: SessionView, row: object, annotator: str, last: "Explainer | None"
) -> tuple[Explanation, "Explainer | None"]:
    """It shows nothing that this person may not see yet. Pass the explainer to the next call."""
    if isinstance(row, bool) or not isinstance(row, Integral):
        raise QbcError(f"A row is a whole number, counted from 0, and not {row!r}.")
    row = int(row)
    with view.read() as tx:
        check_row(tx, row)
        awaited = (state.item_id for state in tx.states.with_agreement("awaited"))
        asks = [Ask(each, "manual") for each in (row, *awaited)]
        item, *others = make_items(tx, asks, view.settings, annotator)
        hidden = tx.items.originals(other.row for other in others if other.blind).values()
    if item.blind:
        return Explanation(row, notes=(_BLIND,)), last
    explainer = Explainer.of(view, last)
    (explanation,) = explainer.explain([view.originals([row])[row]], [*hidden])
    return replace(explanation, row=row, label=item.label), explainer


class Explainer:
    def __init__(self, view: SessionView, fit: Fit, pool: Pool, frozen: Frozen | None) -> None:
        fit.predict(np.zeros(1, np.int64))  # if there is no model yet, this says why
        if not isinstance(fit, ModelFit):
            raise QbcError("This session's learner gives only its predictions, and no reasons.")
        self._view, self._fit, self._pool, self._frozen = view, fit, pool, frozen
        self._classes = view.classes()
        self._label = self._classes.label_of_code
        own = fit if isinstance(fit, PoolFit) else None
        self._remover = Remover(own, pool) if own else None
        self._features = own.features if own else PoolFeatures(pool, embedded=False)
        self.rows = len(pool)  # it knows none that were added since
        self.notes = self._limits()

    @classmethod
    def of(cls, view: SessionView, last: "Explainer | None" = None) -> "Explainer":
        """``last`` serves again while the model is the same."""
        if frozen := view.checked_predictions():
            snapshot, fit = view.fit_on(frozen.learned_from)
        else:
            snapshot, fit, *_ = current_round(view)
        if last and last._fit is fit and last._frozen is frozen:
            return last
        return cls(view, fit, snapshot.pool, frozen)

    def explain(self, originals: Sequence[int], hidden: Collection[int] = ()) -> list[Explanation]:
        """They come without their labels. No row of ``hidden`` is named as a neighbour."""
        if not originals:
            return []
        rows, fit = np.array(originals, np.int64), self._fit
        with one_thread():
            codes, confidences = (self._frozen or fit).predict(rows)
            features, nearest = self._weightiest(rows, codes), self._nearest(rows, hidden)
            members, held_out, outputs = self._votes(rows)
        return [
            Explanation(
                row,
                prediction=self._label(code),
                confidence=round(confidences[n].item(), 4),
                held_out=held_out[n],
                features=features[n],
                nearest=nearest[n],
                members=members[n],
                notes=self.notes + self._if_none_counts(code) * (not features[n]),
                shares=self._shares(outputs[n], members[n]),
            )
            for n, (row, code) in enumerate(zip(originals, codes.tolist(), strict=True))
        ]

    def _weightiest(self, rows: Ints, codes: Ints) -> list[tuple[Feature, ...]]:
        if self._remover is None:
            return [()] * len(rows)
        ids = self._fit.classes
        answers = [self._classes.answer_type.answer(code) for code in codes.tolist()]
        explained = [np.flatnonzero(np.isin(ids, answer)) for answer in answers]
        by_row: list[list[tuple[Removal, Floats]]] = [[] for _ in rows]
        for removal, falls in self._remover.weigh(rows, explained):
            by_row[removal.place].append((removal, falls))
        stored, found = self._view.rows(rows.tolist()), []
        for row, weighed, columns in zip(rows.tolist(), by_row, explained, strict=True):
            features = []
            for column in columns if weighed else ():
                weights = np.array([falls[column] for _, falls in weighed])
                least = max(_LEAST_WEIGHT, _LEAST_SHARE * weights.max())
                (name,) = self._classes.names([int(ids[column])])
                for n in np.argsort(-weights, kind="stable")[:_FEATURES]:
                    if weights[n] >= least:
                        removal = weighed[n][0]
                        value = self._value(removal, row, stored[row].cells)
                        features.append(Feature(*removal[1:4], value, name, weights[n].item()))
            found.append(tuple(features))
        return found

    def _value(self, removal: Removal, row: int, cells: list[Any]) -> Any:
        if removal.kind == "vote":
            voters = self._fit.given.voters
            (votes,) = self._pool.votes(voters, np.array([row])).votes.tolist()
            return self._label(votes[[voter.name for voter in voters.each].index(removal.name)])
        return cells[self._places[removal.name]] if removal.kind == "column" else removal.name

    def _nearest(self, rows: Ints, hidden: Collection[int]) -> list[tuple[Neighbour, ...]]:
        """Among the rows that the model learned from, in all that it sees of them."""
        items, labels = self._fit.given.items, self._fit.given.labels.tolist()
        if not len(items):
            return [()] * len(rows)
        distances = _distances(self._features.of(rows), self._labelled)
        distances[(rows[:, None] == items) | np.isin(items, [*hidden])] = np.inf
        best = np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOURS]
        stored = self._view.rows(np.unique(items[best]).tolist())
        shown = {c.name: n for n, c in enumerate(self._pool.columns) if c.shown}

        def neighbour(place: int) -> Neighbour:
            item = stored[items[place]]
            values = {name: item.cells[n] for name, n in shown.items()}
            return Neighbour(item.id, self._label(labels[place]), values)

        return [
            tuple(neighbour(place) for place in places if np.isfinite(apart[place]))
            for places, apart in zip(best, distances, strict=True)
        ]

    def _votes(self, rows: Ints) -> tuple[list[tuple[MemberVote, ...]], list[Any], Floats]:
        """The members', the committee's on a labelled row, and the outputs that decide.

        Members repeat a label that they have learned, so on such a row they vote held out.
        """
        fit, given = self._fit, self._fit.given
        names, weights, votes = fit.ballots(rows)
        outputs = fit.outputs(rows)
        held_out: Ints = np.full(len(rows), NO_CLASS, given.answer_type.code_type)
        if (learned := np.isin(rows, given.items)).any():
            places = np.searchsorted(given.items, rows[learned])
            everyone = [member.name for member in fit.members]
            votes[learned] = fit.member_votes.held_out[places][:, [*map(everyone.index, names)]]
            outputs[learned] = fit.held_out[places]
            held_out[learned] = given.answer_type.decide(outputs[learned], fit.classes).codes
        order = [n for n in np.argsort(-weights, kind="stable") if weights[n] > 0]
        members = [
            tuple(MemberVote(names[n], weights[n].item(), self._label(cast[n])) for n in order)
            for cast in votes.tolist()
        ]
        return members, [*map(self._label, held_out.tolist())], outputs

    def _shares(self, outputs: Floats, members: Sequence[MemberVote]) -> tuple[Share, ...]:
        """A count of votes can favour the loser, since a sure member outweighs a doubtful one."""
        if not outputs.any():
            return ()
        named = self._classes.answer_type.names_given
        cast = [(m.name, named(m.vote)) for m in members if m.vote is not None]
        shares: list[Share] = []
        for column in np.argsort(-outputs, kind="stable"):
            (name,) = self._classes.names([int(self._fit.classes[column])])
            by = tuple(member for member, vote in cast if name in vote)
            if by or outputs[column] >= _LEAST_SHOWN or not shares:
                shares.append(Share(name, outputs[column].item(), by))
        return tuple(shares)

    def _limits(self) -> tuple[str, ...]:
        fit, notes = self._fit, []
        if self._frozen:
            labels = counted(len(fit.given.items), "label")
            notes.append(f"This is the model that the guarantee checks, made from {labels}.")
            some = fit.given.pool[:_COMPARED_ROWS]
            if not np.allclose(fit.predict(some)[1], self._frozen.predict(some)[1], atol=1e-3):
                notes.append("It cannot be rebuilt exactly, so the reasons are of a similar one.")
        if self._remover is None:
            notes.append("qbc cannot tell which words or columns count in your own learner.")
        elif giving("pixels", self._pool.columns):
            notes.append("qbc cannot tell which part of an image counts; see the nearest rows.")
        if self._remover and (titles := short_list(self._remover.unloaded)):
            notes.append(f"Words are weighed without {titles}, which cannot be loaded.")
        return tuple(notes)

    def _if_none_counts(self, code: int) -> tuple[str, ...]:
        if self._remover is None or need_vectors(self._pool.columns):
            return ()
        if not self._classes.answer_type.answer(code):
            return (NO_TAG,)
        return (NO_FEATURE,)

    @cached_property
    def _labelled(self) -> Views:
        return self._features.of(self._fit.given.items)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {column.name: place for place, column in enumerate(self._pool.columns)}


def _distances(rows: Views, others: Views) -> Floats:
    """Squared, and summed over the views. Texts go by angle, or a blank one would be near all."""
    by_view = [
        2 * cosine_distances(matrix, others.matrices[name])
        for name, matrix in rows.only(_BY_ANGLE).matrices.items()
    ]
    if rows.has(["blend"]):
        pair = rows.matrices["blend"], others.matrices["blend"]
        by_view.append(euclidean_distances(*pair, squared=True))
    return np.asarray(sum(by_view))
