"""qbc predict in one process, in two, and on a Dask scheduler with two workers on loopback.

The last run kills a worker part of the way through. Every output must equal one process's.
"""

import os
import signal
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from distributed import Client, LocalCluster

from benchmarks.common import median_seconds, parser, print_table
from benchmarks.scale import generate
from qbc_labeling import Session
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.parallel import parallel_map
from qbc_labeling.results.new_rows import predict_file

KILLED_ROWS = 30_000


def timed(session, path, progress=None, **where):
    target = path.with_name("out.csv")
    mapper = partial(parallel_map, **where)
    run = partial(predict_file, session, path, target, ImportOptions(), force=True, mapper=mapper)
    return median_seconds(lambda: run(progress=progress), repeats=1), target.read_bytes()


def measure(kind, rows, folder, cluster, workers):
    path, small = folder / f"{kind}.csv", folder / "small.csv"
    generate(kind, rows, path)
    pool = pd.read_csv(path, nrows=2000, keep_default_na=False)
    pool.to_csv(small, index=False)
    pool["y"] = (pool.iloc[:200, 0].rank() > 100).map({True: "a", False: "b"})

    def kill_one(share):
        if len(workers) == 2:
            os.kill(workers.pop(), signal.SIGKILL)

    with Session.create(folder / f"{kind}.qbc", pool, label_column="y") as session:
        timed(session, small)  # fits the features
        timed(session, small, scheduler=cluster)  # loads the libraries, as a standing cluster has
        alone, expected = timed(session, path)
        runs = [timed(session, path, jobs=2), timed(session, path, scheduler=cluster)]
        small.write_text("".join(path.read_text().splitlines(keepends=True)[:KILLED_ROWS]))
        killed = timed(session, small, kill_one, scheduler=cluster)[1]
        runs_agree = all(output == expected for _, output in runs)
        same = runs_agree and killed == timed(session, small)[1]
    times = [f"{seconds:.1f} s ({alone / seconds:.1f}×)" for seconds, _ in runs]
    return [kind, f"{rows:,}", f"{alone:.1f} s", *times, "yes" if same else "NO"]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--rows", type=int, default=300_000)
    options.add_argument("--kind", choices=["table", "texts"], default="texts")
    given = options.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        workers = list(client.run(os.getpid).values())
        result = measure(given.kind, given.rows, Path(folder), cluster.scheduler_address, workers)
    print_table(["data", "rows", "1 process", "--jobs 2", "Dask", "same output"], [result])


if __name__ == "__main__":
    main()
