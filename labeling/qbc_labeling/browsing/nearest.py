"""The earlier labels that a new class may have a claim on."""

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from qbc_labeling.kinds import need_vectors
from qbc_labeling.learners.pool import StoredPool
from qbc_labeling.learners.pool_features import PoolFeatures
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import answers_of_originals, unknown_on_originals
from qbc_labeling.model.views import Array, Views
from qbc_storage.records import Ask
from qbc_storage.store import Store

_NEWEST_LABELS = 5_000


def nearest_labels(store: Store, name: str, limit: int) -> list[Ask]:
    """Items of other classes, the most like this one's examples (and, in text, its name) first."""
    with store.read() as tx:
        classes = ClassSet(tx)
        states = tx.states.labelled()[-_NEWEST_LABELS:]
    new, labels = classes.get(name), answers_of_originals(states, classes)
    others = [state for state in states if new.id not in labels[state.original]]
    # A late tag can be missing only where it is unknown, and all of those deserve a look.
    unknown = unknown_on_originals(states, classes)
    unasked = [state for state in others if new.id in unknown.get(state.original, ())]
    others, least = (unasked, -np.inf) if unasked else (others, 0)
    examples = [item for item, label in labels.items() if new.id in label]
    if not others:
        return []
    pool = StoredPool(store)
    if embedded := need_vectors(pool.columns):
        pool = pool.changed(at_hand=np.array([*labels][-_NEWEST_LABELS:]))
    features = PoolFeatures(pool, embedded=embedded)
    candidates = features.of(np.array([state.original for state in others]))
    models = [features.of(np.array(examples))] if examples else []
    if candidates.has(["ngrams"]):
        models.append(features.of_names([f"{new.name}. {new.description}"]))
    if not models:
        return []
    likeness = np.max([_likeness(candidates, model) for model in models], axis=0)
    order = np.argsort(-likeness, kind="stable")[:limit]
    return [
        Ask(others[i].item_id, "nearest", float(likeness[i])) for i in order if likeness[i] > least
    ]


def _likeness(rows: Views, models: Views) -> Array:
    """Each row's likeness to its nearest model, averaged over the views that both have."""
    shared = rows.only(models.matrices).matrices
    by_view = [cosine_similarity(matrix, models.matrices[name]) for name, matrix in shared.items()]
    return np.asarray(np.mean(by_view, axis=0).max(axis=1))
