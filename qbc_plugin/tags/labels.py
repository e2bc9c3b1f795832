"""Labels that are tags: a row for each item, and a column of 0 and 1 for each tag."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from qbc_plugin.errors import QbcError

USE_COLUMNS = "Give a column of 0 and 1 for each tag, as scikit-learn's MultiLabelBinarizer makes."


def label_array(y: Any) -> NDArray[Any]:
    """Classes, numbers or tags as a dense array, which every estimator takes."""
    try:
        labels = np.atleast_1d(y.toarray() if sp.issparse(y) else y)
    except ValueError:
        raise QbcError(f"The rows' labels differ in length. {USE_COLUMNS}") from None
    # pandas gives objects for nullable columns, and for a mix of numbers and booleans.
    boxed = labels.dtype == object and labels.ndim == 2 and is_indicator(labels)
    return labels.astype(int) if boxed else labels


def column_names(y: Any) -> tuple[str, ...]:
    """The names of a DataFrame's several columns of labels. Empty for any other labels."""
    names = tuple(getattr(y, "columns", ()))
    named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names) > 1
    return names if named else ()


def in_order(y: Any, known: tuple[str, ...]) -> Any:
    """``y`` with its columns as in earlier batches, if both have names."""
    names = column_names(y)
    if not (known and names):
        return y
    if odd := sorted(set(known) ^ set(names)):
        raise QbcError(
            f"The new and the earlier labels differ in the columns {odd}. Give every batch the "
            "same columns, with 0 for a tag that its rows lack."
        )
    return y[list(known)]


def is_indicator(values: NDArray[Any]) -> bool:
    """Whether every value is 0 or 1."""
    if values.dtype == object:
        return all(isinstance(v, int | float | np.generic) and v in (0, 1) for v in values.flat)
    return values.dtype.kind in "biuf" and bool(((values == 0) | (values == 1)).all())


def checked_tags(y: Any, n_items: int, n_tags: int) -> NDArray[np.intp]:
    tags = label_array(y)
    if tags.shape != (n_items, n_tags):
        raise QbcError(
            f"y must have shape {(n_items, n_tags)}, not {tags.shape}, since the members predict "
            f"tags. {USE_COLUMNS}"
        )
    if not is_indicator(tags):
        raise QbcError("Tags must be 0 or 1, with none missing. Pass only fully labelled rows.")
    return tags.astype(np.intp)
