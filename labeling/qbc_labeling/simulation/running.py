"""`simulate`: check the request, run every strategy with every seed, and gather the curves."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.learners.queueing import DEFAULT_STRATEGY, Strategy, checked_strategy
from qbc_labeling.parallel import check_parallel, parallel_map
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.finishing import FINISHERS, run_to_target
from qbc_labeling.simulation.replay import RunSettings, run_once, strategy_name
from qbc_labeling.simulation.results import RANDOM, Run, Simulation
from qbc_plugin.errors import QbcError
from qbc_storage.copying import copy_session
from qbc_storage.location import FileLocation, Where, locate
from qbc_storage.store import session_exists

DEFAULT_ROWS = 3000
DEFAULT_TARGET_ROWS = 10_000
MOST_SEEDS = 1000


def simulate(
    source: str | os.PathLike[str] | pd.DataFrame,
    label_column: str | Sequence[str] | None = None,
    *,
    budget: int = 200,
    seeds: int = 5,
    strategy: Strategy | Sequence[Strategy] = DEFAULT_STRATEGY,
    random_order: bool = True,
    batch: int = 10,
    rows: int | None = None,
    committee: str = "mixed",
    prune: bool = True,
    session: Where | None = None,
    force: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Simulation:
    """Replay the labeling loop against known labels, and score each round on held-out rows.

    Args:
        source: a file or a DataFrame.
        label_column: the column of known labels. Rows where it is blank are left out.
        budget: labels in each run, audit items included. A small pool caps it.
        seeds: runs of each strategy. Those with the same seed share their rows.
        strategy: a name or a modAL-style function, or several.
        random_order: whether to run random order beside them.
        batch: labels between rounds.
        rows: the most rows to sample, of which a third are held out; by default 3,000, or three
            times the budget if that is more.
        committee: "mixed", or "trees" for bagged trees.
        prune: whether EAP_Log prunes the committee.
        session: where to save the first run as a session; ``force`` replaces one.
        jobs: local processes, or -1 for every core.
        scheduler: the address of a Dask scheduler.
        progress: called with the share done.
        options: those of `Session.create`. ``seed`` is the first seed. With a ``target`` or
            ``find``, each run goes on until the goal is reached, on up to 10,000 rows with none
            held out.
    """
    _check_counts(budget=budget, seeds=seeds, batch=batch, rows=1 if rows is None else rows)
    strategies = _strategies(strategy, random_order)
    check_parallel(jobs, scheduler)
    if session is not None:
        _check_target(session, source, force)
    plan = plan_import(source, ImportOptions(label_column=label_column, **options))
    numbers = range(plan.options.seed, plan.options.seed + seeds)
    learner_options = {"committee": committee, "prune": prune}
    progress = progress or (lambda _: None)
    if plan.goal and (kind := plan.goal["kind"]) in FINISHERS:
        cases = make_cases(plan, numbers, rows or DEFAULT_TARGET_ROWS, held_out=0)
        wanted = [
            RunSettings(case, strategies[0], [batch], learner_options, bool(session) and not number)
            for number, case in enumerate(cases)
        ]
        finishes = []
        for finish, saved in parallel_map(run_to_target, wanted, jobs=jobs, scheduler=scheduler):
            finishes.append(finish)
            progress(len(finishes) / seeds)
            if session is not None and saved:
                _save(saved, session, force)
        return Simulation([], [], finishes, kind)
    cases = make_cases(plan, numbers, rows or max(DEFAULT_ROWS, 3 * budget))
    if (most := min(case.item_count for case in cases)) < budget:
        warnings.warn(f"The pool has only {most:,} items, so that is the budget.", stacklevel=2)
        budget = most
    checkpoints = [*range(batch, budget, batch), budget]
    pairs = [(case, each) for case in cases for each in strategies]
    wanted = [
        RunSettings(case, each, checkpoints, learner_options, session is not None and not number)
        for number, (case, each) in enumerate(pairs)
    ]
    results = list(_run(wanted, jobs, scheduler, progress))
    if session is not None and (saved := results[0][1]):
        _save(saved, session, force)
    return Simulation(
        checkpoints, [run for run, _ in results], measure=plan.options.answers.measure
    )


def _run(
    wanted: list[RunSettings], jobs: int, scheduler: str | None, progress: Callable[[float], None]
) -> Iterator[tuple[Run, bytes | None]]:
    if jobs == 1 and scheduler is None:
        done, rounds = count(1), len(wanted) * len(wanted[0].checkpoints)
        yield from map(partial(run_once, on_round=lambda: progress(next(done) / rounds)), wanted)
        return
    for number, result in enumerate(parallel_map(run_once, wanted, jobs=jobs, scheduler=scheduler)):
        progress((number + 1) / len(wanted))
        yield result


def _strategies(given: Strategy | Sequence[Strategy], random_order: bool) -> list[Strategy]:
    listed = [given] if isinstance(given, str) or callable(given) else [*given]
    by_name: dict[str, Strategy] = {}
    for each in [*map(checked_strategy, listed or [DEFAULT_STRATEGY]), *[RANDOM] * random_order]:
        if by_name.setdefault(strategy_name(each), each) != each:
            raise QbcError(f"Two strategies are both called {strategy_name(each)!r}; rename one.")
    return list(by_name.values())


def _check_counts(**counts: int) -> None:
    for name, value in counts.items():
        if not isinstance(value, Integral) or value < 1:
            raise QbcError(f"--{name} must be a whole number above 0, not {value!r}.")
    if counts["seeds"] > MOST_SEEDS:
        raise QbcError(f"A simulation has at most {MOST_SEEDS:,} seeds; ask for fewer.")


def _check_target(session: Where, source: object, force: bool) -> None:
    """Refuse now what would otherwise fail after all the runs."""
    location = locate(session)
    if isinstance(location, FileLocation):
        path = location.path
        if path.is_dir() or not path.parent.is_dir() or not location.writable:
            raise QbcError(f"A session cannot be written at {path}; name a file in another place.")
        if isinstance(source, str | os.PathLike) and Path(source).resolve() == path.resolve():
            raise QbcError(f"{path} is the file being read; save the session under another name.")
    if session_exists(session) and not force:
        raise QbcError(f"{location} already exists; use --force to replace it.")


def _save(file: bytes, session: Where, force: bool) -> None:
    with TemporaryDirectory(prefix="qbc-") as folder:
        path = Path(folder) / "run.qbc"
        path.write_bytes(file)
        copy_session(path, session, force=force)
