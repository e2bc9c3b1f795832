"""One run to a target: a real session, answered from known labels until its goal is reached."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qbc_labeling.goals.find_progress import Finding, finding_of
from qbc_labeling.goals.guarantee import Guarantee, guarantee_of
from qbc_labeling.loop.schedule import round_is_due
from qbc_labeling.simulation.cases import Case
from qbc_labeling.simulation.replay import Replay, RunSettings, replaying
from qbc_labeling.simulation.results import Finish


def run_to_target(wanted: RunSettings) -> tuple[Finish, bytes | None]:
    case = wanted.case
    with TemporaryDirectory(prefix="qbc-") as folder:
        path = Path(folder) / "run.qbc"
        with replaying(case, path, strategy=wanted.strategy, **wanted.learner_options) as replay:
            figures = FINISHERS[case.settings.goal["kind"]](replay, case, wanted.checkpoints[0])
        saved = path.read_bytes() if wanted.keep_session else None
    return Finish(case.settings.seed, len(case.rows), *figures), saved


def _guarantee(replay: Replay, case: Case, batch: int) -> tuple[int, float, float]:
    goal = answer_until_reached(replay, batch)
    return goal.answered, goal.guaranteed, 1 - wrong_rows(replay, case) / max(goal.rows, 1)


def _find(replay: Replay, case: Case, batch: int) -> tuple[int, float, float]:
    goal = search_until(replay, lambda goal: goal.reached)
    there = replay.classes.answer_type.holds(case.truth, case.settings.goal["class"]).sum()
    return goal.read, goal.recall, float(goal.found / there) if there else 1.0


FINISHERS = {"guarantee": _guarantee, "find": _find}


def search_until(replay: Replay, done: Callable[[Finding], bool]) -> Finding:
    """Rounds come when they would on the screen. ``done`` is asked after each."""
    session = replay.session
    while True:
        session.retrain()
        if done(goal := finding_of(session.status())):
            return goal
        due = False
        while not due:
            replay.label_up_to(answers := len(replay.asked) + 1)
            with session.view.read() as tx:
                due = len(replay.asked) < answers or round_is_due(tx, session.rounds.snapshots.goal)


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
