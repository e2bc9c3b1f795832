"""What text costs in a first round, and a saved model's size and speed beside the peer's."""

import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import peers
from benchmarks.common import cpu_seconds, load, parser, print_table
from benchmarks.round_time import with_labels
from qbc_labeling import load_model

ROWS = 10_000
SAVED = [
    ("adult", ROWS, 200), ("adult", ROWS, 2000), ("pendigits", ROWS, 200),
    ("sms-spam", 160, 40), ("ag-news-test", 160, 40), ("ag-news-test", ROWS, 200),
    ("ag-news-test", ROWS, 2000), ("banking77", ROWS, 2000),
]  # fmt: skip


def many_columns(data):
    """1,000 rows of 50 text columns, each a news item."""
    news, y = load(data, "ag-news-test")
    columns = {f"text {n}": news.text.shift(-130 * n)[:1000] for n in range(50)}
    return pd.DataFrame(columns), y[:1000]


def first_round(frame, y):
    with with_labels(frame, y, 20) as session:
        start = time.process_time()
        session.retrain()
        seconds = time.process_time() - start
    with with_labels(frame, y, 20) as session:
        tracemalloc.start()
        session.retrain()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return f"{seconds:.1f} s", f"{peak / 1e6:.0f} MB"


def first_rounds(data):
    first_round(*load(data, "sms-spam", 100))  # imports the libraries
    cases = {"ag-news-test": load(data, "ag-news-test"), "50 text columns": many_columns(data)}
    rows = [[name, len(y), *first_round(frame, y)] for name, (frame, y) in cases.items()]
    print_table(["data", "rows", "first round", "peak allocated"], rows)


def saved_model(data, name, rows, labels):
    frame, y = load(data, name, rows)
    with with_labels(frame, y, labels) as session, tempfile.TemporaryDirectory() as folder:
        session.export_model(path := Path(folder, "model.skops"))
        size, model = path.stat().st_size, load_model(path)
    predictors = {"qbc": model.predict, "peer": peers.on_raw_rows(frame, y, labels)}
    new = load(data, name, ROWS, seed=1)[0]
    ours, peer = cpu_seconds({k: partial(f, new) for k, f in predictors.items()}, 3).values()
    speed = f"{ours:.2f} s", f"{peer:.2f} s", f"{ours / peer:.1f}×"
    return name, len(y), labels, f"{size / 1e6:.1f} MB", *speed


def saved_models(data):
    header = ["data", "rows", "labels", "file", "predicting", "peer", "ratio"]
    print_table(header, [saved_model(data, *case) for case in SAVED])


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=["first", "saved"])
    options = arguments.parse_args()
    for part in options.parts:
        {"first": first_rounds, "saved": saved_models}[part](options.data)
