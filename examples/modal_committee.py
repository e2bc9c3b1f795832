"""A modAL committee loop in which one argument is new: the query strategy."""

import numpy as np
from modAL.models import ActiveLearner, Committee
from sklearn.datasets import load_wine
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from qbc_plugin import logistic_disagreement_sampling, patch_modal

patch_modal()  # modAL's own teach fails on scikit-learn 1.8 and later

X, y = load_wine(return_X_y=True)
X_pool, X_test, y_pool, y_test = train_test_split(X, y, random_state=0)
X_first, X_pool, y_first, y_pool = train_test_split(
    X_pool, y_pool, train_size=6, stratify=y_pool, random_state=0
)

models = [
    GaussianNB(),
    DecisionTreeClassifier(random_state=0),
    ExtraTreesClassifier(10, random_state=0),
]
committee = Committee(
    [ActiveLearner(model, X_training=X_first, y_training=y_first) for model in models],
    query_strategy=logistic_disagreement_sampling,
)
print(f" 6 labels: {committee.score(X_test, y_test):.0%}")

for _ in range(6):
    picks, rows = committee.query(X_pool, n_instances=3)
    committee.teach(rows, y_pool[picks])  # a person would answer here
    X_pool, y_pool = np.delete(X_pool, picks, axis=0), np.delete(y_pool, picks)
print(f"24 labels: {committee.score(X_test, y_test):.0%}")
