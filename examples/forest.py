"""A random forest is a committee already: query it, then see what its trees' diversity earns."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from qbc_plugin import (
    ActiveLearner,
    ambiguity_decomposition,
    logistic_disagreement_sampling,
    members_of,
)

X_pool, X_test, y_pool, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
learner = ActiveLearner(RandomForestClassifier(25, random_state=0), logistic_disagreement_sampling)

for _ in range(5):  # the first batch is random, since nothing is known yet
    picks, rows = learner.query(X_pool, n_instances=20, diverse=True)
    learner.teach(rows, y_pool[picks])
    X_pool, y_pool = np.delete(X_pool, picks, axis=0), np.delete(y_pool, picks)
    print(f"{len(learner.y_training):3} labels: {learner.score(X_test, y_test):.0%}")

members = members_of(learner)
columns = np.searchsorted(members.classes, y_test)
parts = ambiguity_decomposition(members.outputs(X_test, "label"), columns, loss="zero_one")
print(
    f"forest's error {parts.error:.2f} = trees' error {parts.mean_error:.2f}"
    f" − good diversity {parts.good_diversity:.2f} + bad diversity {parts.bad_diversity:.2f}"
)
