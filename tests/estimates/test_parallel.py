import math
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from itertools import count, islice

import psutil
import pytest

from qbc_labeling import parallel, simulate
from qbc_labeling.parallel import parallel_map
from qbc_plugin.errors import QbcError
from tests.estimates.helpers import blobs

SMALL = {"budget": 12, "seeds": 2, "batch": 11}


def local_cluster(workers, **options):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running, pytest.MonkeyPatch.context() as patch:
        # On a busy machine, a killed worker's successor may take longer than users wait.
        patch.setattr(parallel, "WORKER_SECONDS", 600)
        yield running


@pytest.fixture(params=["here", "processes", "cluster"])
def place(request):
    if request.param == "cluster":
        return {"scheduler": request.getfixturevalue("cluster").scheduler_address}
    return {"jobs": 1 if request.param == "here" else 2}


@pytest.fixture(scope="module")
def expected():
    return simulate(blobs(), "label", **SMALL)


def test_results_come_in_order_and_tasks_are_read_only_a_little_ahead(place):
    tasks = count()
    with closing(parallel_map(partial(pow, 2), tasks, **place)) as results:
        assert list(islice(results, 40)) == [2**n for n in range(40)]
    assert next(tasks) <= 56
    assert list(parallel_map(abs, [], **place)) == []


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_local_work_that_is_no_longer_wanted_stops_quietly_and_more_can_follow():
    with closing(parallel_map(time.sleep, [0] + [3600] * 20, jobs=2)) as results:
        next(results)
    assert list(parallel_map(abs, [-1, -2], jobs=2)) == [1, 2]


def test_a_local_worker_loads_the_function_once():
    seen = []

    def count_calls(_):
        seen.append(None)
        return os.getpid(), len(seen)

    calls = list(parallel_map(count_calls, range(12), jobs=2))
    assert len(set(calls)) == 12
    assert os.getpid() not in dict(calls)


def test_a_task_s_error_reaches_the_caller(place):
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        list(parallel_map(math.sqrt, [4, -1], **place))


def test_local_processes_give_the_same_simulation(expected):
    assert simulate(blobs(), "label", **SMALL, jobs=2) == expected


def test_a_cluster_gives_the_same_simulation_though_a_worker_is_killed(cluster, expected):
    workers = [nanny.process.process for nanny in cluster.workers.values()]
    victim = psutil.Process(workers[0].pid)

    def kill_after_the_first_run(share):
        if share == 1 / 4:
            victim.kill()

    found = simulate(
        blobs(),
        "label",
        **SMALL,
        scheduler=cluster.scheduler_address,
        progress=kill_after_the_first_run,
    )
    victim.wait(30)
    assert found == expected


def test_a_task_that_dies_with_its_worker_runs_again(cluster, tmp_path):
    def die_once(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number

    found = parallel_map(die_once, range(8), scheduler=cluster.scheduler_address)
    assert list(found) == list(range(8))
    assert (tmp_path / "died").exists()


def test_a_dead_local_worker_is_explained():
    with pytest.raises(QbcError, match="fewer --jobs"):
        list(parallel_map(os._exit, [1, 1], jobs=2))


# One task ends and one never does, so that the signal finds a worker idle and a worker busy.
ENDLESS = """
import time
from qbc_labeling.parallel import parallel_map
for _ in parallel_map(time.sleep, [0, 3600], jobs=2):
    print("working", flush=True)
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_process_outlives_a_caller_that_is_killed(name):
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as caller:
        assert caller.stdout.readline() == b"working\n"
        children = psutil.Process(caller.pid).children(recursive=True)
        caller.send_signal(getattr(signal, name))
        deadline = time.monotonic() + 60
        while (left := [*filter(is_alive, children)]) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process in left:
            process.kill()
    assert len(children) >= 2
    assert not left


def test_a_scheduler_that_does_not_answer_is_explained(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(QbcError, match="No Dask scheduler answers"):
            list(parallel_map(abs, [1], scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}"))


def test_a_scheduler_with_no_worker_is_explained(monkeypatch):
    monkeypatch.setattr(parallel, "WORKER_SECONDS", 0.2)
    with local_cluster(0) as empty, pytest.raises(QbcError, match="dask worker"):
        list(parallel_map(abs, [1], scheduler=empty.scheduler_address))


def test_a_scheduler_that_stops_midway_is_explained():
    with local_cluster(1, processes=False, protocol="tcp") as doomed:
        results = parallel_map(abs, count(), scheduler=doomed.scheduler_address)
        next(results)
    with pytest.raises(QbcError, match="stopped answering"):
        list(islice(results, 100))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": -2}, "1 or more"),
        ({"jobs": 2, "scheduler": "unused"}, "alone"),
        ({"scheduler": " "}, "empty"),
        ({"scheduler": "unused"}, "`dask` extra"),
    ],
)
def test_mistakes_are_refused_at_once(options, message, monkeypatch):
    monkeypatch.setattr(parallel, "find_spec", lambda _: None)
    with pytest.raises(QbcError, match=message):
        parallel_map(abs, [1], **options)
