"""Query a list of strings through a pipeline, with text labels and none to start from."""

from itertools import product

from sklearn.ensemble import BaggingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from qbc_plugin import ActiveLearner, logistic_disagreement_sampling

things = ["The battery", "The strap", "The screen", "Delivery", "The manual", "Support"]
verdicts = {
    "positive": ["is excellent", "was a delight", "works perfectly", "exceeded my hopes"],
    "negative": ["is dreadful", "was a letdown", "failed at once", "wasted my time"],
}
answers = {
    f"{thing} {verdict}.": label
    for label, phrases in verdicts.items()
    for thing, verdict in product(things, phrases)
}
pool = list(answers)

members = BaggingClassifier(LogisticRegression(C=100), n_estimators=5, random_state=0)
learner = ActiveLearner(make_pipeline(TfidfVectorizer(), members), logistic_disagreement_sampling)

for _ in range(4):
    _, texts = learner.query(pool, n_instances=4, diverse=True)
    learner.teach(texts, [answers[text] for text in texts])  # a person would answer here
    pool = [text for text in pool if text not in texts]
    print(*texts)
print(f"{learner.score(pool, [answers[text] for text in pool]):.0%} right on the other {len(pool)}")
