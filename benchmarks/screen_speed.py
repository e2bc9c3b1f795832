"""The labeling screen's speed, through a real terminal."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import load, median_seconds, parser, print_table
from benchmarks.screen_terminal import QBC, Terminal
from qbc_labeling import Session

ROWS = 100_000
PAUSE = 0.1  # between keys: several times a person's best pace, so that rounds never rest
SLOW_LEARNER = """
import sys, time
import numpy as np, qbc_tui
from qbc_plugin import ActiveLearner
from sklearn.naive_bayes import GaussianNB

class Slow(GaussianNB):
    def fit(self, X, y):
        end = time.monotonic() + 3
        while time.monotonic() < end:  # the worst case: it holds the interpreter lock
            pass
        return super().fit(X, y)

X = np.random.default_rng(0).normal(size=(2000, 8))
qbc_tui.label(ActiveLearner(Slow()), X, classes=["a", "b"], session=sys.argv[1],
              display=lambda row: f"#{row}#")
"""


def make_pool(data, name, folder):
    """A session of distinct rows, each ending in its number, and the key that labels each."""
    features, labels = load(data, name)
    rng = np.random.default_rng(0)
    picks = rng.integers(len(features), size=ROWS)
    pool = features.iloc[picks].reset_index(drop=True)
    if "text" in pool:
        pool["text"] += [f" {word}" for word in rng.integers(10**6, size=ROWS)]
    else:
        pool["fnlwgt"] += rng.integers(1000, size=ROWS)
    pool["mark"] = [f"#{row}#" for row in range(ROWS)]
    classes, keys = np.unique(labels[picks], return_inverse=True)
    path = folder / f"{name}.qbc"
    if not path.exists():
        Session.create(path, pool, classes=classes.tolist(), show_column="mark").close()
    return path, [str(key + 1) for key in keys]


def row_on(text):
    """The row on show, once its title and its last line agree."""
    title = re.search(r"─ row ([\d,]+)", text)
    row = title and int(title[1].replace(",", "")) - 1
    return row if title and f"#{row}#" in text else None


def label_items(terminal, key_for, count, pause=PAUSE):
    """Milliseconds from each key to the next item, and how many were pressed during a round."""
    times, in_rounds = [], 0
    for _ in range(count):
        row = row_on(text := terminal.text)
        in_rounds += "running" in text
        sent = terminal.send(key_for(row))
        painted = terminal.wait_for(lambda t, row=row: row_on(t) not in (None, row), listen=pause)
        times.append(1000 * (painted - sent))
    return times, in_rounds


def summary(name, times, in_rounds):
    figures = np.median(times), np.percentile(times, 99), max(times)
    return [name, len(times), in_rounds, *(f"{figure:.0f}" for figure in figures)]


def time_session(path, keys, size, count):
    with Terminal([*QBC, "label", path], size) as terminal:
        terminal.wait_for(lambda text: row_on(text) is not None and "round " in text)
        times, in_rounds = label_items(terminal, keys.__getitem__, count)
        terminal.send("12" * 10)
        terminal.wait_for(lambda text: f"{count + 20} of" in text and "running" in text)
        asked = terminal.send("q")
        return times, in_rounds, terminal.wait_for_exit() - asked


def time_slow_learner(folder):
    with Terminal([sys.executable, "-c", SLOW_LEARNER, folder / "slow.qbc"]) as terminal:
        terminal.wait_for(lambda text: row_on(text) is not None)
        terminal.send("1212")
        terminal.wait_for(lambda text: "4 of" in text and "running" in text)
        return label_items(terminal, lambda row: "12"[row % 2], 30)


def time_first_item(path):
    with Terminal([*QBC, "label", path]) as terminal:
        return terminal.wait_for(lambda text: row_on(text) is not None) - terminal.started


def type_without_pause(path, count=200):
    """Whether every key landed, in order, and the seconds that it took."""
    keys = random.Random(0).choices("12", k=count)
    with Terminal([*QBC, "label", path]) as terminal:
        terminal.wait_for(lambda text: row_on(text) is not None)
        sent = terminal.send("".join(keys) + "q")
        seconds = terminal.wait_for_exit() - sent
    with Session.open(path, read_only=True) as session:
        key_of = {stored.name: stored.key for stored in session.class_details()}
        saved = [key_of[entry.item.label] for entry in session.browse.history(limit=count)]
    return saved[::-1] == keys, seconds


def main():
    options = parser(__doc__)
    options.add_argument("--keys", type=int, default=200)
    options.add_argument("--keep", type=Path, help="a folder that keeps the imported pools")
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, rows, quits = Path(name), [], []
        for data_set, size in ("adult", (80, 24)), ("ag-news-test", (160, 48)):
            pool, keys = make_pool(arguments.data, data_set, arguments.keep or folder)
            path = shutil.copy(pool, folder / f"{data_set}-labelled.qbc")
            os.sync()  # or the first label would wait for the copy to reach the disk
            times, in_rounds, quitting = time_session(path, keys, size, arguments.keys)
            rows.append(summary(f"{data_set}, {size[0]}×{size[1]}", times, in_rounds))
            quits.append(quitting)
        rows.append(summary("a learner whose fit takes 3 s", *time_slow_learner(folder)))
        print_table(["case", "keys", "in a round", "median ms", "99th", "worst"], rows)
        in_order, burst = type_without_pause(path)
        waits = {
            '`python -c "import sklearn.ensemble"`': _run(
                [sys.executable, "-c", "import sklearn.ensemble"]
            ),
            "`qbc --help`": _run([*QBC, "--help"]),
            "a resumed session's first item": np.median([time_first_item(path) for _ in range(3)]),
            "quitting in mid-round": max(quits),
            f"200 keys at once ({'all' if in_order else 'NOT all'} saved in order)": burst,
        }
        print_table(["wait", "seconds"], [[what, f"{took:.2f}"] for what, took in waits.items()])


def _run(command):
    return median_seconds(lambda: subprocess.run(command, capture_output=True, check=True), 3)


if __name__ == "__main__":
    main()
