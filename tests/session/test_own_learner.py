import modAL.models
import numpy as np
import pytest
import scipy.sparse as sp
from modAL.uncertainty import margin_sampling
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from qbc_labeling.ledger.round_votes import load_votes
from qbc_labeling.own_learner import learner_session
from qbc_plugin import ActiveLearner, QbcError, logistic_disagreement_sampling
from tests.session.helpers import blobs

FRAME, NAMES = blobs(80)
X, Y = FRAME.to_numpy(), np.where(NAMES == "a", 3, 7)


def stock(**options):
    return modAL.models.ActiveLearner(LogisticRegression(), margin_sampling, **options)


def work(session, count):
    rows = []
    for _ in range(count):
        rows.append(session.next().row)
        session.label(rows[-1], str(Y[rows[-1]]))
    session.retrain()
    return rows


def test_the_learners_strategy_picks_and_the_learner_comes_back_taught(tmp_path):
    learner = stock()
    with learner_session(learner, X, classes=[3, 7], session=tmp_path / "s.qbc") as session:
        rows = work(session, 12)
        assert learner.X_training is None
        picked = session.next()
        with session.store.read() as tx:
            votes = load_votes(tx)
    assert (votes.predicted == votes.labels).mean() > 0.9
    assert learner.y_training.tolist() == Y[rows].tolist()
    left = np.setdiff1d(np.arange(80), rows)
    assert picked.reason == "strategy"
    assert picked.row in left[margin_sampling(learner, X[left], n_instances=2)[0]]


def test_resuming_and_undoing_teach_each_label_once(tmp_path):
    learner = stock()
    for undone in (0, 2):
        with learner_session(learner, X, classes=[3, 7], session=tmp_path / "s.qbc") as session:
            work(session, 6)
            for _ in range(undone):
                session.undo()
    assert len(learner.y_training) == 10
    with learner_session(fresh := stock(), X, classes=[3, 7], session=tmp_path / "s.qbc"):
        pass
    assert fresh.y_training.tolist() == learner.y_training.tolist()


def test_a_renamed_class_keeps_its_value_and_a_new_one_gets_a_number(tmp_path):
    learner = stock()
    with learner_session(learner, X, classes=[3, 7], session=tmp_path / "s.qbc") as session:
        session.rename_class("3", "three")
        session.add_class("other")
        for row, name in enumerate(["three", "7", "other"]):
            session.label(row, name)
    assert learner.y_training.tolist() == [3, 7, 8]


def text_learner():
    return ActiveLearner(make_pipeline(CountVectorizer(), LogisticRegression()), margin_sampling)


def committee():
    trees = [modAL.models.ActiveLearner(DecisionTreeClassifier(random_state=n)) for n in range(3)]
    return modAL.models.Committee(trees, logistic_disagreement_sampling)


def one_at_a_time():
    return ActiveLearner(LogisticRegression(), lambda learner, pool: len(pool) - 1)


@pytest.mark.filterwarnings("ignore:.*identical")
@pytest.mark.parametrize(
    ("make", "pool"),
    [
        (stock, sp.hstack([X, sp.csr_matrix((80, 2000))]).tocoo()),
        (lambda: ActiveLearner(LogisticRegression(), margin_sampling), FRAME.set_axis([0] * 80)),
        (text_learner, [f"item{n} is of kind{name}" for n, name in enumerate(NAMES)]),
        (committee, X),
        (one_at_a_time, X),
    ],
)
def test_any_pool_and_learner(tmp_path, make, pool):
    with learner_session(make(), pool, classes=[3, 7], session=tmp_path / "s.qbc") as session:
        work(session, 12)
        item = session.next()
        assert (item.reason, sorted(item.ranking)) == ("strategy", ["3", "7"])


def test_another_pool_is_refused(tmp_path):
    with learner_session(stock(), X, classes=[3, 7], session=tmp_path / "s.qbc"):
        pass
    with pytest.raises(QbcError, match="another pool"):
        learner_session(stock(), X[::-1], session=tmp_path / "s.qbc").__enter__()
