"""qbc predict in one process, in two, and on a Dask scheduler with two workers on loopback.

Each time is of the whole command, with its imports and its fit. Every output must equal one
process's, also when a Dask worker is killed part of the way through.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.common import parser, print_table
from benchmarks.scale import generate
from qbc_labeling import Session
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.parallel import parallel_map
from qbc_labeling.results.new_rows import predict_file

# The command, which then says how much CPU its main process has used.
COMMAND = (
    "import sys, time; from qbc_tui.cli import main; code = main(sys.argv[1:]); "
    "print(time.process_time()); sys.exit(code)"
)


def make_session(kind, rows, folder):
    path, session = folder / f"{kind}.csv", folder / f"{kind}.qbc"
    generate(kind, rows, path)
    pool = pd.read_csv(path, nrows=2000, keep_default_na=False)
    pool["y"] = (pool.iloc[:200, 0].rank() > 100).map({True: "a", False: "b"})
    Session.create(session, pool, label_column="y").close()
    return session, path


def timed(session, path, *flags):
    """Seconds by the clock, of CPU in all and of CPU in the main process, and the output."""
    target = path.with_name("out.csv")
    command = [sys.executable, "-c", COMMAND, "predict", session, path, "-o", target, "--force"]
    start, used = time.perf_counter(), sum(os.times()[2:4])
    said = subprocess.run([*command, *flags], capture_output=True, check=True, text=True).stdout
    seconds = time.perf_counter() - start, sum(os.times()[2:4]) - used, float(said.split()[-1])
    return seconds, target.read_bytes()


def on_cluster(session, path):
    """The timed run, and the output of another in which a worker is killed."""
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        address, target = cluster.scheduler_address, path.with_name("killed.csv")
        client.run(__import__, "qbc_labeling.learners.committee")  # as a standing cluster has
        run, workers = timed(session, path, "--scheduler", address), client.run(os.getpid)

        def kill_one(_):
            if len(workers) == 2:
                os.kill(workers.popitem()[1], signal.SIGKILL)

        with Session.open(session) as opened:
            mapper = partial(parallel_map, scheduler=address)
            how = {"force": True, "mapper": mapper, "progress": kill_one}
            predict_file(opened.view, path, target, ImportOptions(), **how)
    return run, target.read_bytes()


def measure(kind, count, folder, dask):
    session, path = make_session(kind, count, folder)
    runs = {"1 process": timed(session, path), "--jobs 2": timed(session, path, "--jobs", "2")}
    (alone, *_), expected = runs["1 process"]
    if dask:
        runs["Dask"], killed = on_cluster(session, path)
        assert killed == expected
    for name, (seconds, output) in runs.items():
        figures = [f"{part:.1f}" for part in seconds]
        yield [kind, name, *figures, f"{alone / seconds[0]:.2f}", output == expected]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, default=1_000_000)
    options.add_argument("--kinds", nargs="+", default=["table", "texts"])
    options.add_argument("--dask", action="store_true")
    given = options.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        rows = [r for k in given.kinds for r in measure(k, given.rows, Path(folder), given.dask)]
    header = ["data", "run", "clock, s", "CPU, s", "of it in the main process", "speed-up"]
    print_table([*header, "same output"], rows)


if __name__ == "__main__":
    main()
