"""Item-by-item strategies on a budget, beside scikit-activeml's, with the same model."""

import numpy as np
from skactiveml import stream
from skactiveml.classifier import SklearnClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from benchmarks import common
from qbc_plugin import StreamStrategy

TABLES = ["pendigits", "satimage-train", "segment", "spambase", "phoneme", "magic"]
STREAM, HELD_OUT, BUDGET, FIRST = 1000, 1000, 0.1, 10
PEERS = ["StreamRandomSampling", "VariableUncertainty", "Split", "RandomVariableUncertainty"]


def ours(seed):
    strategy = StreamStrategy(BUDGET, random_state=seed)
    return lambda model, row: len(strategy(model.estimator_, row)[0])


def peer(name, seed):
    strategy = getattr(stream, name)(budget=BUDGET, random_state=seed)

    def asks(model, row):
        picks = strategy.query(row, **({} if name == "StreamRandomSampling" else {"clf": model}))
        strategy.update(row, picks)
        return len(picks)

    return asks


def run(asks, X, y):
    """The mean held-out accuracy after every 50 rows, and the labels asked for."""
    known, scores = list(range(FIRST)), []
    # While the labels are all of one class, this wrapper predicts that class.
    model = SklearnClassifier(LogisticRegression(), classes=np.unique(y), random_state=0)
    model.fit(X[known], y[known])
    for row in range(FIRST, FIRST + STREAM):
        if asks(model, X[[row]]):
            known.append(row)
            model.fit(X[known], y[known])
        if (row - FIRST) % 50 == 49:
            scores.append(model.score(X[-HELD_OUT:], y[-HELD_OUT:]))
    return 100 * np.mean(scores), len(known) - FIRST


def compare(data, name, seed):
    frame, labels = common.load(data, name, FIRST + STREAM + HELD_OUT, seed)
    X = StandardScaler().fit_transform(common.encode(frame))
    y = np.unique(labels, return_inverse=True)[1]
    return [run(asks, X, y) for asks in (*(peer(each, seed) for each in PEERS), ours(seed))]


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    options = parser.parse_args()
    runs = np.array([[compare(options.data, n, s) for s in range(options.seeds)] for n in TABLES])
    rows = []
    for column, name in enumerate([*PEERS, "StreamStrategy"]):
        accuracy, asked = runs[:, :, column, 0], runs[:, :, column, 1]
        gap = common.mean_interval((accuracy - runs[:, :, 0, 0]).mean(axis=0))
        means = (f"{value:.1f}" for value in (*accuracy.mean(axis=1), accuracy.mean()))
        lead = "{:+.1f} ± {:.1f}".format(*gap) if column else ""
        rows.append([f"`{name}`", *means, lead, f"{asked.min():.0f}–{asked.max():.0f}"])
    common.print_table(["", *TABLES, "mean", "over random", "labels"], rows)


if __name__ == "__main__":
    main()
