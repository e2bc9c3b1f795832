"""A saved session around a user's own modAL learner and pool."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp

from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.importing import create_session
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.kinds import KINDS
from qbc_labeling.learners.modal import ModalLearner, known_labels, teach_if_possible
from qbc_labeling.ledger.class_changes import changed_class
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.states import codes_of_originals
from qbc_labeling.session import Session
from qbc_labeling.spelling import class_key
from qbc_plugin import patch_modal
from qbc_plugin.errors import QbcError
from qbc_plugin.rows import count_rows, pandas_if_frame, sliceable, take_rows
from qbc_storage.location import Where
from qbc_storage.store import session_exists

_WIDEST_TABLE = 1_000

# For each learner: the session that taught it, how it was before, and how many labels it left.
_taught: WeakKeyDictionary[Any, tuple[str, Any, int]] = WeakKeyDictionary()


@contextmanager
def learner_session(
    learner: Any,
    X_pool: Any,
    *,
    classes: Sequence[Any] | None = None,
    session: Where,
    annotator: str | None = None,
    seed: int = 0,
    bootstrap: bool = False,
) -> Iterator[Session]:
    """Start or resume a session whose rounds use ``learner``, and teach it the labels on leaving.

    The learner is taught the values in ``classes``, whatever the screen renames them to.
    ``bootstrap`` is passed to ``teach``.
    """
    if not (hasattr(learner, "teach") and hasattr(learner, "query_strategy")):
        raise QbcError(f"{type(learner).__name__} is no modAL learner; wrap it in ActiveLearner.")
    patch_modal()
    X = sliceable(X_pool)
    known = sorted(set(known_labels(learner)))
    given = known if classes is None else np.asarray(classes).tolist()
    teach = {"bootstrap": True} if bootstrap else {}
    with _open(session, _as_table(X), given, annotator, seed) as opened:
        address = opened.store.location.address
        taught_by, untaught, count = _taught.get(learner, ("", None, 0))
        resumed = taught_by == address and count == len(known_labels(learner))
        untaught = untaught if resumed else deepcopy(learner)
        own = ModalLearner(untaught, X, lambda: _class_values(opened, given + known), teach)
        opened.make_learner = lambda _pool: own
        yield opened
        if resumed:
            vars(learner).clear()
            vars(learner).update(vars(deepcopy(untaught)))
        _teach(learner, opened, X, _class_values(opened, given + known), teach)
        _taught[learner] = address, untaught, len(known_labels(learner))


def _open(
    where: Where, table: pd.DataFrame, classes: list[Any], annotator: str | None, seed: int
) -> Session:
    rows = pd.util.hash_pandas_object(table.astype(str), index=False)
    digest = hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()
    if not session_exists(where):
        plan = plan_import(table, ImportOptions(classes=[str(c) for c in classes], seed=seed))
        # The learner sees every column, so only rows equal in all of them are copies.
        for column in plan.columns:
            if column.left_out != "export":
                kind = "text" if KINDS[column.kind].names_files else None  # it reads them itself
                plan.set_column(column.name, role="feature", kind=kind)
        create_session(where, plan)
    opened = Session.open(where, annotator)
    with opened.store.write() as tx:
        same = tx.items.count() == len(table)
        same = same and tx.settings.get("pool_digest", digest) == digest
        if same:
            tx.settings.update(pool_digest=digest)
    if not same:
        opened.close()
        raise QbcError(
            f"{opened.store.location} was made from another pool; pass the same rows in the same "
            "order, or name a new session."
        )
    return opened


def _as_table(X: Any) -> pd.DataFrame:
    """The pool as the session keeps it, for the screen, the export and the report."""
    if not count_rows(X):
        raise QbcError("The pool is empty; pass at least one row.")
    if isinstance(X := pandas_if_frame(X), pd.DataFrame):
        return X.reset_index(drop=True)
    if sp.issparse(X) and X.shape[1] > _WIDEST_TABLE:
        rows = (zip(row.indices, row.data, strict=True) for row in sp.csr_matrix(X))
        return pd.DataFrame({"x": [" ".join(f"x{i}={v:.6g}" for i, v in row) for row in rows]})
    values = (
        X.toarray() if sp.issparse(X) else np.asarray(pd.Series(X) if np.ndim(X[:1]) < 2 else X)
    )
    if values.ndim == 1:
        return pd.DataFrame({"item": [str(value) for value in values]})
    values = values.reshape(len(values), -1)
    table = pd.DataFrame(values[:, :_WIDEST_TABLE]).add_prefix("x")
    if values.shape[1] > _WIDEST_TABLE:
        rest = pd.DataFrame(values[:, _WIDEST_TABLE:])
        table["digest of the rest"] = pd.util.hash_pandas_object(rest, index=False).map(hex)
    return table


def _class_values(session: Session, given: list[Any]) -> dict[int, Any]:
    """What the learner calls each class id. Where it counts classes, a new one gets a number."""
    with session.store.read() as tx:
        names = {stored.id: stored.name for stored in ClassSet(tx).by_id.values()}
        for rename in reversed(tx.events.find(["rename_class"], live=True)):
            names[changed_class(rename)] = rename.detail["before"]["name"]
    free = {class_key(str(value)): value for value in given}
    numbered = bool(given) and not isinstance(given[0], str)
    values: dict[int, Any] = {}
    for class_id, name in names.items():
        taken = [*given, *values.values()]
        if class_key(name) in free:
            values[class_id] = free.pop(class_key(name))
        elif numbered:
            own = int(name) if name.isdecimal() else None
            values[class_id] = max(taken) + 1 if own is None or own in taken else own
        else:
            values[class_id] = name
    return values


def _teach(
    learner: Any, session: Session, X: Any, values: dict[int, Any], options: dict[str, Any]
) -> None:
    with session.store.read() as tx:
        labels = codes_of_originals(tx.states.labelled(), ClassSet(tx))
    if not labels:
        return
    y = np.array([values[label] for label in labels.values()])
    if not teach_if_possible(learner, take_rows(X, np.array(list(labels))), y, options):
        warnings.warn("The labels are saved, but are too few to fit the model.", stacklevel=4)
