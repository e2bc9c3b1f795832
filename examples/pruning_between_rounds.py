"""A modAL loop in which only a fifth of the committee scores the pool."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.tree import ExtraTreeClassifier

from qbc_plugin import ActiveLearner, Committee
from qbc_pruning import PrunedStrategy, prune

X, y = load_digits(return_X_y=True)
pool, X_test, answers, y_test = train_test_split(X, y, random_state=0)

learners = [ActiveLearner(ExtraTreeClassifier(random_state=seed)) for seed in range(50)]
# Every query prunes the full committee afresh, so it never dwindles.
committee = Committee(learners, query_strategy=PrunedStrategy(size=0.2))

for labelled in range(20, 161, 20):
    picks, rows = committee.query(pool, n_instances=20)
    committee.teach(rows, answers[picks])
    pool, answers = np.delete(pool, picks, axis=0), np.delete(answers, picks)
    print(f"{labelled:3} labels: {committee.score(X_test, y_test):.1%} right")

small, ordering = prune(committee, pool, size="auto", tolerance=0.05, return_ordering=True)
print(
    f"{len(small)} of {len(committee)} members keep {1 - ordering.changed[-1]:.1%} of the "
    f"decisions on the pool, and are {small.score(X_test, y_test):.1%} right"
)
