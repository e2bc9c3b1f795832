"""Run a function over tasks: here, in local processes, or on a Dask cluster."""

import os
import pickle
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from queue import Empty
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from qbc_plugin.errors import QbcError

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_WATCH_SECONDS = 0.2
_IDLE_SECONDS = 300
_TASKS_PER_WORKER = 8  # read ahead of the results, which bounds memory
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def parallel_map(
    function: Callable[[T], R], tasks: Iterable[T], *, jobs: int = 1, scheduler: str | None = None
) -> Generator[R]:
    """Yield ``function(task)`` in the tasks' order, reading them only a little ahead.

    ``jobs`` counts local processes, and -1 is one for each core. The function, which may be a
    ``partial`` that holds a model, must pickle, and may run twice if a Dask worker dies.
    """
    check_parallel(jobs, scheduler)
    if scheduler is not None:
        return _on_cluster(function, iter(tasks), scheduler)
    return (function(task) for task in tasks) if jobs == 1 else _local(function, iter(tasks), jobs)


def check_parallel(jobs: int, scheduler: str | None) -> None:
    """Refuse what `parallel_map` would, for callers with slow work to do before it."""
    if jobs < 1 and jobs != -1:
        raise QbcError(f"The number of jobs must be 1 or more, or -1 for every core, not {jobs}.")
    if scheduler is None:
        return
    if jobs != 1:
        raise QbcError("A cluster sets its own number of jobs; pass --jobs or --scheduler alone.")
    if not scheduler.strip():
        raise QbcError("The scheduler's address is empty; give it as tcp://HOST:8786.")
    if find_spec("distributed") is None:
        raise QbcError("A scheduler needs Dask; install qbc with its `dask` extra.")


def start_workers(jobs: int, *modules: str) -> None:
    """Have local workers import these now, while the caller does what must come before the map."""
    from joblib import cpu_count

    if 1 < (jobs := cpu_count() if jobs == -1 else jobs) <= cpu_count():
        workers = _workers(jobs)
        for _ in range(jobs):
            workers.submit(_import, modules)


def _local(function: Callable[[T], R], tasks: Iterator[T], jobs: int) -> Generator[R]:
    """joblib's Parallel would send the function with every task, and read ahead without bound."""
    from joblib import cpu_count, wrap_non_picklable_objects

    first = list(islice(tasks, cpu_count() if jobs == -1 else jobs))
    if len(first) < 2:
        yield from map(function, chain(first, tasks))
        return
    workers = _workers(len(first))
    running: deque[Any] = deque()
    with TemporaryDirectory(prefix="qbc-") as folder:
        saved = Path(folder) / "function"
        saved.write_bytes(pickle.dumps(wrap_non_picklable_objects(function, keep_wrapper=False)))
        sent = (workers.submit(_call_saved, saved, task) for task in chain(first, tasks))
        try:
            running.extend(islice(sent, _TASKS_PER_WORKER * len(first)))
            while running:
                result = running[0].result()
                running.popleft()
                yield result
                running.extend(islice(sent, 1))
        except BrokenExecutor:
            raise QbcError(
                "A worker process died, perhaps out of memory; use fewer --jobs."
            ) from None
        finally:
            if not all(future.done() for future in running):
                _stop(workers)


def _workers(jobs: int) -> Any:
    """The same processes as last time, if they are as many."""
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    threads = str(max(1, cpu_count() // jobs))
    limits = {name: os.environ.get(name, threads) for name in _THREAD_LIMITS}
    return get_reusable_executor(
        jobs, timeout=_IDLE_SECONDS, initializer=_end_with, initargs=(os.getpid(),), env=limits
    )


def _stop(workers: Any) -> None:
    # In joblib 1.6, a task that still waits for its turn makes the shutdown print a traceback.
    with suppress(Empty):
        while True:
            workers._work_ids.get_nowait()
    workers.shutdown(kill_workers=True)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        import_module(module)


def _call_saved(path: Path, task: object) -> Any:
    return _load(path)(task)


@lru_cache(1)
def _load(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def _end_with(caller: int) -> None:
    """Make this worker end when the caller does. A killed caller cannot stop its workers."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(caller)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(function: Callable[[T], R], tasks: Iterator[T], address: str) -> Generator[R]:
    """Dask's own futures: joblib's backend scatters arguments, which die with their worker."""
    from distributed import KilledWorker

    with _connect(address) as client:
        # As the result of a task, it reaches each worker once and can be made again.
        shared = _submit(client, bytes, function)
        sent = (_submit(client, _call, task, shared) for task in tasks)
        try:
            _wait_for_workers(client, address)
            running = deque(islice(sent, _TASKS_PER_WORKER * sum(client.nthreads().values()) or 1))
            while running:
                yield _result(client, running.popleft(), address)
                running.extend(islice(sent, 1))
        except KilledWorker:
            raise QbcError(
                "A task killed each worker that tried it; give the workers more memory, and "
                "install the same version of qbc on each."
            ) from None
        except CancelledError:
            raise _lost(address) from None


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise QbcError(
            f"No Dask scheduler answers at {address}; start one with `dask scheduler`, and give "
            "its address as tcp://HOST:8786."
        ) from None


def _submit(client: Any, call: Callable[..., Any], value: object, *futures: Any) -> Any:
    """``value`` travels as bytes, so that Dask neither searches it nor shares it among threads."""
    from distributed.protocol.pickle import dumps

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # it would advise scattering
        return client.submit(call, dumps(value), *futures, pure=False)  # type: ignore[no-untyped-call]


def _result(client: Any, future: Any, address: str) -> Any:
    while True:
        try:
            return future.result(timeout=CONNECT_SECONDS)
        except TimeoutError:
            if future.status == "error":
                raise
            _wait_for_workers(client, address)
        except ModuleNotFoundError as error:
            raise QbcError(f"A worker lacks {error.name}; install qbc on every worker.") from None


def _wait_for_workers(client: Any, address: str) -> None:
    if client.status != "running":
        raise _lost(address)
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise QbcError(
            f"The scheduler has had no worker for {WORKER_SECONDS} seconds; start some with "
            f"`dask worker {address}`."
        ) from None
    except OSError:
        raise _lost(address) from None


def _lost(address: str) -> QbcError:
    return QbcError(f"The Dask scheduler at {address} stopped answering; restart it and try again.")


def _call(task: bytes, function: bytes) -> Any:
    return pickle.loads(function)(pickle.loads(task))
