"""The speed-up of `simulate` on local processes and on a Dask cluster, and that results agree."""

import threading
import time

import psutil
from distributed import LocalCluster

from benchmarks.common import parser, path_of, print_table
from qbc_labeling import simulate


def main():
    options = parser(__doc__)
    options.add_argument("--set", default="segment")
    options.add_argument("--seeds", type=int, default=4)
    options.add_argument("--workers", type=int, default=2)
    options = options.parse_args()
    path, rows, results = path_of(options.data, options.set), [], []

    def measure(name, **place):
        start = time.perf_counter()
        results.append(simulate(path, "label", seeds=options.seeds, **place))
        rows.append([name, time.perf_counter() - start, results[-1] == results[0]])

    def warm_up(**place):
        simulate(path, "label", seeds=options.workers, budget=10, rows=100, **place)

    warm_up()
    measure("one process")
    measure(f"--jobs {options.workers}, their start included", jobs=options.workers)
    with LocalCluster(
        n_workers=options.workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        warm_up(scheduler=cluster.scheduler_address)
        measure(f"--scheduler, {options.workers} workers", scheduler=cluster.scheduler_address)
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        threading.Timer(rows[-1][1] / 2, victim.kill).start()
        measure("the same, one killed halfway and restarted", scheduler=cluster.scheduler_address)
        assert not victim.is_running()
    print_table(
        ["where", "seconds", "speed-up", "same results"],
        [[name, f"{took:.1f}", f"{rows[0][1] / took:.2f}", same] for name, took, same in rows],
    )


if __name__ == "__main__":
    main()
