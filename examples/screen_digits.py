"""Teach your own modAL learner through the labeling screen.

Run it in a terminal, press each digit's key, and q when you have had enough. Run it again to go on.
"""

from modAL.uncertainty import margin_sampling
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

import qbc_tui
from qbc_plugin import ActiveLearner

X, y = load_digits(return_X_y=True)
X_pool, X_test, _, y_test = train_test_split(X / 16, y, random_state=0)
learner = ActiveLearner(LogisticRegression(C=10, max_iter=500), query_strategy=margin_sampling)

qbc_tui.label(
    learner,
    X_pool,
    classes=range(10),
    session="digits.qbc",
    display=lambda row: X_pool[row].reshape(8, 8),
)

if hasattr(learner.estimator, "classes_"):
    print(f"Taught {len(learner.y_training)} labels: {learner.score(X_test, y_test):.0%} right.")
