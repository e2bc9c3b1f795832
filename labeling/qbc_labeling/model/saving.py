"""Models on disk, in the skops format: data, with no pickle in it."""

import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import sklearn
import skops.io
from sklearn.pipeline import Pipeline
from sklearn.tree._tree import Tree
from skops.io.exceptions import UntrustedTypesFoundException

from qbc_labeling.model.featurizer import Featurizer
from qbc_labeling.model.naming import NAMED, NamedClasses
from qbc_labeling.model.parsing import CellParser
from qbc_plugin.errors import QbcError

_OWN_TYPES = {
    "calibration": ["Calibration"],
    "committee": ["CommitteeClassifier", "Evidence"],
    "encoder_shares": ["SharedKernel", "SharedRidge"],
    "featurizer": ["Featurizer"],
    "kernel_models": ["KernelRidge", "LinearRidge"],
    "keywords": ["Keywords"],
    "member": ["FittedMember"],
    "naming": ["NamedClasses", "NamedTags"],
    "neighbours": ["Neighbours"],
    "ngrams": ["Ngrams"],
    "parsing": ["CellParser"],
    "space": ["FrameSpace"],
    "table_views": ["Numbers", "TableViews"],
    "tag_committee": ["TagCommittee"],
    "tag_members": ["TagMember"],
    "tag_votes": ["TagVoteViews"],
    "text_views": ["EncoderViews", "MeaningViews", "NgramViews"],
    "tree_models": ["BaggedTree", "ExtraTrees"],
    "views": ["Views"],
    "vote_committee": ["VoteCommittee"],
    "vote_members": ["Opinion", "WeighedVotes"],
    "vote_views": ["VoteViews"],
    "voter": ["Voter", "Voters"],
}
# All that a model may hold, beside what skops itself trusts.
TRUSTED_TYPES = (
    "scipy.sparse._csr.csr_array",
    "sklearn.tree._tree.Tree",  # checked after loading
    "qbc_labeling.columns.Column",
    *(f"qbc_labeling.model.{part}.{name}" for part, names in _OWN_TYPES.items() for name in names),
)
_STEPS = [[CellParser, Featurizer, last] for last in NAMED.values()]
# How skops's schema.json holds the version that scikit-learn adds to an estimator's state.
_WRITER = re.compile(rb'"_sklearn_version": \{[^}]*?"content": "\\"(\d+\.\d+)([\w.]*)')


def save_model(model: Pipeline, path: Path) -> None:
    skops.io.dump(model, path, compression=zipfile.ZIP_DEFLATED)


def load_model(path: str | os.PathLike[str]) -> Pipeline:
    """Load the pipeline that ``qbc export --model`` wrote, trusting only a fixed list of types."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise QbcError(f"Cannot read {path}: {error.strerror}; check the name.") from error
    try:
        model = skops.io.loads(content, trusted=list(TRUSTED_TYPES))
        whole = _is_ours(model) and all(map(_is_sound, _trees_in(model)))
    except UntrustedTypesFoundException:
        strangers = sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED_TYPES))
        raise QbcError(
            f"{path} holds {', '.join(strangers)}, which qbc does not trust; export the model "
            "again from its session."
        ) from None
    except Exception as error:  # damage can surface in zipfile, NumPy, skops or any constructor
        raise _from_another_release(path, content) or _not_a_model(path) from error
    if not whole:
        raise _not_a_model(path)
    return model


def _is_ours(model: object) -> bool:
    if not isinstance(model, Pipeline) or [type(step) for _, step in model.steps] not in _STEPS:
        return False
    return hasattr(model[1], "space_") and len(model[2].estimator_.members_) > 0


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


def _from_another_release(path: object, content: bytes) -> QbcError | None:
    """Explains an intact model of qbc's that this scikit-learn cannot rebuild."""
    with suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        schema = archive.read("schema.json")
        writer = _WRITER.search(schema)
        if not writer or archive.testzip() or NamedClasses.__module__.encode() not in schema:
            return None
        if not sklearn.__version__.startswith(f"{writer[1].decode()}."):
            return QbcError(
                f"{path} was written with scikit-learn {b''.join(writer.groups()).decode()}, and "
                f"{sklearn.__version__} cannot read it; install that version, or export the model "
                "again from its session."
            )
    return None
