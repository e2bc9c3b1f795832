import numpy as np
import pandas as pd

from qbc_labeling import Session
from qbc_labeling.answers.tags import Tags

# No tag's name is among its words, so only labels can teach them.
WORDS = {
    "food": ["apple", "bread", "cheese"],
    "sport": ["tennis", "rugby", "hockey"],
    "urgent": ["now", "asap", "hurry"],
}
FILLER = ["the", "a", "some", "about", "with", "our", "their", "this", "that", "more", "less"]


def notes(rows=300, seed=0):
    """Short texts, each with a word for each of its tags; a fifth have none."""
    rng = np.random.default_rng(seed)
    truth = [[tag for tag in WORDS if rng.random() < 0.4] for _ in range(rows)]
    texts = [
        " ".join(rng.permutation([*(rng.choice(WORDS[t]) for t in tags), *rng.choice(FILLER, 4)]))
        for tags in truth
    ]
    return pd.DataFrame({"text": [f"{text} n{n}" for n, text in enumerate(texts)]}), truth


FRAME, TRUTH = notes()


def new_session(where, frame=FRAME, classes=tuple(WORDS), **options):
    return Session.create(where, frame, classes=list(classes), multi_label=True, **options)


def answer(session, count, truth=TRUTH, every=20):
    """Truly, among the session's tags, with a round now and then."""
    for number in range(1, count + 1):
        if (item := session.next()) is None:
            break
        session.label(item, [tag for tag in truth[item.row] if tag in session.classes])
        if number % every == 0:
            session.retrain()


def labels(session):
    return {entry.item.row: entry.item.label for entry in session.browse.history(limit=10_000)}


def f1(predicted, truth):
    bits = {}
    said, there = (
        Tags().codes(Tags().code([bits.setdefault(t, len(bits)) for t in row]) for row in rows)
        for rows in (predicted, truth)
    )
    return Tags().scores(said, there)[0]
