import numpy as np
import pandas as pd

from qbc_labeling import Session


def blobs(rows=60, seed=0):
    """Two well-separated classes, sorted by class as users' files often are."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(["a", "b"], [rows // 2, rows - rows // 2])
    points = rng.normal(size=(rows, 2)) + 4 * (truth == "b")[:, None]
    return pd.DataFrame(points.round(4), columns=["x", "y"]), truth


def new_session(where, rows=60, classes=("a", "b"), **options):
    return Session.create(where, blobs(rows)[0], classes=list(classes), **options)


def answer(session, count):
    """Label the next items of a `blobs` session truly, and return them."""
    truth = blobs(session.status().items)[1]
    items = []
    while len(items) < count and (item := session.next()):
        session.label(item, truth[item.row])
        items.append(item)
    return items
