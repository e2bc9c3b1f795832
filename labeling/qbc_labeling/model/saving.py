"""Models on disk, in the skops format: data, with no pickle in it."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import skops.io
from sklearn.pipeline import Pipeline
from sklearn.tree._tree import Tree
from skops.io.exceptions import UntrustedTypesFoundException

from qbc_plugin.errors import QbcError

_OWN_TYPES = {
    "calibration": ["Calibration"],
    "committee": ["CommitteeClassifier", "Evidence"],
    "featurizer": ["Featurizer"],
    "kernel_models": ["KernelRidge", "LinearRidge"],
    "member": ["FittedMember"],
    "naming": ["NamedClasses"],
    "neighbours": ["Neighbours"],
    "ngrams": ["Ngrams"],
    "parsing": ["CellParser"],
    "space": ["FrameSpace"],
    "table_views": ["Numbers", "TableViews"],
    "text_views": ["MeaningViews", "NgramViews"],
    "tree_models": ["BaggedTree", "ExtraTrees"],
    "views": ["Views"],
}
# All that a model may hold, beside what skops itself trusts.
TRUSTED_TYPES = (
    "scipy.sparse._csr.csr_array",
    "sklearn.tree._tree.Tree",  # checked after loading
    "qbc_labeling.columns.Column",
    *(f"qbc_labeling.model.{part}.{name}" for part, names in _OWN_TYPES.items() for name in names),
)


def save_model(model: Pipeline, path: Path) -> None:
    skops.io.dump(model, path, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def load_model(path: str | os.PathLike[str]) -> Pipeline:
    """Load the pipeline that ``qbc export --model`` wrote, trusting only a fixed list of types."""
    try:
        model = skops.io.load(Path(path), trusted=list(TRUSTED_TYPES))
    except UntrustedTypesFoundException:
        strangers = sorted(set(skops.io.get_untrusted_types(file=Path(path))) - set(TRUSTED_TYPES))
        raise QbcError(
            f"{path} holds {', '.join(strangers)}, which qbc does not trust; export the model "
            "again from its session."
        ) from None
    except OSError as error:
        raise QbcError(f"Cannot read {path}: {error.strerror}; check the name.") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise _not_a_model(path) from error
    if not isinstance(model, Pipeline) or not all(map(_is_sound, _trees_in(model))):
        raise _not_a_model(path)
    return model


def _trees_in(model: object) -> Iterator[Tree]:
    parts, seen = [model], set()
    while parts:
        if id(part := parts.pop()) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, Tree):
            yield part
        elif isinstance(part, dict):
            parts += part.values()
        elif isinstance(part, list | tuple):
            parts += part
        elif isinstance(part, np.ndarray) and part.dtype == object:
            parts += list(part.flat)
        elif hasattr(part, "__dict__"):
            parts += vars(part).values()


def _is_sound(tree: Tree) -> bool:
    """scikit-learn follows a tree's indices without checking them."""
    if not 0 < tree.node_count <= tree.capacity:
        return False
    inner = np.flatnonzero(tree.children_left != -1)
    children = np.stack([tree.children_left[inner], tree.children_right[inner]])
    features = tree.feature[inner]
    return bool(
        ((inner < children) & (children < tree.node_count)).all()
        and ((features >= 0) & (features < tree.n_features)).all()
    )


def _not_a_model(path: object) -> QbcError:
    return QbcError(f"{path} is damaged or is not a model; write one with `qbc export --model`.")
