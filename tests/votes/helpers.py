import numpy as np
import pandas as pd

from qbc_labeling import Session

CLASSES = ["ant", "bee", "cat"]


def voted(rows=400, wrong=0.2, spread=0.7, seed=0):
    """Three clusters, and a column of votes of which a share name another class."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=rows)
    points = 3 * np.eye(3)[codes] + spread * rng.normal(size=(rows, 3))
    moved = (codes + rng.integers(1, 3, rows) * (rng.random(rows) < wrong)) % 3
    frame = pd.DataFrame(points.round(4), columns=["x", "y", "z"])
    return frame.assign(old=np.array(CLASSES)[moved]), np.array(CLASSES)[codes]


def voted_session(where, frame, **options):
    return Session.create(where, frame, **{"vote_column": "old"} | options)


def answer(session, truth, count, batch=10):
    for number in range(count):
        if number % batch == 0:
            session.retrain()
        if item := session.next():
            session.label(item, truth[item.row])
    session.retrain()


def right(session, truth):
    return np.mean(session.to_frame(predictions=True)["qbc_label"] == truth)
