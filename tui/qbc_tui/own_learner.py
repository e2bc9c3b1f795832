"""The screen on a user's own modAL learner."""

import os
from collections.abc import Sequence
from typing import Any

from qbc_labeling.own_learner import learner_session
from qbc_tui.app import LabelApp
from qbc_tui.presenter import Display
from qbc_tui.running import require_terminal, run, summarise
from qbc_tui.signals import unwinding


def label(
    learner: Any,
    X_pool: Any,
    *,
    classes: Sequence[Any] | None = None,
    session: str | os.PathLike[str] = "pool.qbc",
    display: Display | None = None,
    annotator: str | None = None,
    seed: int = 0,
    bootstrap: bool = False,
) -> Any:
    """Label a pool in the terminal, asked by a modAL learner's own query strategy.

    Returns the same learner, taught the session's labels, when the person quits. Called again with
    the same session and pool, it resumes. A closed terminal or SIGTERM closes the session and
    raises ``SystemExit``.

    Parameters
    ----------
    learner
        A modAL ``ActiveLearner`` or ``Committee``, fitted or not.
    X_pool
        The rows, as the learner takes them: an array, a sparse matrix, a list or a DataFrame.
    classes
        The values to teach. By default, those that the learner has been taught.
    session
        A file or a PostgreSQL URL.
    display
        Takes an item's position in the pool. It returns text, a mapping or a Series for a table,
        or a 2-D array of numbers for a picture. By default the row itself is shown.
    bootstrap
        Passed to the learner's ``teach``.
    """
    require_terminal("drive a qbc_labeling.Session from your own loop")
    with (
        unwinding(),
        learner_session(
            learner,
            X_pool,
            classes=classes,
            session=session,
            annotator=annotator,
            seed=seed,
            bootstrap=bootstrap,
        ) as opened,
    ):
        app = LabelApp(opened, display=display)
        run(app)
        summarise(app, resume="run this script again")
    return learner
