"""One run: a real session, answered from known labels and examined on held-out rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its threads can be limited only once it is loaded)
from threadpoolctl import threadpool_limits

from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.learners.pool_fit import PoolFit
from qbc_labeling.learners.queueing import Strategy
from qbc_labeling.learners.stored_vectors import VECTOR_TYPE
from qbc_labeling.ledger.classes import create_classes
from qbc_labeling.ledger.image_folders import remember_files
from qbc_labeling.ledger.voters import add_voter
from qbc_labeling.model.views import Views
from qbc_labeling.results.source_rows import remember_source_rows
from qbc_labeling.session import Session
from qbc_labeling.simulation.cases import Case
from qbc_labeling.simulation.results import Run
from qbc_plugin.arrays import Ints
from qbc_storage.creating import create_store
from qbc_storage.store import Store

ANNOTATOR = "simulation"


@dataclass(frozen=True)
class RunSettings:
    case: Case
    strategy: Strategy
    checkpoints: list[int]  # the label counts at which a round runs
    learner_options: dict[str, Any]
    keep_session: bool = False


def run_once(
    wanted: RunSettings, on_round: Callable[[], None] | None = None
) -> tuple[Run, bytes | None]:
    """The run, and its session's file if that is wanted. A worker may share no disk with us."""
    case, predictions, estimates = wanted.case, [], []
    with TemporaryDirectory(prefix="qbc-") as folder:
        path = Path(folder) / "run.qbc"
        with replaying(case, path, strategy=wanted.strategy, **wanted.learner_options) as replay:
            replay.session.retrain()
            for labels in wanted.checkpoints:
                replay.label_up_to(labels)
                replay.session.retrain()
                predictions.append(replay.predict_held_out())
                estimates.append(replay.session.accuracy())
                if on_round:
                    on_round()
        saved = path.read_bytes() if wanted.keep_session else None
    scores = [replay.classes.answer_type.scores(each, case.test_truth) for each in predictions]
    run = Run(
        strategy=strategy_name(wanted.strategy),
        seed=case.settings.seed,
        accuracy=[overall for overall, _ in scores],
        balanced_accuracy=[by_class for _, by_class in scores],
        estimates=estimates,
        asked=case.rows[replay.asked].tolist(),
    )
    return run, saved


def strategy_name(strategy: Strategy) -> str:
    if isinstance(strategy, partial):
        return strategy_name(strategy.func)
    return strategy if isinstance(strategy, str) else getattr(strategy, "__name__", "strategy")


@contextmanager
def replaying(case: Case, path: Path, **learner_options: Any) -> Iterator["Replay"]:
    with create_store(path) as tx:
        tx.items.append(case.cells, case.originals.tolist())
        case.settings.save(tx)
        remember_files(tx, case.settings.columns)
        create_classes(tx, case.classes)
        for rule in case.rules:
            add_voter(tx, None, rule)
        for key, vectors in (case.vectors or {}).items():
            rows = np.unique(case.originals).tolist()
            tx.vectors.put(key, {row: vectors[row].astype(VECTOR_TYPE).tobytes() for row in rows})
    # The number of threads changes how sums round, and through that which items are asked.
    with threadpool_limits(1), Session(Store(path, durable=False), ANNOTATOR) as session:
        session.make_learner = partial(CommitteeLearner, **learner_options)
        yield Replay(session, case)
        # The pool is a sample, so a report needs these to name a row as its file does.
        with session.store.write() as tx:
            remember_source_rows(tx, case.rows.tolist())


class Replay:
    """Stands in for the person at a session."""

    def __init__(self, session: Session, case: Case) -> None:
        self.session = session
        self.classes = session.view.classes()
        self.answers = case.truth  # by row of the pool
        self.asked: list[int] = []
        self._case = case
        self._held_out: Views | None = None

    def label_up_to(self, labels: int) -> None:
        while len(self.asked) < labels and (item := self.session.next()):
            answer = self.classes.answer_type.answer(int(self.answers[item.row]))
            self.session.label(item, self.classes.label(answer))
            self.asked.append(item.row)

    def predict_held_out(self) -> Ints:
        """What the last round's fit says. Until it has two classes, it knows one."""
        assert self.session.rounds.last is not None
        fit = self.session.rounds.last.fit
        if fit.votes is None:
            return fit.given.labels[:1].repeat(len(self._case.test_rows))
        assert isinstance(fit, PoolFit)
        case = self._case
        if self._held_out is None:
            self._held_out = views = fit.features.space.transform(
                case.test_frame, case.test_vectors
            )
            if fit.vote_features and case.test_votes:
                votes = fit.vote_features.views
                views.matrices |= votes.transform(case.test_frame, views, case.test_votes)
        return fit.given.answer_type.decide(fit.outputs_on(self._held_out), fit.classes).codes
