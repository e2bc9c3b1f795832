"""An expert's set-up in modAL and in scikit-activeml, on the rows of a simulated session.

Each peer yields, at every checkpoint, the pool's labelled rows and its held-out predictions.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from modAL.uncertainty import margin_sampling
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from benchmarks.common import encode
from qbc_labeling.model.ngrams import Ngrams
from qbc_plugin import ActiveLearner


class SetUp(NamedTuple):
    model: object
    pool: object  # features
    test: object


def set_up(pool, test, seed):
    """A forest for tables, and TF-IDF and regression for text. Takes the rows as frames."""
    if list(pool) != ["text"]:
        X = encode(pd.concat([pool, test]))
        return SetUp(RandomForestClassifier(100, random_state=seed), X[: len(pool)], X[len(pool) :])
    words, model = _for_text()
    return SetUp(model, words.fit_transform(pool["text"]), words.transform(test["text"]))


def on_same_features(frame, case):
    """As `set_up`, but with qbc's own n-grams, which are more accurate than words and slower."""
    pool, test = frame.iloc[case.rows], frame.iloc[case.test_rows]
    if list(frame) != ["text"]:
        return set_up(pool, test, case.settings.seed)
    units = [Ngrams(unit).fit(pool["text"].tolist()) for unit in ("words", "characters")]
    pool, test = (
        normalize(sp.hstack([unit.transform(rows["text"].tolist()) for unit in units], "csr"))
        for rows in (pool, test)
    )
    # An n-gram in no labelled row gets no weight anyway, and the fit is far quicker without it.
    return SetUp(make_pipeline(VarianceThreshold(), _for_text()[1]), pool, test)


def _for_text():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    return words, LogisticRegression(C=10, class_weight="balanced", max_iter=300)


def on_raw_rows(frame, y, labels):
    """The same model, fitted to the first ``labels`` rows, as a function of raw rows."""
    if list(frame) != ["text"]:
        model, X, _ = set_up(frame, frame[:1], 0)
        model.fit(X[:labels], y[:labels])
        names, gaps = pd.get_dummies(frame).columns, frame.median(numeric_only=True)
        return lambda rows: model.predict(
            pd.get_dummies(rows.fillna(gaps)).reindex(columns=names, fill_value=0).to_numpy("f")
        )
    words, model = _for_text()
    model.fit(words.fit_transform(frame["text"])[:labels], y[:labels])
    return lambda rows: model.predict(words.transform(rows["text"]))


def modal(frame, case, checkpoints, *, at_random=False):
    return _by_margin(on_same_features(frame, case), case, checkpoints, at_random)


def on_vectors(case, checkpoints, *, centred):
    """Logistic regression on the session's own unit vectors, side by side if there are several."""
    pools, tests = [], []
    for key, pool in case.vectors.items():
        centre = pool.mean(axis=0) if centred else 0
        pools.append(normalize(pool - centre) / len(case.vectors) ** 0.5)
        tests.append(normalize(case.test_vectors[key] - centre) / len(case.vectors) ** 0.5)
    return _by_margin(SetUp(_for_text()[1], np.hstack(pools), np.hstack(tests)), case, checkpoints)


def _by_margin(given, case, checkpoints, at_random=False):
    seed, y = case.settings.seed, case.truth
    model, pool, test = given
    learner = ActiveLearner(model, margin_sampling)
    shuffled, labelled = np.random.default_rng(seed).permutation(len(y)), np.empty(0, int)
    for count in checkpoints:
        rest, wanted = shuffled[~np.isin(shuffled, labelled)], count - len(labelled)
        picks = np.arange(wanted)  # at random, until there are two classes
        if len(set(y[labelled])) > 1 and wanted < len(rest) and not at_random:
            picks = learner.query(pool[rest], n_instances=wanted)[0]
        labelled = np.concatenate([labelled, rest[picks]])
        predicted = np.full(len(case.test_rows), y[labelled[0]])
        if len(set(y[labelled])) > 1:
            predicted = learner.fit(pool[labelled], y[labelled]).predict(test)
        yield labelled, predicted


def skactiveml(frame, case, checkpoints):
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    seed, y = case.settings.seed, case.truth
    model, pool, test = on_same_features(frame, case)  # tables only: it takes no sparse rows
    learner = SklearnClassifier(model, classes=np.arange(len(case.classes)), random_state=seed)
    strategy = UncertaintySampling("margin_sampling", random_state=seed)
    known, labelled = np.full(len(y), np.nan), []
    for count in checkpoints:
        picks = np.random.default_rng(seed).permutation(len(y))[:count]
        if len(labelled):
            wanted = count - len(labelled)
            picks = strategy.query(pool, known, learner, fit_clf=False, batch_size=wanted)
        known[picks] = y[picks]
        labelled = np.flatnonzero(~np.isnan(known))
        yield labelled, learner.fit(pool, known).predict(test)
