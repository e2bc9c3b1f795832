"""Active learning and pruning for regressors, on five tables."""

from functools import partial

import modAL
import numpy as np
import pandas as pd
from modAL.disagreement import max_std_sampling
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor

from benchmarks import common
from qbc_plugin import ambiguity_sampling
from qbc_pruning import prune

TABLES = ["abalone", "airfoil", "california", "concrete", "wine-white"]
ROWS, BATCH, LABELS, MEMBERS = 3000, 10, 200, 10
STRATEGIES = {
    "random order": lambda committee, X, count: (np.arange(count), None),  # the rows are shuffled
    "modAL `max_std_sampling`": max_std_sampling,
    "`ambiguity_sampling`": ambiguity_sampling,
    "the same, `diverse=True`": partial(ambiguity_sampling, diverse=True),
}


def thirds(data, name, seed):
    frame = pd.read_csv(data / "numbers" / f"{name}.csv.gz", na_values=["?"])
    frame = frame.sample(frac=1, random_state=seed)[:ROWS]
    y = frame.pop("label").to_numpy(float)
    return common.encode(frame), y / y.std(), len(y) // 3


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def learning(X, y, third, seed):
    """Each strategy's mean held-out RMSE over the batches."""
    for strategy in STRATEGIES.values():
        known, left, errors = np.arange(BATCH), np.arange(BATCH, 2 * third), []
        while len(known) <= LABELS:
            forest = RandomForestRegressor(MEMBERS, random_state=seed).fit(X[known], y[known])
            errors.append(rmse(forest, X[2 * third :], y[2 * third :]))
            committee = modAL.CommitteeRegressor([*map(modAL.ActiveLearner, forest.estimators_)])
            for learner in committee:
                learner.X_training = X[known]
            picks = strategy(committee, X[left], BATCH)[0]
            known, left = np.append(known, left[picks]), np.delete(left, picks)
        yield np.mean(errors)


def pruning(X, y, third, seed):
    bagged = BaggingRegressor(n_estimators=101, random_state=seed).fit(X[:third], y[:third])
    rows, truth = X[third : 2 * third], y[third : 2 * third]
    first = prune(bagged, rows, size=21, method="bagging")
    for model in first, prune(bagged, rows, size=21), prune(bagged, rows, truth, size=21), bagged:
        yield rmse(model, X[2 * third :], y[2 * third :])


PARTS = {  # the run, its number of seeds, and its rows
    "learning": (learning, 10, list(STRATEGIES)),
    "pruning": (pruning, 40, ["the first 21", "21, no label", "21, with labels", "all 101"]),
}


def main():
    parser = common.parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    for run, count, names in map(PARTS.get, options.parts):
        seeds = range(options.seeds or count)
        errors = np.array(
            [[[*run(*thirds(options.data, name, s), s)] for s in seeds] for name in TABLES]
        )
        rows = []
        for column, name in enumerate(names):
            own = errors[..., column]
            gap = common.mean_interval((own - errors[..., 0]).mean(axis=0))
            means = (f"{value:.3f}" for value in (*own.mean(axis=1), own.mean()))
            rows.append([name, *means, "{:+.4f} ± {:.4f}".format(*gap) if column else ""])
        common.print_table(["", *TABLES, "mean", "less the first row"], rows)


if __name__ == "__main__":
    main()
