"""Models that the release saved still load, and give the answers that they gave then."""

import json
import pickle
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
import sklearn

from qbc_labeling import load_model
from qbc_labeling.model.saving import TRUSTED_TYPES
from qbc_plugin import QbcError
from tests.released.make_models import answers

FOLDER = Path(__file__).parents[1] / "fixtures" / "released"
EXPORTED, PICKLED = sorted(FOLDER.glob("*.skops")), sorted(FOLDER.glob("*.pickle"))

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def reads_old_trees():
    """scikit-learn 1.10 cannot load a tree of 1.9. This one holds nothing of qbc's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            pickle.loads((FOLDER / "tree.pickle").read_bytes())
    except (TypeError, ValueError):
        return False
    return True


def types_in(path):
    names = set()
    with zipfile.ZipFile(path) as archive:
        json.loads(
            archive.read("schema.json"),
            object_hook=lambda node: names.add(f"{node.get('__module__')}.{node.get('__class__')}"),
        )
    return names


def recorded(path):
    return json.loads(path.with_suffix(".json").read_bytes())


def assert_answers_as_it_did(model, path):
    expected = recorded(path)
    found = answers(model, expected["rows"])
    assert found.keys() == expected.keys() - {"rows", "scikit-learn"}
    for key, values in found.items():
        if key in ("classes", "predictions"):
            assert values == expected[key]
        else:  # members compute in single precision, and processors round differently
            np.testing.assert_allclose(values, expected[key], atol=1e-4, rtol=0)


@pytest.mark.parametrize("path", EXPORTED, ids=lambda path: path.stem)
def test_an_exported_model(path):
    if "sklearn.tree._tree.Tree" in types_in(path) and not reads_old_trees():
        with pytest.raises(QbcError, match=r"written with scikit-learn 1\.9\.1, and .* cannot"):
            load_model(path)
        pytest.skip(f"scikit-learn {sklearn.__version__} cannot load the trees of 1.9")
    model = load_model(path)
    try:
        assert_answers_as_it_did(model, path)
    except QbcError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize("path", PICKLED, ids=lambda path: path.stem)
def test_a_pickle(path):
    content = path.read_bytes()
    if b"sklearn.tree._tree" in content and not reads_old_trees():
        pytest.skip(f"scikit-learn {sklearn.__version__} cannot load the trees of 1.9")
    assert_answers_as_it_did(pickle.loads(content), path)


def test_nothing_is_skipped_on_the_scikit_learn_that_wrote_them():
    assert (len(EXPORTED), len(PICKLED)) == (5, 8)
    assert reads_old_trees() or sklearn.__version__ != recorded(PICKLED[0])["scikit-learn"]


def test_the_exported_models_hold_every_trusted_type():
    later = (".model.vote", ".model.encoder_shares.", ".EncoderViews", "Tag", "Keywords")
    released = {name for name in TRUSTED_TYPES if not any(part in name for part in later)}
    assert released <= {name for path in EXPORTED for name in types_in(path)}
