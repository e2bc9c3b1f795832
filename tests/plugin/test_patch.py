"""Patching lasts as long as the process, so it is tried in one of its own."""

import subprocess
import sys

SCRIPT = """
import sys
import numpy as np, pandas as pd, sklearn.utils
import modAL, modAL.batch
from modAL.models import ActiveLearner, Committee, learners
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
import qbc_plugin

def bindings():
    return {
        (name, key): id(value)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] in ("modAL", "numpy", "pandas", "sklearn")
        for key, value in vars(module).items()
    }

X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), index=range(12, 0, -1))
y = pd.Series([0, 1] * 6, index=X.index)
qbc_plugin.ActiveLearner(GaussianNB()).teach(X, y)
assert learners.check_X_y is sklearn.utils.check_X_y, "patched without being asked"

before = bindings()
qbc_plugin.patch_modal()
after = bindings()
assert {name.split(".")[0] for (name, _), _ in after.items() - before.items()} == {"modAL"}
assert not hasattr(pd.DataFrame, "append") and "float" not in vars(np)
qbc_plugin.patch_modal()
assert bindings() == after

committee = Committee([ActiveLearner(GaussianNB()) for _ in range(2)])
committee.fit(X[:4], y[:4])
picks, rows = committee.query(X, n_instances=2)
assert rows.equals(X.iloc[picks])
committee.teach(rows, y.iloc[picks])
assert committee.learner_list[0].X_training.shape == (6, 2)

taggers = Committee([ActiveLearner(DecisionTreeClassifier()) for _ in range(2)])
taggers.teach(X[:2], np.array([[0, 1, 1], [0, 0, 1]]))  # only the second tag has both values
assert taggers.classes_.tolist() == [0, 1, 2]

from modAL.expected_error import expected_error_reduction
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
flat = make_pipeline(FunctionTransformer(lambda X: np.reshape(X, (len(X), -1))), GaussianNB())
found = [
    ActiveLearner(clone(flat), expected_error_reduction, rows[:6], y[:6]).query(rows[6:])[0].item()
    for rows in (X, X.to_numpy(), X.to_numpy()[:, None])
]
assert len(set(found)) == 1
assert clone(ActiveLearner(GaussianNB())).fit(X, y).score(X, y) > 0.5
X, y = X.to_numpy(), y.to_numpy()
learner = ActiveLearner(GaussianNB(), expected_error_reduction, X[:6], y[:6])
picks, rows = learner.query(X[6:])
learner.teach(rows, y[6:][picks])
try:
    learner.teach(rows * np.nan, [0])
except ValueError:
    print(len(learner.y_training))
"""


def test_patch_is_explicit_idempotent_and_confined_to_modal():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout.strip() == "7", done.stderr
