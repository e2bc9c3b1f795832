"""Import, labels, rounds, export and predict at 100,000 and 1,000,000 rows.

Each measurement runs in a process of its own, so that its peak memory is its own. Python and the
large libraries are loaded before the clock starts, for pandas and qbc alike.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

import qbc_labeling.intake.importing
import qbc_labeling.loop.rounds  # noqa: F401
from benchmarks.common import parser, print_table
from qbc_labeling import Session
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.results.new_rows import predict_file

LABELS = 200
clock = time.process_time if "--cpu" in sys.argv else time.perf_counter


def table(rows, rng):
    """Twelve numbers, a count, six categories and a date."""
    columns = {f"x{n}": rng.normal(size=rows).round(4) for n in range(12)}
    columns["count"] = rng.integers(0, 1000, rows)
    for n in range(6):
        columns[f"c{n}"] = np.array([f"kind{k}" for k in range(3 + 5 * n)])[
            rng.integers(0, 3 + 5 * n, rows)
        ]
    columns["day"] = np.datetime64("2020-01-01") + rng.integers(0, 1500, rows)
    return columns


def texts(rows, rng):
    """Twelve words a row, from a vocabulary of 20,000 with Zipf's frequencies."""
    letters = np.array(list("etaoinshrdlucmfwyp"))
    words = pa.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(20_000)])
    parts = [words.take(rng.zipf(1.2, rows) % len(words)) for _ in range(12)]
    return {"text": pa.compute.binary_join_element_wise(*parts, " ")}


def generate(kind, rows, path):
    columns = {"table": table, "texts": texts}[kind](rows, np.random.default_rng(0))
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), path, options)


def seconds(call, repeats):
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return np.median(times)


def read_csv(path):
    return seconds(lambda: pd.read_csv(path), repeats=3)


def create(path):
    session = path.with_suffix(".qbc")
    return seconds(
        lambda: Session.create(session, path, classes="a,b", force=True).close(), repeats=1
    )


def label_and_train(path):
    """The median label, and the median of the five rounds that end at 200 labels."""
    labels, rounds = [], []
    with Session.open(path.with_suffix(".qbc")) as session:
        for count in range(1, LABELS + 1):
            start = clock()
            item = session.next()
            session.label(item, "ab"[item.row % 2])
            labels.append(clock() - start)
            if count >= LABELS - 50 and count % 10 == 0:
                rounds.append(seconds(session.retrain, repeats=1))
    return np.median(labels), np.median(rounds[1:])


def export(path):
    with Session.open(path.with_suffix(".qbc"), read_only=True) as session:
        session.export(path.with_name("out.csv"), force=True)


def predict(path):
    with Session.open(path.with_suffix(".qbc"), read_only=True) as session:
        predict_file(session.view, path, path.with_name("out.csv"), ImportOptions(), force=True)


def _with_peak(function, *arguments):
    return function(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(function, *arguments):
    """The result, and the peak memory in MB, from a new process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def measure(path, streams):
    peer, _ = apart(read_csv, path)
    ours, peak = apart(create, path)
    (label, round_), loop_peak = apart(label_and_train, path)
    row = [f"{peer:.2f}", f"{ours:.2f}", f"{ours / peer:.1f}×", f"{peak:.0f}"]
    row += [f"{label * 1000:.1f}", f"{round_:.2f}", f"{loop_peak:.0f}"]
    return row + [f"{apart(step, path)[1]:.0f}" for step in streams]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    options.add_argument("--kinds", nargs="+", default=["table", "texts"])
    options.add_argument(
        "--streams", action="store_true", help="add the memory of export and predict"
    )
    options.add_argument("--cpu", action="store_true", help="count CPU time, not time elapsed")
    given = options.parse_args()
    streams = [export, predict] if given.streams else []
    results = []
    for kind in given.kinds:
        for rows in given.rows:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "data.csv")
                apart(generate, kind, rows, path)
                results.append([kind, f"{rows:,}", *measure(path, streams)])
                print(*results[-1], file=sys.stderr, flush=True)
    header = ["data", "rows", "read_csv s", "import s", "ratio", "import MB"]
    header += ["label ms", "round s", "labeling MB", *(f"{step.__name__} MB" for step in streams)]
    print_table(header, results)


if __name__ == "__main__":
    main()
