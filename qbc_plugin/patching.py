"""Mending modAL itself, for scripts that were written against it."""

import __future__

import importlib.util
import sys
import warnings
from collections.abc import Sequence
from functools import reduce
from typing import Any

import modAL
import numpy as np
import pandas as pd
import sklearn.utils
from modAL.models.base import BaseLearner
from modAL.utils.data import (
    add_row,
    data_hstack,
    data_vstack,
    drop_rows,
    enumerate_data,
    retrieve_rows,
)

from qbc_plugin.arrays import joined_classes
from qbc_plugin.rows import stack_rows, take_rows

_PANDAS = (pd.DataFrame, pd.Series)
_own_set_classes = modAL.Committee._set_classes


def patch_modal() -> None:
    """Make modAL 0.4.2.1 run on today's scikit-learn, pandas and NumPy.

    It rebinds names inside modAL's modules and nothing else. Calling it again changes nothing.
    Importing this package never calls it. It mends:

    - ``teach`` and ``fit``, also on a DataFrame or a Series;
    - ``query``, which read pandas objects by label and failed on a list;
    - ``modAL.expected_error``, if that is imported after the call, also on a DataFrame or 3-D rows;
    - a ``Committee`` of multi-output members, while a tag has only one value;
    - ``repr`` and ``clone`` of a learner.

    Of modAL's examples, ``runtime_comparison.py`` still fails: it needs three other libraries, and
    an option that scikit-learn has dropped. ``shape_learning.py`` runs for minutes.
    """
    _load_expected_error()
    BaseLearner.bootstrap_init = False  # clone and repr read this argument, which is not stored
    modAL.Committee._set_classes = _set_classes
    mends = {
        "add_row": _add_row,
        "drop_rows": _drop_rows,
        "enumerate_data": _enumerate_data,
        "check_X_y": _check_X_y,
        "data_hstack": _data_hstack,
        "data_vstack": _data_vstack,
        "retrieve_rows": _retrieve_rows,
    }
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "modAL":
            vars(module).update({key: mend for key, mend in mends.items() if key in vars(module)})


def _set_classes(committee: Any) -> None:
    """modAL can't join the classes of multi-output members when some tag has only one value."""
    try:
        _own_set_classes(committee)
    except ValueError:
        committee.classes_ = joined_classes([each.estimator.classes_ for each in committee])
        committee.n_classes_ = len(committee.classes_)


def _check_X_y(X: Any, y: Any, *, force_all_finite: bool = True, **options: Any) -> Any:
    """scikit-learn 1.8 dropped the old name of this option."""
    return sklearn.utils.check_X_y(X, y, ensure_all_finite=force_all_finite, **options)


def _data_vstack(blocks: Sequence[Any]) -> Any:
    return reduce(stack_rows, blocks) if isinstance(blocks[0], _PANDAS) else data_vstack(blocks)


def _data_hstack(blocks: Sequence[Any]) -> Any:
    if all(isinstance(block, _PANDAS) for block in blocks):
        return pd.concat(blocks, axis=1)
    return data_hstack([np.asarray(each) if isinstance(each, _PANDAS) else each for each in blocks])


def _retrieve_rows(X: Any, I: Any) -> Any:  # noqa: E741 (modAL's name for it)
    return take_rows(X, I) if isinstance(X, (*_PANDAS, list)) else retrieve_rows(X, I)


def _add_row(X: Any, row: Any) -> Any:
    if isinstance(X, (*_PANDAS, np.ndarray)) and np.ndim(row) == X.ndim - 1:
        return stack_rows(
            X, pd.DataFrame([row]) if isinstance(row, pd.Series) and hasattr(X, "iloc") else [row]
        )
    return add_row(X, row)


def _drop_rows(X: Any, I: Any) -> Any:  # noqa: E741
    return X.iloc[np.delete(np.arange(len(X)), I)] if isinstance(X, _PANDAS) else drop_rows(X, I)


def _enumerate_data(X: Any) -> Any:
    return (
        enumerate(X.iloc[i] for i in range(len(X))) if isinstance(X, _PANDAS) else enumerate_data(X)
    )


def _load_expected_error() -> None:
    """Import the one module that can't be: an annotation in it names ``np.float``."""
    name = "modAL.expected_error"
    spec: Any = importlib.util.find_spec(name)
    if name in sys.modules or spec is None:
        return
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        lazily_annotated = __future__.annotations.compiler_flag
        code = compile(spec.loader.get_source(name), spec.origin, "exec", lazily_annotated)
    module = importlib.util.module_from_spec(spec)
    exec(code, vars(module))
    sys.modules[name] = modAL.expected_error = module
