"""The data sets, options and statistics that the benchmarks share."""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

TUNING_TABLES = [
    "pendigits", "satimage-train", "optdigits", "segment", "vehicle", "splice", "car",
    "spambase", "kr-vs-kp", "phoneme", "magic", "credit-a", "tic-tac-toe", "adult",
]  # fmt: skip
OTHER_TABLES = ["breast-w", "heart-statlog", "ionosphere", "pima", "sonar", "vote"]
TABLES = TUNING_TABLES + OTHER_TABLES
TEXTS = ["sms-spam", "trec", "ag-news-test", "banking77"]
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def parser(description, data=True):
    options = argparse.ArgumentParser(description=description)
    if data:
        options.add_argument("--data", type=Path, required=True, help="holds tables/ and text/")
    return options


def path_of(data, name):
    table = data / "tables" / f"{name}.csv.gz"
    return table if table.exists() else data / "text" / f"{name}.csv.gz"


def read(data, name):
    """A data set's features and labels, in the file's order."""
    frame = pd.read_csv(
        path_of(data, name), na_values=["?"], keep_default_na=False, dtype={"label": str}
    )
    return frame.drop(columns="label"), frame["label"].to_numpy(dtype=str)


def load(data, name, rows=None, seed=0):
    """A data set's features and labels, shuffled, and cut to ``rows`` if given."""
    frame, labels = read(data, name)
    frame = frame.sample(frac=1, random_state=seed).iloc[:rows]
    return frame.reset_index(drop=True), labels[frame.index]


def cases_of(data, name, seeds, rows=3000, **options):
    """The pool and the held-out third that `qbc simulate` would make, for each seed."""
    from qbc_labeling.intake.import_options import ImportOptions
    from qbc_labeling.intake.planning import plan_import
    from qbc_labeling.simulation.cases import make_cases

    plan = plan_import(path_of(data, name), ImportOptions(label_column="label", **options))
    return make_cases(plan, seeds, rows)


def encode(frame):
    """A table as an expert would give it to trees: one-hot categories, gaps filled by medians."""
    numbers = pd.get_dummies(frame, dtype=float)
    return numbers.fillna(numbers.median()).to_numpy(dtype=np.float32)


def mean_interval(values):
    """The mean, and half the width of its 95% t interval."""
    values = np.asarray(values, dtype=float)
    return values.mean(), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def median_seconds(call, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def cpu_seconds(calls, repeats):
    """The least CPU time of each. They take turns, so that other load falls on all alike."""
    times = dict.fromkeys(calls, np.inf)
    for _ in range(repeats):
        for name, call in calls.items():
            start = time.process_time()
            call()
            times[name] = min(times[name], time.process_time() - start)
    return times


def print_table(header, rows):
    """Print a Markdown table, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
