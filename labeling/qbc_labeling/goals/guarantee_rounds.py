"""A round under a target: learn on, freeze the predictions, draw, or mend the likeliest errors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qbc_labeling.estimates.answers_needed import (
    STAKES,
    Pool,
    Route,
    chance_wrong,
    cheapest_route,
    draw_weights,
    error_ratio,
    held_out_curve,
)
from qbc_labeling.estimates.guarantee import Check, prove
from qbc_labeling.goals.base import Plan
from qbc_labeling.goals.target import RISK, Target
from qbc_labeling.learners.base import Fit
from qbc_labeling.ledger.draws import all_draws
from qbc_labeling.ledger.freezes import Frozen, row_copies, saving
from qbc_labeling.ledger.round_votes import Votes
from qbc_plugin.arrays import NO_CLASS, Floats, Ints
from qbc_storage.records import Ask
from qbc_storage.store import Transaction

# Each freeze takes a share of the risk that is left, so that all of them hold together. An interim
# one, made as the labels double, gives the weaker guarantee of someone who stops early.
_FINAL_SHARE, _INTERIM_SHARE = 0.85, 0.02
_FEWEST_LABELS = 30
# With fewer labels a model is often sure by luck, and a check that fails spends most of the risk.
# A small file waits less, since its errors can be mended one by one.
_SETTLED_LABELS = 100
_LEARNING_RATE = 0.2  # errors fall as the labels to this power, beside those that answers mend
_PLANNED_FUNDS = 0.6  # behind the planned stake; the rest is spread over all
_WORTH_A_NEW_FREEZE = 0.7  # its cost, against that of going on with the old one
_WORTH_MENDING = 0.7  # of the answers left; draws mend too, and show how many errors there are
_CLEARLY_CHEAPER = 0.75
_LOWER_TARGETS = (0.99, 0.98, 0.97, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)


class GuaranteePlanner:
    def __init__(self, tx: Transaction, target: Target, learn: Callable[[Fit], Plan]) -> None:
        self._target, self._learn = target, learn
        self._proof, self._copies, self._revision = prove(tx), row_copies(tx), tx.events.revision()
        self._draws = [draw for draw in all_draws(tx) if draw.answer is not None]
        self._risk_left = RISK - sum(freeze.detail["risk"] for freeze in tx.freezes.all())

    def __call__(self, fit: Fit) -> Plan:
        plan, proof, votes = self._learn(fit), self._proof, fit.votes
        state: dict[str, Any] = {"target": [*self._target], "most_wrong": proof.most_wrong}
        state["share"] = self._target.share_right(
            len(self._copies), proof.unlabelled, proof.most_wrong
        )
        state |= {"lapsed": proof.lapsed, "step": "learn", "answers_left": 0, "lower": []}
        if proof.most_wrong > self._target.allowed(len(self._copies), proof.unlabelled):
            if votes is None or len(votes.items) < _FEWEST_LABELS:
                state |= self._forecast(fit, self._faultless(fit)) | {"step": "start"}
            else:
                plan = self._choose(fit, votes, plan, state)
        return plan._replace(figures=plan.figures | {"guarantee": state})

    def _choose(self, fit: Fit, votes: Votes, plan: Plan, state: dict[str, Any]) -> Plan:
        check = self._proof.checks[-1] if self._proof.checks else None
        curve = held_out_curve(votes)
        ratio = self._error_ratio(votes, curve)
        wrong = chance_wrong(curve, ratio, votes.pool_confidence)
        pool = Pool(wrong, votes.pool_copies, self._proof.unlabelled / votes.pool_copies.sum())
        state |= self._forecast(fit, pool)
        fresh, soon = self._fresh_route(fit, pool, self._target), max(2, len(votes.items) / 25)
        if check and check.freeze.detail["final"]:
            # The newer model knows better than the frozen one where that one is wrong.
            differs = check.frozen.codes[votes.pool] != votes.pool_ranking[:, 0]
            wrong = np.where(differs, np.maximum(wrong, 1 - wrong), wrong)
            weights = check.frozen.weights[votes.pool]
            onward = self._onward_route(check, Pool(wrong, pool.copies, pool.stands_for, weights))
            if fresh.answers >= _WORTH_A_NEW_FREEZE * onward.answers:
                step = "draw" if onward.chosen < _WORTH_MENDING * onward.answers else "mend"
                state |= {"step": step, "answers_left": max(1, round(onward.answers))}
                return plan._replace(queue=lambda: _likeliest_wrong(fit, votes, wrong))
        elif fresh.chosen >= soon and (
            not check or len(votes.items) >= 2 * check.freeze.detail["labels"]
        ):
            return plan._replace(prepare=lambda: self._freeze(fit, None, curve, ratio))
        if fresh.chosen >= soon:
            return plan
        state["step"] = "draw"
        return plan._replace(prepare=lambda: self._freeze(fit, fresh, curve, ratio))

    def _error_ratio(self, votes: Votes, curve: Floats) -> float:
        """By the newest held-out votes, since the model may have outgrown a freeze's errors."""
        drawn = np.isin(votes.items, [draw.item_id for draw in self._draws])
        drawn &= votes.predicted != NO_CLASS
        expected = chance_wrong(curve, 1, votes.confidence[drawn])
        return error_ratio(np.sum(votes.predicted[drawn] != votes.labels[drawn]), expected.sum())

    def _forecast(self, fit: Fit, pool: Pool) -> dict[str, Any]:
        """Where the target would take most of the file, it names two lower ones too."""
        answers = self._fresh_route(fit, pool, self._target).answers
        costly = len(fit.given.items) + answers > np.count_nonzero(self._copies) / 2
        lower: list[tuple[float, int]] = []
        for share in (share for share in _LOWER_TARGETS if costly and share < self._target.share):
            cost = round(self._fresh_route(fit, pool, self._target._replace(share=share)).answers)
            if cost <= _CLEARLY_CHEAPER * (lower[-1][1] if lower else answers):
                lower.append((share, cost))
            if len(lower) == 2:
                break
        return {"answers_left": max(1, round(answers)), "lower": lower}

    def _faultless(self, fit: Fit) -> Pool:
        copies = fit.given.pool_copies
        return Pool(np.zeros(len(copies)), copies, self._proof.unlabelled / copies.sum())

    def _fresh_route(self, fit: Fit, pool: Pool, target: Target) -> Route:
        labels = max(len(fit.given.items), 1)
        return cheapest_route(
            pool,
            lambda unlabelled: target.allowed(len(self._copies), unlabelled),
            lambda _: -np.log(_FINAL_SHARE * self._risk_left * _PLANNED_FUNDS**0.5),
            lambda chosen: (1 + chosen / labels) ** -_LEARNING_RATE,
            fewest_chosen=min(_SETTLED_LABELS, np.count_nonzero(self._copies) / 10) - labels,
        )

    def _onward_route(self, check: Check, pool: Pool) -> Route:
        """Each error that is mended from now on also makes the draws so far worth more."""
        rows, unlabelled = len(self._copies), self._proof.unlabelled
        against = self._target.allowed(rows, unlabelled) + 1 - check.unchecked
        mended = np.append(0, np.geomspace(1, unlabelled, 30))
        won = [check.bets.log_wealth(max(against + more, 0))[-1] for more in mended]
        return cheapest_route(
            pool,
            lambda left: self._target.allowed(rows, left) - check.unchecked,
            lambda more: -np.log(check.freeze.detail["risk"]) - np.interp(more, mended, won),
        )

    def _freeze(
        self, fit: Fit, route: Route | None, curve: Floats, ratio: float
    ) -> Callable[[Transaction], None]:
        """An interim freeze has no ``route``: the audit's uniform draws check it."""
        originals = np.flatnonzero(self._copies)
        codes: Ints = np.zeros(len(self._copies), fit.given.answer_type.code_type)
        confidence = np.zeros(len(self._copies), np.float32)
        codes[originals], confidence[originals] = fit.predict(originals)
        wrong = chance_wrong(curve, ratio, confidence)
        weights = draw_weights(wrong, route.scale if route else np.inf)
        weights[self._copies == 0] = weights[fit.given.items] = 0
        funds = np.full(len(STAKES), 1 / len(STAKES))
        if route:
            funds = (1 - _PLANNED_FUNDS) * funds + _PLANNED_FUNDS * (route.stake == STAKES)
        return saving(
            Frozen(codes, confidence, self._copies, weights.astype(np.float32)),
            self._revision,
            final=route is not None,
            labels=len(fit.given.items),
            risk=self._risk_left * (_FINAL_SHARE if route else _INTERIM_SHARE),
            stakes=STAKES.tolist(),
            funds=funds.tolist(),
        )


def _likeliest_wrong(fit: Fit, votes: Votes, wrong: Floats) -> list[Ask]:
    order = np.argsort(-wrong * votes.pool_copies, kind="stable")
    order = order[~np.isin(votes.pool[order], fit.given.excluded)][: fit.given.long_queue_size]
    offer = fit.given.answer_type.offer
    return [
        Ask(int(votes.pool[i]), "disagreement", float(wrong[i]), offer(votes.pool_ranking[i]))
        for i in order
    ]
