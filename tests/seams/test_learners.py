"""What every learner must do: one fit gives the figure, the export and the model."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest
from modAL.uncertainty import margin_sampling
from sklearn.linear_model import LogisticRegression

from qbc_labeling import Session, load_model
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.own_learner import learner_session
from qbc_plugin import ActiveLearner, QbcError
from tests.session.helpers import answer, blobs, new_session

ROWS = 160
FRAME, TRUTH = blobs(ROWS)


@contextmanager
def committee(path, **options):
    with new_session(path, rows=ROWS) as session:
        session.make_learner = partial(CommitteeLearner, **options)
        yield session


def own(path):
    """Its pool hides the answer past the columns that the session keeps."""
    noise = np.random.default_rng(0).normal(size=(ROWS, 1000)) / 100
    learner = ActiveLearner(LogisticRegression(), margin_sampling)
    return learner_session(learner, np.c_[noise, FRAME], classes=["a", "b"], session=path)


LEARNERS = {"mixed": committee, "trees": partial(committee, committee="trees"), "own": own}


@pytest.fixture(params=LEARNERS)
def session(request, tmp_path):
    with LEARNERS[request.param](tmp_path / "s.qbc") as session:
        yield session


def work(session):
    for _ in range(2):
        answer(session, 20)
        session.retrain()
    return session.rounds.last.fit


def exported(session, path):
    session.export(path, predictions=True, force=True)
    return pd.read_csv(path).query("qbc_source == 'model'")


def test_with_one_class_it_asks_but_does_not_predict(session, tmp_path):
    session.label(0, "a")
    session.retrain()
    assert (session.next().reason, session.accuracy()) == ("cold_start", None)
    with pytest.raises(QbcError, match="two classes"):
        exported(session, tmp_path / "out.csv")


def test_the_export_holds_the_predictions_that_the_figure_speaks_of(session, tmp_path):
    fit, rows = work(session), exported(session, tmp_path / "out.csv")
    assert rows.qbc_label.tolist() == [session.classes[c] for c in fit.votes.pool_ranking[:, 0]]
    np.testing.assert_allclose(rows.qbc_confidence, fit.votes.pool_confidence, atol=1e-4)
    assert np.mean(rows.qbc_label == TRUTH[rows.index]) >= max(session.accuracy().low, 0.9)
    asked = [ask.item_id for ask in fit.most_informative()]
    assert set(asked) <= set(fit.given.pool)
    assert fit.given.queue_size <= len(set(asked)) == len(asked)


@pytest.mark.parametrize("name", ["mixed", "trees"])
def test_a_later_export_and_the_model_are_of_the_committee_that_made_the_figure(name, tmp_path):
    with LEARNERS[name](tmp_path / "s.qbc") as session:
        work(session)
        then = exported(session, tmp_path / "out.csv")
    with Session.open(tmp_path / "s.qbc", read_only=True) as session:
        assert exported(session, tmp_path / "out.csv").equals(then)
        session.export_model(tmp_path / "m.skops")
    sureness = load_model(tmp_path / "m.skops").predict_proba(FRAME.iloc[then.index]).max(axis=1)
    np.testing.assert_allclose(sureness, then.qbc_confidence, atol=1e-3)


def test_without_the_users_learner_an_export_says_that_the_figure_does_not_hold(tmp_path):
    with own(tmp_path / "s.qbc") as session:
        work(session)
        with pytest.raises(QbcError, match="your own LogisticRegression"):
            session.export_model(tmp_path / "m.skops")
    with (
        Session.open(tmp_path / "s.qbc", read_only=True) as session,
        pytest.warns(UserWarning, match=r"does not hold for it: its own is \d+%"),
    ):
        rows = exported(session, tmp_path / "out.csv")
    assert np.mean(rows.qbc_label == TRUTH[rows.index]) < 0.8
