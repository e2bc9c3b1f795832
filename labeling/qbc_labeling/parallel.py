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
from importlib.util import find_spec
from itertools import islice
from typing import Any, TypeVar

from qbc_plugin.errors import QbcError

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 5
WORKER_SECONDS = 30
_WATCH_SECONDS = 0.2
_TASKS_PER_WORKER = 8  # read ahead of the results, which bounds memory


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


def _local(function: Callable[[T], R], tasks: Iterator[T], jobs: int) -> Generator[R]:
    from joblib import Parallel, cpu_count, delayed

    jobs = cpu_count() if jobs == -1 else jobs
    try:
        # Left to itself, joblib reads on however slowly the results are used.
        while window := list(islice(tasks, _TASKS_PER_WORKER * jobs)):
            jobs = min(jobs, len(window))
            parallel = Parallel(
                jobs,
                return_as="generator",
                batch_size=1,
                max_nbytes=None,
                initializer=_end_with,
                initargs=(os.getpid(),),
            )
            yield from parallel(map(delayed(function), window))
    except BrokenExecutor:
        raise QbcError("A worker process died, perhaps out of memory; use fewer --jobs.") from None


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
