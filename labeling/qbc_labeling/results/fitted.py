"""The one fit behind a session's figure, its exported predictions and its model."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.view import SessionView

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from qbc_labeling.loop.rounds import RoundResult


def current_round(view: SessionView) -> RoundResult:
    """On today's labels. It warns if the learner that made the session's figure is not here."""
    result, rounds = view.current_round(), view.rounds()
    absent = rounds[-1].committee["recipe"].get("learner") if rounds else None
    if absent and "learner" not in result.fit.recipe and result.fit.votes:
        own = Estimate.saved(result.plan.figures)
        figure = "{:.0%} ({:.0%} to {:.0%})".format(*own) if own else "not known"
        warnings.warn(
            f"Your own {absent} is not saved in the session, so qbc's committee predicts instead. "
            f"The session's accuracy figure does not hold for it: its own is {figure}. For your "
            "learner's predictions, export from its screen, or call its predict.",
            stacklevel=4,
        )
    return result


def named_model(view: SessionView) -> Pipeline:
    """A pipeline from raw rows to class names."""
    from qbc_labeling.model.naming import NAMED

    model = current_round(view).fit.model()
    names = {stored.id: stored.name for stored in view.classes().by_id.values()}
    step, classifier = model.steps[-1]
    model.steps[-1] = step, NAMED[view.settings.answer_type].around(classifier, names)
    return model
