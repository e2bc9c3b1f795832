"""One run to a target: a real session, answered from known labels until it is guaranteed."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qbc_labeling.goals.guarantee import Guarantee, guarantee_of
from qbc_labeling.simulation.cases import Case
from qbc_labeling.simulation.replay import Replay, RunSettings, replaying
from qbc_labeling.simulation.results import Finish


def run_to_target(wanted: RunSettings) -> tuple[Finish, bytes | None]:
    case = wanted.case
    with TemporaryDirectory(prefix="qbc-") as folder:
        path = Path(folder) / "run.qbc"
        with replaying(case, path, strategy=wanted.strategy, **wanted.learner_options) as replay:
            goal = answer_until_reached(replay, wanted.checkpoints[0])
            right = 1 - wrong_rows(replay, case) / max(goal.rows, 1)
        saved = path.read_bytes() if wanted.keep_session else None
    return Finish(case.settings.seed, len(case.rows), goal.answered, goal.guaranteed, right), saved


def answer_until_reached(
    replay: Replay, batch: int, look: Callable[[Guarantee], None] = lambda _: None
) -> Guarantee:
    """A round follows each tenth more answers, or fewer near the end, but at least ``batch``."""
    while True:
        replay.session.retrain()
        goal, answers = guarantee_of(replay.session.status()), len(replay.asked)
        look(goal)
        if goal.reached:
            return goal
        replay.label_up_to(answers + max(batch, min(answers // 10, (goal.answers_left or 0) // 3)))


def wrong_rows(replay: Replay, case: Case) -> int:
    """How many of the rows that an export would predict it would get wrong."""
    view = replay.session.view
    rest = ~np.isin(case.originals, replay.asked)
    if not rest.any():
        return 0
    fit = view.checked_predictions() or view.current_round().fit
    return int(np.sum(fit.predict(case.originals[rest])[0] != case.truth[rest]))
