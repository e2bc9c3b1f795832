"""ASReview's default model on a file, and where buscarpy's test would stop an order of labels.

benchmarks.finding runs this with a Python that has `asreview` and `buscarpy`. The standard input
holds a function's name and its arguments, as JSON.
"""

import json
import sys

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle, Simulate
from asreview.models.models import get_ai_config
from buscarpy import calculate_h0
from sklearn.preprocessing import scale


def new_cycle():
    return ActiveLearningCycle.from_meta(get_ai_config("elas_u4")["value"])


def runs(path, starts):
    """``starts`` holds a seed and its two known rows for each run."""
    frame = pd.read_csv(path, keep_default_na=False)
    if "text" in frame:
        features = new_cycle().transform(pd.DataFrame({"title": "", "abstract": frame["text"]}))
    else:  # it has no features for tables, so its model gets the standardised columns
        features = scale(frame.drop(columns="label"))
    for seed, known in starts:
        np.random.seed(seed)  # noqa: NPY002 (as `asreview simulate --seed` does)
        run = Simulate(
            features, frame["label"], [new_cycle()], skip_transform=True, print_progress=False
        )
        run.label(known)
        run.review()  # until the last positive, after which the order no longer matters
        labels = np.zeros(len(frame), int)
        labels[: len(run._results)] = run._results["label"]
        yield {"finds": np.flatnonzero(labels).tolist(), "stop": next(stops([labels]))}


def stops(orders):
    for labels in map(np.array, orders):
        looks = range(10, rows := len(labels), 10)
        yield next((n for n in looks if calculate_h0(labels[:n], rows) < 0.05), rows)


if __name__ == "__main__":
    name, *arguments = json.load(sys.stdin)
    print(json.dumps([*{"runs": runs, "stops": stops}[name](*arguments)]))
